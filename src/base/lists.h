// Small operations on lists: of axes, of extents, of values.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <numeric>
#include <string>
#include <type_traits>
#include <vector>

namespace cotan {

template <class List>
using VectorOf = std::vector<typename List::value_type>;

/// begin, begin + 1, ..., end - 1.
inline std::vector<int> range(std::size_t begin, std::size_t end) {
  std::vector<int> result(end - begin);
  std::iota(result.begin(), result.end(), static_cast<int>(begin));
  return result;
}

template <class List, class Item>
bool contains(const List& list, const Item& item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

/// The items at positions [begin, end).
template <class List>
VectorOf<List> sublist(const List& list, std::size_t begin, std::size_t end) {
  return {list.begin() + static_cast<std::ptrdiff_t>(begin), list.begin() + static_cast<std::ptrdiff_t>(end)};
}

/// The items from position `begin` on.
template <class List>
VectorOf<List> sublist(const List& list, std::size_t begin) {
  return sublist(list, begin, list.size());
}

template <class List, class... Lists>
VectorOf<List> joined(const List& first, const Lists&... rest) {
  VectorOf<List> result(first.begin(), first.end());
  (std::copy(rest.begin(), rest.end(), std::back_inserter(result)), ...);
  return result;
}

template <class List>
VectorOf<List> prepended(typename List::value_type first, const List& rest) {
  return joined(VectorOf<List>{std::move(first)}, rest);
}

/// The items at `positions`, in that order.
template <class List>
VectorOf<List> picked(const List& list, const std::vector<int>& positions) {
  VectorOf<List> result;
  result.reserve(positions.size());
  for (const int position : positions) result.push_back(list[position]);
  return result;
}

/// The items whose flag is `wanted`.
template <class List>
VectorOf<List> filtered(const List& list, const std::vector<bool>& flags, bool wanted = true) {
  VectorOf<List> result;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if (flags[i] == wanted) result.push_back(list[i]);
  }
  return result;
}

template <class List, class Function>
auto mapped(const List& list, Function function) {
  std::vector<std::decay_t<decltype(function(*list.begin()))>> result;
  result.reserve(list.size());
  for (const auto& item : list) result.push_back(function(item));
  return result;
}

/// The text of each item, with `separator` between them.
template <class List, class Function>
std::string listed(const List& list, const char* separator, Function text) {
  std::string result;
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (i > 0) result += separator;
    result += text(list[i]);
  }
  return result;
}

}  // namespace cotan

#include "sparse/colouring.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <map>
#include <numeric>
#include <optional>

namespace cotan::sparse {
namespace {

/// A bit for each of kPalette colours.
using Palette = std::uint64_t;
constexpr Index kPalette = 64;

/// Gives each column in `order` the lowest colour that it can take. `rows_of` is the transposed pattern.
/// Each row notes its colours a palette at a time, so that no column ever visits its neighbours.
Colouring first_fit(const Pattern& rows_of, Indices order) {
  Colouring colours{Indices(rows_of.rows(), kNoColour)};
  std::erase_if(order, [&](Index j) { return rows_of.length(j) == 0; });
  for (Index first = 0; !order.empty(); first += kPalette) {
    std::vector<Palette> in_row(rows_of.columns);
    Indices deferred;
    for (const Index j : order) {
      Palette taken = 0;
      for (const Index i : rows_of.row(j)) taken |= in_row[i];
      const int colour = std::countr_one(taken);
      if (colour == kPalette) {
        deferred.push_back(j);
        continue;
      }
      for (const Index i : rows_of.row(j)) in_row[i] |= Palette{1} << colour;
      colours.of[j] = first + colour;
      colours.count = std::max(colours.count, first + colour + 1);
    }
    order = std::move(deferred);
  }
  return colours;
}

/// Brelaz's order: next comes the column that has the fewest colours left, and then the most entries. Nothing if it
/// needs more than `most`, which is below kPalette.
std::optional<Colouring> most_constrained_first(const Pattern& pattern, const Pattern& rows_of, Index most) {
  Colouring colours{Indices(pattern.columns, kNoColour)};
  std::vector<Palette> taken(pattern.columns);
  std::map<std::pair<int, Index>, std::deque<Index>, std::greater<>> waiting;  // Entries go stale.
  const auto enqueue = [&](Index j) { waiting[{std::popcount(taken[j]), rows_of.length(j)}].push_back(j); };
  for (Index j = 0; j < pattern.columns; ++j) {
    if (rows_of.length(j) > 0) enqueue(j);
  }
  while (!waiting.empty()) {
    std::deque<Index>& first = waiting.begin()->second;
    const Index j = first.front();
    first.pop_front();
    if (first.empty()) waiting.erase(waiting.begin());
    if (colours.of[j] != kNoColour) continue;
    const int colour = std::countr_one(taken[j]);
    if (colour >= most) return std::nullopt;
    colours.of[j] = colour;
    colours.count = std::max(colours.count, colour + 1);
    for (const Index i : rows_of.row(j)) {
      for (const Index other : pattern.row(i)) {
        if (colours.of[other] != kNoColour || (taken[other] >> colour & 1) != 0) continue;
        taken[other] |= Palette{1} << colour;
        enqueue(other);
      }
    }
  }
  return colours;
}

}  // namespace

Colouring colour_columns(const Pattern& pattern) {
  const Pattern rows_of = transposed(pattern);
  const Index fewest = longest_row(pattern);
  Indices natural(pattern.columns);
  std::iota(natural.begin(), natural.end(), 0);
  Colouring best = first_fit(rows_of, std::move(natural));
  if (best.count == fewest) return best;
  if (Colouring other = first_fit(rows_of, longest_first(rows_of)); other.count < best.count) best = std::move(other);
  if (best.count == fewest || best.count > kPalette) return best;
  return most_constrained_first(pattern, rows_of, best.count - 1).value_or(best);
}

Colouring colour_stars(const Pattern& pattern) {
  Colouring colours{Indices(pattern.columns, kNoColour)};
  Indices refused_to(pattern.columns, -1);  // By colour, the last column that could not take it.
  for (const Index j : longest_first(pattern)) {
    if (pattern.length(j) == 0) break;
    for (const Index i : pattern.row(j)) {
      const Index middle = colours.of[i];
      if (middle != kNoColour) refused_to[middle] = j;
      for (const Index other : pattern.row(i)) {
        const Index end = colours.of[other];
        if (end != kNoColour && (middle == kNoColour || end < middle)) refused_to[end] = j;
      }
    }
    Index colour = 0;
    while (refused_to[colour] == j) ++colour;
    colours.of[j] = colour;
    colours.count = std::max(colours.count, colour + 1);
  }
  return colours;
}

}  // namespace cotan::sparse

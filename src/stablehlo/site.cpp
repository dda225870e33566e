#include "stablehlo/site.h"

#include <charconv>

#include "base/check.h"
#include "base/lists.h"

namespace cotan::stablehlo {
namespace {

/// Sums and small products of these cannot overflow.
constexpr int64_t kLargestNumber = int64_t{1} << 60;

template <class T>
T number_in(std::string_view text) {
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) fail("'{:.40}' is not the number that is needed", text);
  return number;
}

void append_integers(const Attribute& attribute, Shape& all) {
  if (attribute.dense) {
    const Type& type = attribute.dense->type;
    if (type.size() > 2 * kMaxRank || type.dtype > u64) fail("{} is not a list of axes or extents", to_string(type));
    for (int64_t i = 0; i < type.size(); ++i) all.push_back(attribute.dense->at(i).to_int());
  } else if (attribute.text.empty() || !attribute.items.empty()) {
    for (const Attribute& item : attribute.items) append_integers(item, all);
  } else {
    const std::string_view text = attribute.text;
    all.push_back(text == "true" ? 1 : text == "false" ? 0 : number_in<int64_t>(text));
  }
}

}  // namespace

Shape integers_in(const Attribute& attribute) {
  Shape all;
  append_integers(attribute, all);
  for (const int64_t number : all) {
    if (number < -kLargestNumber || number > kLargestNumber) fail("{} is too large for {}", number, attribute.key);
  }
  return all;
}

double real_in(const Attribute& attribute) { return number_in<double>(attribute.text); }

Axes checked_axes(const Shape& numbers, int rank) {
  Axes axes;
  for (const int64_t axis : numbers) {
    if (axis < 0 || axis >= rank || contains(axes, axis))
      fail("{} are not distinct axes below {}", to_string(numbers), rank);
    axes.push_back(static_cast<int>(axis));
  }
  return axes;
}

Axes axes_in(const Attribute& attribute, int rank) { return checked_axes(integers_in(attribute), rank); }

Value Site::operator[](std::size_t operand) const {
  if (operand >= operands.size()) fail("it needs more than {} operands", operands.size());
  return operands[operand];
}

void Site::require_operands(std::size_t count) const {
  if (operands.size() != count) fail("it takes {} operands, not {}", count, operands.size());
}

const Type& Site::type(std::size_t result) const {
  if (result >= op.types.size()) fail("it lacks a result type");
  return op.types[result];
}

Closure Site::region(std::size_t which, const Values& fixed) const {
  if (which >= op.regions.size()) fail("it lacks a region");
  return close(op.regions[which], fixed);
}

const Attribute* Site::find(Keys keys) const {
  for (const std::string_view key : keys) {
    if (const Attribute* found = find_attribute(attributes, key)) return found;
  }
  return nullptr;
}

const Attribute& Site::get(Keys keys) const {
  const Attribute* found = find(keys);
  if (found == nullptr) fail("it lacks the attribute {}", keys.end()[-1]);
  return *found;
}

const Attribute* Site::find_or_positional(std::string_view key, std::size_t position) const {
  if (const Attribute* found = find({key})) return found;
  for (const Attribute& attribute : attributes) {
    const bool is_dictionary = !attribute.items.empty() && !attribute.items[0].key.empty();
    if (attribute.key.empty() && !is_dictionary && position-- == 0) return &attribute;
  }
  return nullptr;
}

int64_t Site::integer(Keys keys, std::optional<int64_t> otherwise) const { return integers(keys, 1, otherwise)[0]; }

Shape Site::integers(Keys keys, std::size_t count, std::optional<int64_t> otherwise) const {
  if (otherwise && find(keys) == nullptr) return Shape(count, *otherwise);
  Shape all = integers_in(get(keys));
  if (all.size() != count) fail("{} must have {} numbers, not {}", get(keys).key, count, all.size());
  return all;
}

Axes Site::axes(Keys keys, int rank) const { return find(keys) == nullptr ? Axes() : axes_in(get(keys), rank); }

int Site::axis(Keys keys, Value x, std::optional<int64_t> otherwise) const {
  const int64_t given = integer(keys, otherwise);
  if (given < -x.rank() || given >= x.rank()) fail("{} has no axis {}", to_string(x.type()), given);
  return static_cast<int>(given < 0 ? given + x.rank() : given);
}

}  // namespace cotan::stablehlo

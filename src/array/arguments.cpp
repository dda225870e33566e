#include "array/arguments.h"

#include <utility>

#include "array/call.h"
#include "array/overlap.h"

namespace cotan::detail {
namespace {

/// A loop, because at these lengths the call of memcmp behind == costs more than the comparing.
bool same(const Shape& a, const Shape& b) {
  if (a.size() != b.size()) return false;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i] != b[i]) return false;
  }
  return true;
}

[[noreturn]] void refuse_type(std::string_view role, std::size_t position, const Array& x, const Type& wanted) {
  refuse("{} {} is {}, but the program has {}", role, position, describe(x), to_string(wanted));
}

void require_apart(Overlap overlap, std::size_t output, std::string_view role, std::size_t other) {
  if (overlap == Overlap::certain) refuse("output {} overlaps {} {}", output, role, other);
  if (overlap == Overlap::undecided) {
    refuse("output {} may overlap {} {}: their strides are too entangled to tell", output, role, other);
  }
}

}  // namespace

void check_types(std::string_view role, std::span<const Array> arrays, const std::vector<Type>& types) {
  if (arrays.size() != types.size()) refuse("the program has {} {}s, not {}", types.size(), role, arrays.size());
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const ArrayData* data = Access::data(arrays[i]).get();
    if (data == nullptr || data->tensor.type.dtype != types[i].dtype ||
        !same(data->tensor.type.shape, types[i].shape)) {
      refuse_type(role, i, arrays[i], types[i]);
    }
  }
}

std::vector<Strides> strides_of(std::span<const Array> arrays) {
  std::vector<Strides> strides;
  for (const Array& x : arrays) strides.push_back(x.is_symbolic() ? row_major_strides(x.shape()) : x.strides());
  return strides;
}

bool have_strides(std::span<const Array> arrays, const std::vector<Strides>& strides) {
  if (arrays.size() != strides.size()) return false;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (!same(held(arrays[i]).tensor.strides, strides[i])) return false;
  }
  return true;
}

int donor_of(const ArrayData& output, std::span<const Array> inputs) {
  for (int i = 0; i < std::ssize(inputs); ++i) {
    const ArrayData& input = held(inputs[i]);
    if (spans_meet(input, output) && input.begin == output.begin && input.tensor.type == output.tensor.type &&
        same(input.tensor.strides, output.tensor.strides))
      return i;
  }
  return -1;
}

bool check_destinations(std::span<const Array> inputs, std::span<const Array> outputs) {
  bool are_plain = true;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const ArrayData& output = held(outputs[i]);
    if (!output.writable) refuse("output {} is not writable", i);
    are_plain &= output.row_major;
    for (std::size_t other = 0; other < inputs.size(); ++other) {
      if (!spans_meet(output, held(inputs[other]))) continue;
      if (std::cmp_equal(donor_of(output, inputs), other)) {
        are_plain = false;
      } else {
        require_apart(overlap_between(output, held(inputs[other])), i, "input", other);
      }
    }
    for (std::size_t other = 0; other < i; ++other) {
      if (!spans_meet(output, held(outputs[other]))) continue;
      require_apart(overlap_between(output, held(outputs[other])), i, "output", other);
    }
  }
  return are_plain;
}

void require_distinct_elements(std::span<const Array> outputs) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Tensor& output = layout_of(outputs[i]);
    const Overlap overlap = overlap_within(output);
    if (overlap == Overlap::none) continue;
    refuse("output {} {} itself: it is {} with strides {}", i, overlap == Overlap::certain ? "overlaps" : "may overlap",
           to_string(output.type), to_string(output.strides));
  }
}

}  // namespace cotan::detail

// Checking the arrays that a program is called with, and those that it is to write.
#pragma once

#include "array/array_data.h"

namespace cotan::detail {

/// Throws Error unless `arrays` have the `types`. `role` is "input" or "output".
void check_types(std::string_view role, std::span<const Array> arrays, const std::vector<Type>& types);

/// A symbolic array counts as row-major.
std::vector<Strides> strides_of(std::span<const Array> arrays);

// The rest take arrays that are known to hold something.

inline const ArrayData& held(const Array& x) { return *Access::data(x); }

bool have_strides(std::span<const Array> arrays, const std::vector<Strides>& strides);

/// The first input that is the same elements as `output`, or -1.
int donor_of(const ArrayData& output, std::span<const Array> inputs);

/// Throws Error if an output is read-only, or overlaps any array but its donor. Returns whether the outputs are plain:
/// all row-major, and none donated.
bool check_destinations(std::span<const Array> inputs, std::span<const Array> outputs);

/// Throws Error if an output overlaps itself. That rests on the strides alone, so once for each layout is enough.
void require_distinct_elements(std::span<const Array> outputs);

}  // namespace cotan::detail

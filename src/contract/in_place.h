// Running an array function straight into the caller's memory, compiled once for each signature.
#pragma once

#include <cotan/tensor_operations.h>

#include <functional>

namespace cotan::contraction {

using Formula = std::function<Array(const Arrays&)>;

/// The start of an identity, which tells the functions ('f') from the notation ('n'). It has room for a signature.
std::string new_identity(char kind);

/// Overwrites `destination` with `formula(inputs)`, which has its type. `identity` must differ between any two formulas
/// that differ. An input may overlap the destination in any way.
void assign(const Array& destination, const Formula& formula, std::string identity, Arrays inputs,
            const InPlaceOptions& options);

/// A scalar as an input: 2 and 0.5 get one type, and so share their code.
Array as_coefficient(const Array& scalar, DType destination);

}  // namespace cotan::contraction

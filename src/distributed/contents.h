// Arrays as bytes, and the short descriptions by which ranks compare what they hold.
#pragma once

#include <cotan/nn/training.h>

namespace cotan::distributed::detail {

std::int64_t count_elements(const ArrayType& type);
/// A writable, row-major array over the memory at `data`.
Array view_of(std::byte* data, const ArrayType& type);
/// The elements in row-major order.
std::vector<std::byte> bytes_of(const Array& x);

/// It tells apart what differs by mistake, and is the same on any machine of one byte order.
std::uint64_t hash_of(std::string_view bytes, std::uint64_t seed = 0);
/// "hash 00c0ffee00c0ffee"
std::string describe_hash(std::uint64_t hash);
/// "(f32[8,2], i32[8])"
std::string describe_types(const Arrays& arrays, Where where);
/// A hash of the names, types and shapes.
std::string describe_layout(const nn::TrainState& state, Where where);
/// A hash of every element.
std::string describe_values(const nn::TrainState& state);

}  // namespace cotan::distributed::detail

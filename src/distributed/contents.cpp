#include "distributed/contents.h"

#include <cotan/creation.h>
#include <fmt/ranges.h>

#include <cstring>
#include <numeric>

namespace cotan::distributed::detail {

std::int64_t count_elements(const ArrayType& type) {
  return std::accumulate(type.shape.begin(), type.shape.end(), std::int64_t{1}, std::multiplies());
}

Array view_of(std::byte* data, const ArrayType& type) { return view(type.dtype, data, type.shape, {.writable = true}); }

std::vector<std::byte> bytes_of(const Array& x) {
  std::vector<std::byte> bytes(x.size() * size_of(x.dtype()));
  if (bytes.empty()) return bytes;
  // An executable writes any type, from any strides and any device.
  const Program identity([](const Arrays& inputs) { return inputs; }, {x});
  compile(identity, {.backend = "interpreter"}).run(Arrays{x}, Arrays{view_of(bytes.data(), {x.dtype(), x.shape()})});
  return bytes;
}

std::uint64_t hash_of(std::string_view bytes, std::uint64_t seed) {
  // Both steps can be undone, so a change to one word always shows. The shift keeps two flipped signs from cancelling.
  const auto mix = [](std::uint64_t x) {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    x *= kGoldenRatio;
    return x ^ (x >> 29U);
  };
  std::uint64_t hash = mix(seed + bytes.size() + 1);
  for (std::size_t start = 0; start < bytes.size(); start += sizeof(hash)) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[start], std::min(sizeof(word), bytes.size() - start));
    hash = mix(mix(hash ^ word));
  }
  return hash;
}

std::string describe_hash(std::uint64_t hash) { return fmt::format("hash {:016x}", hash); }

std::string describe_types(const Arrays& arrays, Where where) {
  std::vector<std::string> types;
  for (const Array& x : arrays) types.push_back(to_string(ArrayType{x.dtype(where), x.shape(where)}));
  return fmt::format("({})", fmt::join(types, ", "));
}

std::string describe_layout(const nn::TrainState& state, Where where) {
  return describe_hash(hash_of(cotan::detail::structure_of(state) + describe_types(leaves(state), where)));
}

std::string describe_values(const nn::TrainState& state) {
  std::uint64_t hash = 0;
  for (const Array& x : leaves(state)) {
    const std::vector<std::byte> bytes = bytes_of(x);
    hash = hash_of({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, hash);
  }
  return describe_hash(hash);
}

}  // namespace cotan::distributed::detail

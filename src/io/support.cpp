#include "io/support.h"

#include "base/printable.h"

namespace cotan::io {

void require_rank(std::size_t rank) {
  if (rank > kMaxRank) fail("the shape has more than {} axes, the most that an array in a file may have", kMaxRank);
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 120;
  return fmt::format("\"{}{}\"", printable(text.substr(0, kLongest)), text.size() > kLongest ? "..." : "");
}

std::string_view bytes_of(const Tensor& tensor) {
  return {tensor.elements<const char>(), static_cast<std::size_t>(tensor.type.bytes())};
}

bool has_stray_bools(const Tensor& tensor) {
  if (tensor.type.dtype != boolean) return false;
  unsigned char bits = 0;
  for (const char byte : bytes_of(tensor)) bits |= static_cast<unsigned char>(byte);
  return bits > 1;
}

void normalise_bools(const Tensor& tensor) {
  if (tensor.type.dtype != boolean) return;
  auto* const bytes = tensor.elements<unsigned char>();
  const int64_t size = tensor.type.size();
  for (int64_t i = 0; i < size; ++i) bytes[i] = bytes[i] != 0 ? 1 : 0;
}

}  // namespace cotan::io

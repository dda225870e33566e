// Tensors as text.
#include "base/complex.h"

namespace cotan {
namespace {

constexpr int64_t kLargestPrintedWhole = 1000;
constexpr int64_t kEdgeItems = 3;

/// Appends the block along `axis` and the later axes whose number, in row-major order, is `block`.
void print_block(const Tensor& tensor, int axis, int64_t block, std::string& text) {
  const int rank = tensor.type.rank();
  if (axis == rank) {
    text += element_text(tensor, block);
    return;
  }
  const int64_t extent = tensor.type.shape[axis];
  const bool abridged = tensor.type.size() > kLargestPrintedWhole && extent > 2 * kEdgeItems;
  const std::string separator = axis + 1 == rank ? ", " : ",\n" + std::string(axis + 1, ' ');
  text += '[';
  for (int64_t i = 0; i < extent; ++i) {
    if (i > 0) text += separator;
    if (abridged && i == kEdgeItems) {
      text += "..." + separator;
      i = extent - kEdgeItems;
    }
    print_block(tensor, axis + 1, block * extent + i, text);
  }
  text += ']';
}

}  // namespace

std::string to_string(const Tensor& tensor) {
  if (tensor.type.size() == 0) return "[]";
  std::string text;
  print_block(tensor, 0, 0, text);
  return text;
}

}  // namespace cotan

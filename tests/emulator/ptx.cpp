#include "ptx.h"

#include <array>
#include <bit>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace emulator {
namespace {

/// For each operand of the instruction, the numbers of its registers.
std::vector<std::vector<int>> operands_of(std::string_view text) {
  std::vector<std::vector<int>> operands(1);
  bool in_braces = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '{' || text[i] == '}') in_braces = text[i] == '{';
    if (text[i] == ',' && !in_braces) operands.emplace_back();
    if (text[i] == '%') operands.back().push_back(std::stoi(std::string(text.substr(i + 1, 2))));
  }
  return operands;
}

template <class T>
T& at(void** operands, int number) {
  return *static_cast<T*>(operands[number]);
}

/// The i-th element of a fragment. A register has two of a half type, the first in its low bits, or one TF32, of which
/// the last 13 bits are ignored.
float element_of(std::string_view type, void** operands, const std::vector<int>& registers, int i) {
  if (type == "tf32") return std::bit_cast<float>(at<std::uint32_t>(operands, registers.at(i)) & 0xffffe000);
  const auto bits = static_cast<std::uint16_t>(at<std::uint32_t>(operands, registers.at(i / 2)) >> (i % 2 * 16));
  return type == "f16" ? static_cast<float>(std::bit_cast<_Float16>(bits))
                       : std::bit_cast<float>(std::uint32_t{bits} << 16);
}

/// D = A B + C, with A 16 x k and B k x 8. The rows and columns are those of the manual's "matrix fragments".
void multiply(std::string_view type, const std::vector<std::vector<int>>& operands, std::span<void** const> warp) {
  if (warp.size() != 32) throw std::runtime_error("mma.sync needs a warp of 32 threads");
  const bool is_tf32 = type == "tf32";
  std::array<std::array<float, 16>, 16> a{};
  std::array<std::array<float, 8>, 16> b{};
  for (int lane = 0; lane < 32; ++lane) {
    const int group = lane >> 2;
    const int member = lane % 4;
    for (int i = 0; i < (is_tf32 ? 4 : 8); ++i) {
      const bool is_upper = is_tf32 ? i == 0 || i == 2 : i < 2 || (4 <= i && i < 6);
      const int column = is_tf32 ? member + (i < 2 ? 0 : 4) : member * 2 + (i & 1) + (i < 4 ? 0 : 8);
      a[is_upper ? group : group + 8][column] = element_of(type, warp[lane], operands[1], i);
    }
    for (int i = 0; i < (is_tf32 ? 2 : 4); ++i) {
      const int row = is_tf32 ? member + 4 * i : member * 2 + (i & 1) + (i < 2 ? 0 : 8);
      b[row][group] = element_of(type, warp[lane], operands[2], i);
    }
  }
  for (int lane = 0; lane < 32; ++lane) {
    for (int i = 0; i < 4; ++i) {
      // The order and the roundings are the hardware's own. This is one that Exact does not have.
      double sum = at<float>(warp[lane], operands[3].at(i));
      for (int k = 0; k < 16; ++k) sum += double{a[(lane >> 2) + (i < 2 ? 0 : 8)][k]} * b[k][lane % 4 * 2 + (i & 1)];
      at<float>(warp[lane], operands[0].at(i)) = static_cast<float>(sum);
    }
  }
}

}  // namespace

bool is_warp_wide(std::string_view text) { return text.starts_with("mma.sync"); }

void run_ptx(std::string_view text, std::span<void** const> threads) {
  const std::string_view name = text.substr(0, text.find(' '));
  const std::vector<std::vector<int>> operands = operands_of(text);
  void** const own = threads[0];
  if (name == "cvt.f32.f16") {
    at<float>(own, operands[0][0]) = static_cast<float>(at<_Float16>(own, operands[1][0]));
  } else if (name == "cvt.rn.f16.f32") {
    at<_Float16>(own, operands[0][0]) = static_cast<_Float16>(at<float>(own, operands[1][0]));
  } else if (name == "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32") {
    multiply("f16", operands, threads);
  } else if (name == "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32") {
    multiply("bf16", operands, threads);
  } else if (name == "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32") {
    multiply("tf32", operands, threads);
  } else {
    throw std::runtime_error("the emulator does not know " + std::string(name));
  }
}

}  // namespace emulator

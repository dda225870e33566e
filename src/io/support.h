// What the file formats share.
#pragma once

#include <bit>
#include <string>
#include <string_view>

#include "base/check.h"
#include "base/tensor.h"

namespace cotan::io {

static_assert(std::endian::native == std::endian::little, "elements are read and written as they lie in memory");

/// The most that NumPy 1 can hold.
constexpr std::size_t kMaxRank = 32;
void require_rank(std::size_t rank);

/// Text from a file, made fit for a message: in quotes, short, and without control characters.
std::string excerpt(std::string_view text);

/// The elements of a row-major tensor.
std::string_view bytes_of(const Tensor& tensor);
/// Whether a row-major tensor holds bools other than 0 and 1.
bool has_stray_bools(const Tensor& tensor);
void normalise_bools(const Tensor& tensor);

/// Runs `f`, putting `subject` in front of any Error.
template <class F>
decltype(auto) about(std::string_view subject, const F& f) {
  try {
    return f();
  } catch (const Error& error) {
    fail("{}: {}", subject, error.what());
  }
}

}  // namespace cotan::io

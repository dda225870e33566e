// Dense literals. Their type comes after them, and nothing is allocated that the text is too short to fill.
#include <charconv>
#include <cstring>
#include <optional>
#include <utility>

#include "base/check.h"
#include "base/complex.h"
#include "stablehlo/scanner.h"

namespace cotan::stablehlo {
namespace {

template <class T, class... Options>
std::optional<T> number_in(std::string_view text, Options... options) {
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, options...);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::optional<Scalar> scalar_in(std::string_view text, DType dtype) {
  if (dtype == boolean && (text == "true" || text == "false")) return Scalar{dtype, text == "true" ? 1U : 0U};
  const int unused = 64 - (dtype == boolean ? 1 : 8 * size_of(dtype));
  const bool is_hexadecimal = text.starts_with("0x");
  if (is_float(dtype) && !is_hexadecimal) {
    const auto number = number_in<double>(text);
    return number ? std::optional(Scalar::from_double(dtype, *number)) : std::nullopt;
  }
  if (text.starts_with('-')) {
    const auto number = number_in<int64_t>(text);
    const bool fits = number && is_signed(dtype) && *number >= INT64_MIN >> unused;
    return fits ? std::optional(Scalar::from_int(dtype, *number)) : std::nullopt;
  }
  const auto bits = is_hexadecimal ? number_in<uint64_t>(text.substr(2), 16) : number_in<uint64_t>(text);
  return bits && *bits <= UINT64_MAX >> unused ? std::optional(Scalar{dtype, *bits}) : std::nullopt;
}

int digit_of(char c) {
  const int lower = c | ' ';
  return c >= '0' && c <= '9' ? c - '0' : lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

Tensor repeated(const Tensor& element, const Shape& shape) { return element.view(shape, Strides(shape.size(), 0)); }

}  // namespace

Tensor Scanner::dense() {
  const char* const start = place();
  skip_brackets();
  const int64_t length = next_ - start;
  expect(":");
  const Type whole = type();
  const char* const after = std::exchange(next_, start);
  expect("<");
  Tensor result;
  if (peek() == '"') {
    result = hexadecimal(whole);
  } else {
    const bool is_listed = peek() == '[' || (peek() == '>' && whole.size() == 0);
    if (is_listed && whole.size() > length) refuse(fmt::format("this literal is too short for {}", to_string(whole)));
    const Tensor storage = Tensor::allocate(is_listed ? whole : Type{whole.dtype, {}});
    std::byte* out = storage.data;
    if (peek() != '>' || !is_listed) elements(storage.type, 0, out);
    result = is_listed ? storage : repeated(storage, whole.shape);
  }
  expect(">");
  next_ = after;
  return result;
}

Tensor Scanner::hexadecimal(const Type& type) {
  const char* const start = place();
  std::string_view digits = string();
  if (!digits.starts_with("0x") || digits.size() % 2 != 0) source_.refuse(start, "expected 0x and pairs of digits");
  digits.remove_prefix(2);
  const auto count = static_cast<int64_t>(digits.size() / 2);
  const auto byte_at = [&](int64_t i) {
    const int high = digit_of(digits[2 * i]);
    const int low = digit_of(digits[2 * i + 1]);
    if (high < 0 || low < 0) source_.refuse(&digits[2 * i], "expected a hexadecimal digit");
    return high << 4 | low;
  };
  // Older printers put eight bools in a byte.
  const bool is_packed = type.dtype == boolean && count != type.size() && count == (type.size() + 7) / 8;
  const bool is_repeated = !is_packed && count != type.bytes() && count == size_of(type.dtype);
  if (!is_packed && !is_repeated && count != type.bytes()) {
    source_.refuse(start,
                   fmt::format("this literal has {} bytes, but {} has {}", count, to_string(type), type.bytes()));
  }
  const Tensor storage = Tensor::allocate(is_repeated ? Type{type.dtype, {}} : type);
  for (int64_t i = 0, end = storage.type.bytes(); i < end; ++i) {
    const int byte = is_packed ? byte_at(i / 8) >> i % 8 & 1 : byte_at(i);
    storage.data[i] = static_cast<std::byte>(type.dtype == boolean ? std::min(byte, 1) : byte);
  }
  return is_repeated ? repeated(storage, type.shape) : storage;
}

void Scanner::elements(const Type& type, int axis, std::byte*& out) {
  if (axis == type.rank()) return element(type.dtype, out);
  const char* const start = place();
  const auto refuse_length = [&] {
    source_.refuse(start, fmt::format("this list must have {} items for {}", type.shape[axis], to_string(type)));
  };
  expect("[");
  int64_t count = 0;
  list("]", [&] {
    if (count++ == type.shape[axis]) refuse_length();
    elements(type, axis + 1, out);
  });
  if (count != type.shape[axis]) refuse_length();
}

void Scanner::element(DType dtype, std::byte*& out) {
  if (is_complex(dtype)) {
    for (const char* before : {"(", ","}) {
      expect(before);
      element(part_type(dtype), out);
    }
    return expect(")");
  }
  const char* const start = place();
  const std::string_view text = word();
  const std::optional<Scalar> scalar = scalar_in(text, dtype);
  if (!scalar) source_.refuse(start, fmt::format("{:.40} is not a value of {}", text, spelling_of(dtype)));
  std::memcpy(out, &scalar->bits, size_of(dtype));
  out += size_of(dtype);
}

}  // namespace cotan::stablehlo

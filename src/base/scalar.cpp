#include "base/scalar.h"

#include <charconv>

#include "base/complex.h"
#include "base/element.h"

namespace cotan {
namespace {

template <class From>
Scalar converted_to(DType dtype, From value) {
  return dispatch(dtype, [&]<class T>(T) { return scalar_of(dtype, convert_element<T>(value)); });
}

template <class To>
To converted_from(Scalar scalar) {
  return dispatch(scalar.dtype, [&]<class T>(T) { return convert_element<To>(element_of<T>(scalar)); });
}

std::string half_text(Scalar half) {
  const double value = half.to_double();
  for (int digits = 1; std::isfinite(value); ++digits) {
    const std::string text = fmt::format("{:.{}g}", value, digits);
    double shorter = 0;
    std::from_chars(text.data(), text.data() + text.size(), shorter);
    if (Scalar::from_double(half.dtype, shorter) == half) return fmt::format("{}", shorter);
  }
  return fmt::format("{}", value);
}

}  // namespace

Scalar Scalar::from_double(DType dtype, double value) { return converted_to(part_type(dtype), value); }
Scalar Scalar::from_int(DType dtype, int64_t value) { return converted_to(part_type(dtype), value); }
double Scalar::to_double() const { return converted_from<double>(*this); }
int64_t Scalar::to_int() const { return converted_from<int64_t>(*this); }

std::string to_string(const Scalar& scalar) {
  return dispatch(scalar.dtype, [&]<class T>(T) {
    if constexpr (Arithmetic<T>) {
      return fmt::format("{}", element_of<T>(scalar));
    } else {
      return half_text(scalar);
    }
  });
}

}  // namespace cotan

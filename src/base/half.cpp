#include "base/half.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace cotan {
namespace {

constexpr unsigned kSign = 0x8000;

struct Layout {
  int fraction_bits;
  int lowest_exponent;  ///< Of a normal number.

  explicit Layout(DType dtype) : fraction_bits(dtype == f16 ? 10 : 7), lowest_exponent(dtype == f16 ? -14 : -126) {}
  unsigned one() const { return 1U << fraction_bits; }
  unsigned infinity() const { return kSign - one(); }
};

}  // namespace

std::uint16_t round_to_half(DType dtype, double value) {
  const Layout layout(dtype);
  const unsigned sign = std::signbit(value) ? kSign : 0;
  if (std::isnan(value)) return sign | layout.infinity() | layout.one() / 2;
  const int exponent = std::clamp(std::ilogb(value), layout.lowest_exponent, 1 - layout.lowest_exponent);
  const double scaled = std::min(std::ldexp(std::abs(value), layout.fraction_bits - exponent), 2.0 * layout.one());
  // By hand, since rint would follow the caller's rounding mode.
  auto digits = static_cast<unsigned>(scaled);
  if (const double rest = scaled - digits; rest > 0.5 || (rest == 0.5 && digits % 2 == 1)) ++digits;
  // The leading digit, and a carry out of it, add to the exponent field.
  return sign | (static_cast<unsigned>(exponent - layout.lowest_exponent) * layout.one() + digits);
}

double value_of_half(DType dtype, std::uint16_t bits) {
  using Limits = std::numeric_limits<double>;
  const Layout layout(dtype);
  const unsigned magnitude = bits & ~kSign;
  const unsigned binade = std::max(magnitude / layout.one(), 1U) - 1;
  double value = std::ldexp(magnitude - binade * layout.one(),
                            static_cast<int>(binade) + layout.lowest_exponent - layout.fraction_bits);
  if (magnitude >= layout.infinity()) value = magnitude == layout.infinity() ? Limits::infinity() : Limits::quiet_NaN();
  return (bits & kSign) != 0 ? -value : value;
}

}  // namespace cotan

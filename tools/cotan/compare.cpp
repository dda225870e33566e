#include "compare.h"

#include <fmt/core.h>

#include <cmath>
#include <complex>

namespace command {
namespace {

namespace ct = cotan;
using Complex = std::complex<double>;

bool same(double a, double b) { return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b); }
bool same(Complex a, Complex b) { return same(a.real(), b.real()) && same(a.imag(), b.imag()); }
bool same(std::integral auto a, std::integral auto b) { return a == b; }

bool near(double a, double b, double bound) { return same(a, b) || std::isinf(bound) || std::abs(a - b) <= bound; }
bool near(Complex a, Complex b, double bound) {
  return near(a.real(), b.real(), bound) && near(a.imag(), b.imag(), bound);
}
template <std::integral T>
bool near(T a, T b, double bound) {
  return static_cast<double>(static_cast<std::uint64_t>(std::max(a, b)) - std::min(a, b)) <= bound;
}

std::string text_of(Complex z) { return fmt::format("{}{:+}i", z.real(), z.imag()); }
std::string text_of(auto x) { return fmt::format("{}", x); }

/// T holds every value of the arrays' type exactly.
template <class T>
void compare_as(std::size_t result, const ct::Array& expected, const ct::Array& actual,
                const std::vector<double>& bounds, Comparison& comparison) {
  const std::vector<T> wanted = expected.to_vector<T>();
  const std::vector<T> got = actual.to_vector<T>();
  std::size_t count = 0;
  std::size_t first = 0;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (std::isnan(std::real(wanted[i])) || std::isnan(std::imag(wanted[i]))) ++comparison.nans;
    if (same(wanted[i], got[i])) continue;
    if (!bounds.empty() && near(wanted[i], got[i], bounds[i])) {
      ++comparison.inexact;
      comparison.unbounded += std::isinf(bounds[i]) ? 1 : 0;
      continue;
    }
    if (count++ == 0) first = i;
  }
  comparison.elements += wanted.size();
  if (count == 0) return;
  comparison.differences += fmt::format("  result {} differs in {} of {}; element {} is {}, not {}{}\n", result, count,
                                        wanted.size(), first, text_of(got[first]), text_of(wanted[first]),
                                        bounds.empty() ? "" : fmt::format(" within {:.2g}", bounds[first]));
}

}  // namespace

Comparison compare(const ct::Arrays& expected, const ct::Arrays& actual, const ct::Arrays& envelope) {
  Comparison comparison;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const std::vector<double> bounds = envelope.empty() ? std::vector<double>() : envelope[i].to_vector();
    switch (expected[i].dtype()) {
      case ct::i64: compare_as<std::int64_t>(i, expected[i], actual[i], bounds, comparison); break;
      case ct::u64: compare_as<std::uint64_t>(i, expected[i], actual[i], bounds, comparison); break;
      case ct::c64:
      case ct::c128: compare_as<Complex>(i, expected[i], actual[i], bounds, comparison); break;
      default: compare_as<double>(i, expected[i], actual[i], bounds, comparison);
    }
  }
  return comparison;
}

}  // namespace command

#include "nn/support.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace cotan::nn::detail {
namespace {

/// Whether `file`, as the compiler spelt it, is a source or a header of this library.
bool is_own(std::string_view file) {
  const std::string_view self = Where::current().file_name();
  return file.starts_with(self.substr(0, self.rfind('/') + 1)) || file.find("cotan/nn/") != std::string_view::npos;
}

/// What follows the first ": ".
std::string_view after_field(std::string_view text) {
  const std::size_t end = text.find(": ");
  return end == std::string_view::npos ? text : text.substr(end + 2);
}

}  // namespace

void rethrow_at(std::string_view op, Where where) {
  const auto located = [&](std::string_view problem) {
    return Error(fmt::format("{}:{}: {}: {}", where.file_name(), where.line(), op, problem));
  };
  try {
    throw;
  } catch (const Refusal& refusal) {
    throw located(refusal.what());
  } catch (const Error& error) {
    const std::string_view message = error.what();
    const std::string_view place = message.substr(0, message.find(": "));
    if (is_own(place)) throw located(after_field(after_field(message)));
    throw;
  }
}

std::string label(std::string_view layer, const Scope& scope) {
  return scope.path().empty() ? std::string(layer) : fmt::format("{} '{}'", layer, scope.path());
}

std::string describe(const Array& x) { return to_string(ArrayType{x.dtype(), x.shape()}); }

std::string describe(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ",")); }

Array widened(const Array& x) {
  if (!is_float(x.dtype())) refuse("takes floats, not {}", describe(x));
  return is_half(x.dtype()) ? astype(x, f32) : x;
}

void require_floats(const Array& x, int rank, std::string_view layout) {
  if (!is_float(x.dtype()) || x.ndim() < rank) refuse("takes floats {}, not {}", layout, describe(x));
}

void require_rank(const Array& x, int rank, std::string_view layout) {
  if (!is_float(x.dtype()) || x.ndim() != rank) refuse("takes floats {}, not {}", layout, describe(x));
}

void require_positive(std::string_view name, std::int64_t value) {
  if (value < 1) refuse("{} must be positive, not {}", name, value);
}

void require_not_negative(std::string_view name, double value) {
  if (!(value >= 0)) refuse("{} must be at least 0, not {}", name, value);
}

void require_fraction(std::string_view name, double value) {
  if (!(value >= 0 && value <= 1)) refuse("{} must be between 0 and 1, not {}", name, value);
}

Initializer or_uniform(const Initializer& chosen, std::int64_t fan) {
  const double bound = 1 / std::sqrt(std::max<std::int64_t>(fan, 1));
  return chosen ? chosen : initializers::uniform(-bound, bound);
}

}  // namespace cotan::nn::detail

#include "convolution/pooling.h"

#include "ops/half.h"
#include "ops/reduce.h"
#include "ops/support.h"

namespace cotan::ir {
namespace {

Axes window_axes(const Pool& op) { return range(op.first + op.window.size(), op.first + 2 * op.window.size()); }

Value windows_padded_with(const Pool& op, Value x, Scalar fill) {
  return windows_of(op.window, x, full(*x.builder, {x.dtype(), {}}, fill), op.first);
}

}  // namespace

std::string Pool::attributes() const {
  return fmt::format("{} first={} {}", Reduce(kind, {}).name(), first, to_string(window));
}

Types Pool::infer(std::span<const Type> operands) const {
  require_count(*this, operands, 1);
  const Type& x = operands[0];
  Reduce(kind, {}).infer(operands);
  return {{x.dtype, slid_shape(name(), x.shape, first, window)}};
}

Values Pool::expand(std::span<const Value> operands) const {
  const Value x = operands[0];
  return {reduce(kind, windows_padded_with(*this, x, identity(kind, x.dtype())), window_axes(*this))};
}

/// The rule of the reduction, so that the result itself stays a pool.
Tangents Pool::jvp(Primals& p, std::span<const Tangent> tangents) const {
  const DType dtype = p[0].dtype();
  Primals windows{{windows_padded_with(*this, p[0], identity(kind, dtype))}, p.results};
  const Tangent moved(windows_padded_with(*this, tangents[0].value(), Scalar::from_int(dtype, 0)));
  return Reduce(kind, window_axes(*this)).jvp(windows, std::array{moved});
}

Batches Pool::batch(std::span<const Batch> operands, int64_t /*size*/) const {
  return {{pool(kind, operands[0].value, window, first + 1), true}};
}

Value pool(Reduction kind, Value x, Window window, int first) {
  return in_single_precision(std::array{x}, std::make_shared<Pool>(kind, std::move(window), first));
}

}  // namespace cotan::ir

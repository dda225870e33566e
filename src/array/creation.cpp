#include <cotan/creation.h>
#include <cotan/elementwise.h>
#include <cotan/manipulation.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "array/axes.h"
#include "array/promotion.h"
#include "array/tracing.h"
#include "ops/ops.h"
#include "ops/support.h"

namespace cotan {

using namespace detail;

namespace {

/// The number of the diagonal that each element lies on.
Array diagonal_numbers(int64_t rows, int64_t columns) {
  const Type type{i64, {rows, columns}};
  return iota(type, 1) - iota(type, 0);
}

Array diagonal_numbers_of(const Array& x) {
  if (x.ndim() < 2) refuse("{} is not a matrix or a stack of them", describe(x));
  return diagonal_numbers(x.shape(-2), x.shape(-1));
}

Scalar bound_of(const Array& bound) {
  if (bound.ndim() != 0) refuse("the bound {} is not a scalar", describe(bound));
  require_real({bound});
  return tensor_of(bound).at(0);
}

int64_t range_length(Scalar start, Scalar stop, Scalar step, bool fractional) {
  const double length = std::ceil((stop.to_double() - start.to_double()) / step.to_double());
  if (step.to_double() == 0 || !(length < 0x1p62)) {
    refuse("cannot count from {} to {} in steps of {}", to_string(start), to_string(stop), to_string(step));
  }
  if (fractional) return length > 0 ? static_cast<int64_t>(length) : 0;
  // Exactly, since large integers are not all doubles.
  const bool rising = step.to_int() > 0;
  const int64_t low = (rising ? start : stop).to_int();
  const int64_t high = (rising ? stop : start).to_int();
  const uint64_t stride = rising ? step.to_int() : -static_cast<uint64_t>(step.to_int());
  return high <= low ? 0 : static_cast<int64_t>((static_cast<uint64_t>(high) - low - 1) / stride + 1);
}

}  // namespace

void Literal::note_extent(std::size_t depth, int64_t extent) {
  const Call call("array", where_);
  if (depth == shape_.size()) shape_.push_back(extent);
  if (shape_[depth] != extent) refuse("the lists along axis {} have lengths {} and {}", depth, shape_[depth], extent);
}

Array Literal::finish(DType given, std::optional<DType> wanted) const {
  const Call call("array", where_);
  const Tensor tensor = Tensor::allocate({given, shape_});
  std::ranges::copy(bytes_, tensor.elements<char>());
  return wanted ? astype(concrete(tensor), *wanted) : concrete(tensor);
}

Array view(DType dtype, const void* data, Shape shape, ViewOptions options, Where where) {
  const Call call("view", where);
  auto& [strides, writable, owner] = options;
  const Type type{dtype, std::move(shape)};
  if (located([&] { return type.size(); }) > 0 && data == nullptr) refuse("the pointer to {} is null", to_string(type));
  if (strides && std::ssize(*strides) != type.rank()) {
    refuse("strides {} do not have one entry for each axis of {}", to_string(*strides), to_string(type));
  }
  if (reinterpret_cast<std::uintptr_t>(data) % size_of(part_type(dtype)) != 0)
    refuse("the memory is not aligned for {}", name_of(dtype));
  // The flag, not the pointer's type, guards read-only memory from here on.
  auto* bytes = static_cast<std::byte*>(const_cast<void*>(data));
  return concrete({type, strides ? *std::move(strides) : row_major_strides(type.shape), bytes, std::move(owner)},
                  writable);
}

const void* address_of(const Operand& x) {
  const Call call("address_of", x);
  return tensor_of(x).data;
}

Array copy(const Operand& x) {
  const Call call("copy", x);
  return x.is_symbolic() ? Array(x) : concrete(tensor_of(x).copy());
}

Array full(const Shape& shape, const Operand& value, std::optional<DType> dtype) {
  const Call call("full", value);
  const DType type = dtype.value_or(value.dtype());
  return copy(broadcast_to(astype(coerce(value, type), type), shape));
}

Array zeros(const Shape& shape, DType dtype, Where where) {
  const Call call("zeros", where);
  return full(shape, 0, dtype);
}

Array ones(const Shape& shape, DType dtype, Where where) {
  const Call call("ones", where);
  return full(shape, 1, dtype);
}

Array full_like(const Operand& x, const Array& value) {
  const Call call("full_like", x);
  return full(x.shape(), value, x.dtype());
}

Array zeros_like(const Operand& x) {
  const Call call("zeros_like", x);
  return full_like(x, 0);
}

Array ones_like(const Operand& x) {
  const Call call("ones_like", x);
  return full_like(x, 1);
}

Array arange(const Operand& stop, std::optional<DType> dtype) { return arange({0, stop.where()}, stop, 1, dtype); }

Array arange(const Operand& start, const Array& stop, const Array& step, std::optional<DType> dtype) {
  const Call call("arange", start);
  const bool fractional = is_float(start.dtype()) || is_float(stop.dtype()) || is_float(step.dtype());
  const int64_t length = range_length(bound_of(start), bound_of(stop), bound_of(step), fractional);
  const DType exact = fractional ? f64 : i64;
  if (start.item() == 0 && step.item() == 1) return iota({dtype.value_or(exact), {length}}, 0);
  return astype(iota({exact, {length}}, 0) * astype(step, exact) + astype(start, exact), dtype.value_or(exact));
}

Array linspace(double start, double stop, int64_t count, DType dtype, Where where) {
  const Call call("linspace", where);
  if (count == 1) return full({1}, start, dtype);
  const Array i = iota({f64, {count}}, 0);
  const auto last = static_cast<double>(count - 1);
  return astype(cotan::where(i == last, stop, i * ((stop - start) / last) + start), dtype);
}

Array eye(int64_t n, DType dtype, Where where) { return eye(n, n, 0, dtype, where); }

Array eye(int64_t rows, int64_t columns, int64_t k, DType dtype, Where where) {
  const Call call("eye", where);
  return astype(diagonal_numbers(rows, columns) == k, dtype);
}

Array tri(int64_t rows, int64_t columns, int64_t k, DType dtype, Where where) {
  const Call call("tri", where);
  return astype(diagonal_numbers(rows, columns) <= k, dtype);
}

Array tril(const Operand& x, int64_t k) {
  const Call call("tril", x);
  return where(diagonal_numbers_of(x) <= k, x, false);
}

Array triu(const Operand& x, int64_t k) {
  const Call call("triu", x);
  return where(diagonal_numbers_of(x) >= k, x, false);
}

Array diag(const Operand& x, int64_t k) {
  const Call call("diag", x);
  if (x.ndim() == 2) return diagonal(x, k);
  if (x.ndim() != 1) refuse("{} is neither a vector nor a matrix", describe(x));
  const Array columns = pad(x, {{std::max<int64_t>(k, 0), std::max<int64_t>(-k, 0)}});
  return where(diagonal_numbers(columns.size(), columns.size()) == k, columns, false);
}

Array diagonal(const Operand& x, int64_t k, int axis1, int axis2) {
  const Call call("diagonal", x);
  const Axes plane = axes_of(x, {axis1, axis2});
  const int64_t rows = x.shape(plane[0]);
  const int64_t columns = x.shape(plane[1]);
  const int64_t length = std::max<int64_t>(0, k >= 0 ? std::min(rows, columns - k) : std::min(rows + k, columns));
  const int64_t shift = length == 0 ? 0 : k;
  const Axes order = joined(ir::other_axes(x.ndim(), plane), plane);
  // The planner folds these indices into the map of a view, whatever the strides. Flattening the plane would copy it.
  const auto pick = [&](ir::Value planes) {
    const ir::Value i = ir::iota(*planes.builder, {i64, {length}}, 0);
    return ir::gather(planes, std::array{shift < 0 ? i - shift : i, shift > 0 ? i + shift : i}, planes.rank() - 2);
  };
  return build(pick, transpose(x, order));
}

}  // namespace cotan

#include <cotan/elementwise.h>
#include <cotan/indexing.h>
#include <cotan/manipulation.h>

#include <algorithm>

#include "array/axes.h"
#include "array/promotion.h"
#include "array/tracing.h"
#include "ops/ops.h"
#include "ops/support.h"

namespace cotan {

using namespace detail;
using ir::Value;

namespace {

void require_integers(const Array& indices) {
  if (is_integer(indices.dtype())) return;
  refuse("indices must be integers, not {}{}", describe(indices),
         indices.dtype() == boolean ? ": a mask would make the shape depend on the data, so use `where`" : "");
}

bool may_be_negative(const Array& indices) {
  if (is_unsigned(indices.dtype())) return false;
  return indices.is_symbolic() || std::ranges::any_of(indices.to_vector<int64_t>(), [](int64_t i) { return i < 0; });
}

/// `indices` with its negative entries counted from the end of an axis. The gather itself only clamps.
Array from_start(const Array& indices, int64_t extent) {
  require_integers(indices);
  if (!may_be_negative(indices)) return indices;
  const bool fits = Scalar::from_int(indices.dtype(), extent).to_int() == extent;
  return build([&](Value i) { return select(less(i, 0), i + extent, i); }, fits ? indices : astype(indices, i64));
}

/// Indexes the axes of `x` from `axis` on, one for each of `indices`.
Array gather(const Array& x, const Arrays& indices, int axis) {
  return build_from_list(prepended(x, broadcast_together(indices)),
                         [&](auto values) { return ir::gather(values[0], values.subspan(1), axis); });
}

void require_starts(const Array& x, const Arrays& starts) {
  const bool scalars =
      std::ranges::all_of(starts, [](const Array& i) { return i.ndim() == 0 && is_integer(i.dtype()); });
  if (!scalars || std::ssize(starts) != x.ndim()) {
    refuse("{} needs one integer scalar for each axis, not ({})", describe(x), describe(starts));
  }
}

/// Brackets, resolved into a slice of every axis, a reshape that drops and adds axes, and a gather on the result.
class Selection {
 public:
  Selection(const Array& x, std::span<const Index> indices) : x_(x) {
    const auto count = [&]<class T>(std::type_identity<T>) {
      return static_cast<int>(
          std::ranges::count_if(indices, [](auto& i) { return std::holds_alternative<T>(i.entry()); }));
    };
    const int ellipses = count(std::type_identity<Ellipsis>());
    const int named = static_cast<int>(indices.size()) - ellipses - count(std::type_identity<NewAxis>());
    if (ellipses > 1) refuse("there is more than one ellipsis in the index of {}", describe(x));
    if (named > x.ndim()) refuse("{} indices are too many for {}", named, describe(x));
    unnamed_ = x.ndim() - named;
    for (const Index& index : indices) {
      std::visit([&](const auto& entry) { add(entry); }, index.entry());
      const bool picks = std::holds_alternative<Array>(index.entry()) || std::holds_alternative<int64_t>(index.entry());
      if (picks && !picking_) ++picking_runs_;
      picking_ = picks;
    }
    if (ellipses == 0) add(ellipsis);
  }

  Array result() const {
    Array sliced = build([&](Value x) { return ir::reshape(ir::slice(x, start_, step_, counts_), shape_); }, x_);
    if (gathered_.empty()) return sliced;
    // As in NumPy, the picked axes stay in place if they are written side by side, and otherwise come first.
    if (picking_runs_ == 1) return gather(sliced, indices_, gathered_.front());
    const Axes order = joined(gathered_, ir::other_axes(sliced.ndim(), gathered_));
    return gather(transpose(sliced, order), indices_, 0);
  }

 private:
  int axis() const { return static_cast<int>(start_.size()); }
  int64_t extent() const { return x_.shape(axis()); }

  void take(int64_t start, int64_t step, int64_t count) {
    start_.push_back(count == 0 ? 0 : start);
    step_.push_back(count <= 1 ? 1 : step);
    counts_.push_back(count);
  }

  void add(int64_t position) {
    if (position < -extent() || position >= extent()) {
      refuse("{} is out of range for axis {} of {}", position, axis(), describe(x_));
    }
    take(position < 0 ? position + extent() : position, 1, 1);
  }

  void add(const Slice& range) {
    if (range.step == 0) refuse("the step along axis {} of {} is zero", axis(), describe(x_));
    const bool forward = range.step > 0;
    const int64_t lowest = forward ? 0 : -1;
    const int64_t highest = lowest + extent();
    const auto resolve = [&](int64_t bound) {
      return std::clamp(bound < 0 ? bound + extent() : bound, lowest, highest);
    };
    const int64_t first = forward ? lowest : highest;
    const int64_t start = range.start ? resolve(*range.start) : first;
    const int64_t distance = (range.stop ? resolve(*range.stop) : lowest + highest - first) - start;
    const bool empty = forward ? distance <= 0 : distance >= 0;
    shape_.push_back(empty ? 0 : (distance + (forward ? -1 : 1)) / range.step + 1);
    take(start, range.step, shape_.back());
  }

  void add(NewAxis /*tag*/) { shape_.push_back(1); }

  void add(Ellipsis /*tag*/) {
    for (int i = 0; i < unnamed_; ++i) add(slice());
  }

  void add(const Array& positions) {
    gathered_.push_back(static_cast<int>(shape_.size()));
    indices_.push_back(from_start(positions, extent()));
    add(slice());
  }

  const Array& x_;
  int unnamed_ = 0;  ///< The axes that the ellipsis stands for.
  Shape start_, step_, counts_;
  Shape shape_;
  Axes gathered_;
  Arrays indices_;
  bool picking_ = false;
  int picking_runs_ = 0;
};

}  // namespace

Array Array::operator[](const Index& index) const { return (*this)[std::span(&index, 1)]; }

Array Array::operator[](std::initializer_list<Index> indices) const { return (*this)[std::span(indices)]; }

Array Array::operator[](std::span<const Index> indices) const {
  const Call call("index", indices.empty() ? Where() : indices.front().where());
  return Selection(*this, indices).result();
}

Array take(const Operand& x, const Array& indices, std::optional<int> axis) {
  const Call call("take", x);
  if (!axis) return take(ravel(x), indices, 0);
  return gather(x, {from_start(indices, x.shape(*axis))}, axis_of(x, *axis));
}

Array take_along_axis(const Operand& x, const Array& indices, int axis) {
  const Call call("take_along_axis", x);
  const int along = axis_of(x, axis);
  Shape lanes = x.shape();
  lanes[along] = 1;
  const std::optional<Shape> shape = common_shape(lanes, indices.shape());
  if (indices.ndim() != x.ndim() || !shape) {
    refuse("indices {} do not match {} beside axis {}", describe(indices), describe(x), axis);
  }
  Arrays coordinates;
  for (int other = 0; other < x.ndim(); ++other) {
    // Clamping turns these into 0 along an axis of `x` that broadcasts.
    coordinates.push_back(other == along ? from_start(indices, x.shape(along)) : iota({i64, *shape}, other));
  }
  return gather(x, coordinates, 0);
}

Array scatter_add(const Operand& x, const Array& indices, const Array& updates, int axis) {
  const Call call("scatter_add", x);
  const int along = axis_of(x, axis);
  Shape shape = x.shape();
  shape.insert(shape.erase(shape.begin() + along), indices.shape().begin(), indices.shape().end());
  const Arrays terms = promote({x, updates});
  return build([&](Value into, Value added, Value at) { return ir::scatter_add(into, added, {&at, 1}, along); },
               terms[0], broadcast_to(terms[1], shape), from_start(indices, x.shape(along)));
}

Array dynamic_slice(const Operand& x, const Arrays& starts, const Shape& shape) {
  const Call call("dynamic_slice", x);
  require_starts(x, starts);
  return build_from_list(prepended(x, starts),
                         [&](auto values) { return ir::dynamic_slice(values[0], values.subspan(1), shape); });
}

Array dynamic_update_slice(const Operand& x, const Array& update, const Arrays& starts) {
  const Call call("dynamic_update_slice", x);
  require_starts(x, starts);
  return build_from_list(joined(promote({x, update}), starts), [&](auto values) {
    return ir::dynamic_update_slice(values[0], values[1], values.subspan(2));
  });
}

}  // namespace cotan

// StableHLO's gather and scatter move windows. Ours move single elements along neighbouring axes, so each axis along
// which a window starts somewhere gets an index for every element of the window.
#include "ops/support.h"
#include "stablehlo/combiner.h"

namespace cotan::stablehlo {
namespace {

using namespace ir;

/// The dimension numbers, which the two operations name differently.
struct Numbers {
  Axes window;     ///< Of the picks: the result of a gather, or the updates of a scatter.
  Axes collapsed;  ///< Of the operand: those of which a window has one element, and the picks no axis.
  Axes batch;      ///< Of the operand: the same, but at the position of the start along `index_batch`.
  Axes index_batch;
  Axes started;         ///< Of the operand: those that the elements of a start refer to.
  int64_t vector_axis;  ///< Of the starts: along which those elements lie.
};

class Picking {
 public:
  Picking(Numbers numbers, Shape operand, Value starts, int picks_rank)
      : numbers_(std::move(numbers)), operand_(std::move(operand)), picks_rank_(picks_rank) {
    const int64_t vector_axis = numbers_.vector_axis;
    if (vector_axis < 0 || vector_axis > starts.rank() || !is_integer(starts.dtype())) {
      fail("{} are not indices with a vector along axis {}", to_string(starts.type()), vector_axis);
    }
    if (vector_axis == starts.rank()) starts = reshape(starts, joined(starts.shape(), Shape{1}));
    starts_ = move_axis(convert(starts.dtype() == u64 ? minimum(starts, INT64_MAX) : starts, i64),
                        static_cast<int>(vector_axis), 0);
    const Axes dropped = joined(numbers_.collapsed, numbers_.batch);
    checked_axes({dropped.begin(), dropped.end()}, rank());
    spanned_ = other_axes(rank(), dropped);
    if (starts_.shape()[0] != std::ssize(numbers_.started) || spanned_.size() != numbers_.window.size() ||
        picks_rank != starts_.rank() - 1 + std::ssize(spanned_) ||
        numbers_.batch.size() != numbers_.index_batch.size() || contains(numbers_.index_batch, vector_axis)) {
      fail("its dimension numbers do not fit its operands");
    }
  }

  /// The window of updates that have this shape.
  Shape sizes_for(const Shape& picks) const {
    Shape sizes(operand_.size(), 1);
    for (std::size_t i = 0; i < spanned_.size(); ++i) sizes[spanned_[i]] = picks[numbers_.window[i]];
    return sizes;
  }

  /// A scatter indexes every axis that its windows do not fill, since it has no other way to write a part.
  void lay_out(const Shape& sizes, bool scatters) {
    sizes_ = sizes;
    for (int d = 0; d < rank(); ++d) {
      if (sizes[d] < 0 || sizes[d] > std::max<int64_t>(operand_[d], 1) || (sizes[d] > 1 && !contains(spanned_, d))) {
        fail("a window of shape {} does not fit {}", to_string(sizes), to_string(operand_));
      }
      const bool moves = contains(numbers_.started, d) || scatters;
      if (contains(numbers_.batch, d) || (moves && sizes[d] < operand_[d])) indexed_.push_back(d);
    }
    const bool are_neighbours = indexed_.empty() || indexed_.back() - indexed_[0] + 1 == std::ssize(indexed_);
    axis = are_neighbours && !indexed_.empty() ? indexed_[0] : 0;
    order = are_neighbours ? range(0, rank()) : joined(indexed_, other_axes(rank(), indexed_));
    grid_ = sublist(starts_.shape(), 1);
    for (const int d : indexed_) {
      if (contains(spanned_, d)) grid_.push_back(sizes[d]);
    }
  }

  Axes order;    ///< The operand's axes, with the indexed ones together.
  int axis = 0;  ///< Where those begin.

  /// The operand in that order, less what no window reaches. With nothing to index, it gains an axis of one element.
  Value arranged(Value x) const {
    Shape shape = sizes_;
    for (const int d : indexed_) shape[d] = operand_[d];
    x = transpose(slice(x, Shape(rank(), 0), Shape(rank(), 1), shape), order);
    return indexed_.empty() ? reshape(x, prepended(1, x.shape())) : x;
  }

  Values indices() const {
    Builder& builder = *starts_.builder;
    if (indexed_.empty()) return {zeros(builder, {i64, grid_})};
    int next = starts_.rank() - 1;
    return mapped(indexed_, [&](int d) {
      if (const auto i = std::ranges::find(numbers_.batch, d); i != numbers_.batch.end()) {
        const int along = numbers_.index_batch[i - numbers_.batch.begin()];
        return iota(builder, {i64, grid_}, along - (along > numbers_.vector_axis ? 1 : 0));
      }
      const Value start =
          sizes_[d] == 1 ? start_along(d) : minimum(maximum(start_along(d), 0), operand_[d] - sizes_[d]);
      if (!contains(spanned_, d)) return on_grid(start);
      const Value within = iota(builder, {i64, grid_}, next++);
      return on_grid(start) + within;
    });
  }

  /// Whether the whole window lies inside, or no value if it must.
  Value is_inside() const {
    Value all;
    for (const int d : numbers_.started) {
      const Value fits = less_equal(convert(start_along(d), u64), operand_[d] - sizes_[d]);
      all = all.builder == nullptr ? fits : all & fits;
    }
    return all.builder == nullptr ? all : on_grid(all);
  }

  /// For each axis of our picks, that of StableHLO's; those of one element that it lacks are left out.
  Axes picks_axes() const {
    const auto windows = [&](const Axes& operand_axes) {
      Axes found;
      for (const int d : operand_axes) {
        const auto i = std::ranges::find(spanned_, d);
        if (i != spanned_.end()) found.push_back(numbers_.window[i - spanned_.begin()]);
      }
      return found;
    };
    return joined(windows(sublist(order, 0, axis)), other_axes(picks_rank_, numbers_.window),
                  windows(sublist(order, axis)));
  }

  Shape picks_shape() const {
    const Shape sizes = picked(sizes_, order);
    return joined(sublist(sizes, 0, axis), grid_, sublist(sizes, axis + indexed_.size()));
  }

 private:
  int rank() const { return static_cast<int>(operand_.size()); }
  Value on_grid(Value of_starts) const { return broadcast(of_starts, grid_, range(0, of_starts.rank())); }

  Value start_along(int d) const {
    const Shape shape = sublist(starts_.shape(), 1);
    const auto i = std::ranges::find(numbers_.started, d);
    if (i == numbers_.started.end()) return zeros(*starts_.builder, {i64, shape});
    return reshape(slice_axis(starts_, 0, i - numbers_.started.begin(), 1), shape);
  }

  Numbers numbers_;
  Shape operand_;
  int picks_rank_;
  Value starts_;  ///< i64, with the vector first.
  Axes spanned_;  ///< The operand's axes that the picks have too.
  Shape sizes_;
  Axes indexed_;
  Shape grid_;  ///< The shape of our indices: that of the starts, then the windows along the indexed axes.
};

Values gather_windows(const Site& s) {
  const Value x = s[0];
  const Type& result = s.type();
  Picking picking({s.axes({"offset_dims"}, result.rank()), s.axes({"collapsed_slice_dims"}, x.rank()),
                   s.axes({"operand_batching_dims"}, x.rank()), s.axes({"start_indices_batching_dims"}, s[1].rank()),
                   s.axes({"start_index_map"}, x.rank()), s.integer({"index_vector_dim"}, 0)},
                  x.shape(), s[1], result.rank());
  picking.lay_out(s.integers({"slice_sizes"}, x.rank()), false);
  if (result.size() == 0) return {zeros(s.builder, {x.dtype(), result.shape})};
  const Value source = picking.arranged(x);
  const Axes axes = picking.picks_axes();
  return {transpose(reshape(gather(source, picking.indices(), picking.axis), picked(result.shape, axes)),
                    inverse_permutation(axes))};
}

Values scatter_windows(const Site& s) {
  const std::size_t count = std::max<std::size_t>(s.operands.size() / 2, 1);
  s.require_operands(2 * count + 1);
  Values targets = sublist(s.operands, 0, count);
  const Values updates = sublist(s.operands, count + 1);
  const Shape shape = targets[0].shape();
  for (std::size_t i = 0; i < count; ++i) {
    if (targets[i].shape() != shape || updates[i].type() != Type{targets[i].dtype(), updates[0].shape()}) {
      fail("({}) cannot be updated by ({})", to_string(types_of(targets)), to_string(types_of(updates)));
    }
  }
  const int rank = targets[0].rank();
  Picking picking({s.axes({"update_window_dims"}, updates[0].rank()), s.axes({"inserted_window_dims"}, rank),
                   s.axes({"input_batching_dims"}, rank), s.axes({"scatter_indices_batching_dims"}, s[count].rank()),
                   s.axes({"scatter_dims_to_operand_dims"}, rank), s.integer({"index_vector_dim"}, 0)},
                  shape, s[count], updates[0].rank());
  picking.lay_out(picking.sizes_for(updates[0].shape()), true);
  if (element_count(shape) == 0 || updates[0].type().size() == 0) return targets;
  const Scattering what{
      mapped(targets, [&](Value x) { return picking.arranged(x); }),
      mapped(updates, [&](Value x) { return reshape(transpose(x, picking.picks_axes()), picking.picks_shape()); }),
      picking.indices(), picking.axis, picking.is_inside()};
  return mapped(scatter_by(combiner_of(s, 0, targets), what), [&](Value x) {
    return transpose(reshape(x, picked(shape, picking.order)), inverse_permutation(picking.order));
  });
}

}  // namespace

Importers indexing_importers() {
  return {{"stablehlo.gather", gather_windows}, {"stablehlo.scatter", scatter_windows}};
}

}  // namespace cotan::stablehlo

// A merge sort without branches. A network sorts short runs, and each merge is cut into chunks that advance side by
// side.

#include "numerics/sorting.h"
#include "numerics/tools.h"
#include "ops/tangent.h"
#include "transform/vmap.h"

namespace cotan::ir {
namespace numerics {
namespace {

/// Up to this length, the network does everything.
constexpr int64_t kLongestNetwork = 16;
/// Not a power of two, or the places that neighbouring lanes read would share a few sets of the cache.
constexpr int64_t kFirstRun = 7;
constexpr int64_t kChunk = 16 * kFirstRun;

/// For each chunk of a merge's result, the ranges of two runs that it takes.
struct Sources {
  Value left, left_end, right, right_end;
};

/// Sorts records along their last axis. A record is a list of fields: the keys, and then whatever moves with them.
/// Fields may be longer than `n`, and what lies beyond that means nothing.
class MergeSort {
 public:
  /// `precedes` takes a pair for each key.
  MergeSort(Graph precedes, const Shape& shape)
      : precedes_(std::move(precedes)),
        rows_(sublist(shape, 0, shape.size() - 1)),
        axis_(static_cast<int>(rows_.size())),
        n_(shape.back()) {}

  Values run(Values records) const {
    if (n_ <= kLongestNetwork) return network(records, axis_, n_);
    records = first_runs(records);
    int64_t width = kFirstRun;
    for (; width < std::min(kChunk, n_); width *= 2) records = merge_whole_runs(records, width);
    if (width < n_) {
      const int64_t levels = bit_count((n_ - 1) / kChunk);
      records = repeat(levels, {}, records, [&](Value level, const Values& /*none*/, const Values& runs) {
                  return Loop::Results{merge(runs, divide_runs(runs, 1 << level), kChunk), {}};
                }).carries;
    }
    return mapped(records, [&](Value field) { return slice_axis(field, axis_, 0, n_); });
  }

 private:
  Value precedes(const Values& a, const Values& b) const {
    Graph graph = precedes_;
    const Shape& shape = a[0].shape();
    for (auto extent = shape.rbegin(); extent != shape.rend(); ++extent) {
      graph = vmap(graph, Mask(graph.inputs.size(), true), *extent);
    }
    const Values pairs = mapped(range(0, graph.inputs.size()), [&](int i) { return (i % 2 == 0 ? a : b)[i / 2]; });
    return a[0].builder->inline_graph(graph, pairs).front();
  }

  Values read(const Values& records, Value position) const {
    return mapped(records, [&](Value field) { return take_along(field, position, axis_); });
  }

  /// Odd-even transposition along `axis`: only neighbours change places, so ties never do. In the last of the runs
  /// along the axis before, only the first `last_length` records count.
  Values network(const Values& records, int axis, int64_t last_length) const {
    const int64_t length = records[0].shape()[axis];
    std::vector<Values> wires = mapped(
        range(0, length), [&](int64_t i) { return mapped(records, [&](Value field) { return at(field, axis, i); }); });
    for (int64_t round = 0; round < length; ++round) {
      for (int64_t i = 1 + round % 2; i < length; i += 2) {
        Value exchange = precedes(wires[i], wires[i - 1]);
        if (i >= last_length) exchange = exchange & less(positions(exchange, axis - 1), exchange.shape().back() - 1);
        for (std::size_t f = 0; f < records.size(); ++f) {
          const Value first = select(exchange, wires[i][f], wires[i - 1][f]);
          wires[i][f] = select(exchange, wires[i - 1][f], wires[i][f]);
          wires[i - 1][f] = first;
        }
      }
    }
    return mapped(range(0, records.size()),
                  [&](int f) { return stack(mapped(wires, [&](const Values& wire) { return wire[f]; }), axis); });
  }

  Values first_runs(const Values& records) const {
    const int64_t count = (n_ - 1) / kFirstRun + 1;
    const Shape padded = joined(rows_, Shape{count * kFirstRun});
    const Values runs = mapped(records, [&](Value field) {
      const Value zero = zeros(*field.builder, {field.dtype(), {}});
      return regrouped(pad(field, zero, Shape(axis_ + 1, 0), Shape(axis_ + 1, 1), padded), axis_, 1,
                       {count, kFirstRun});
    });
    return mapped(network(runs, axis_ + 1, n_ - (count - 1) * kFirstRun),
                  [&](Value field) { return reshape(field, padded); });
  }

  Value chunk_numbers(Builder& builder, int64_t chunk) const {
    return iota(builder, {i64, joined(rows_, Shape{(n_ - 1) / chunk + 1})}, axis_);
  }

  /// Each chunk merges its sources, one record a step.
  Values merge(const Values& records, const Sources& sources, int64_t chunk) const {
    const auto step = [&](Value /*index*/, const Values& fixed, const Values& heads) {
      const Values runs = sublist(fixed, 2);
      const Values left = read(runs, heads[0]);
      const Values right = read(runs, heads[1]);
      const Value from_right = less(heads[1], fixed[1]) & (less_equal(fixed[0], heads[0]) | precedes(right, left));
      Values taken = read(runs, select(from_right, heads[1], heads[0]));
      for (std::size_t f = 0; f < precedes_.inputs.size() / 2; ++f) taken[f] = select(from_right, right[f], left[f]);
      const Value advance = convert(from_right, i64);
      return Loop::Results{{heads[0] + 1 - advance, heads[1] + advance}, taken};
    };
    const Values fixed = joined(Values{sources.left_end, sources.right_end}, records);
    return mapped(repeat(chunk, fixed, {sources.left, sources.right}, step).ys, [&](Value steps) {
      return regrouped(move_axis(steps, 0, axis_ + 1), axis_, 2, {chunk * steps.shape().back()});
    });
  }

  Values merge_whole_runs(const Values& records, int64_t width) const {
    const int64_t chunk = std::min(2 * width, n_);
    const Value start = chunk_numbers(*records[0].builder, chunk) * chunk;
    const Value middle = minimum(start + width, n_);
    return merge(records, {start, middle, middle, minimum(start + chunk, n_)}, chunk);
  }

  /// Where the left run stands, within [low, high], once the merge has reached a position. The right run then stands
  /// at `diagonal` less that.
  Value bisect(const Values& records, Value diagonal, Value low, Value high) const {
    const auto step = [&](Value /*index*/, const Values& fixed, const Values& bounds) {
      const Values runs = sublist(fixed, 1);
      const Value probe = (bounds[0] + bounds[1]) >> 1;
      const Value is_taken = less(probe, bounds[1]) & ~precedes(read(runs, fixed[0] - probe - 1), read(runs, probe));
      return Loop::Results{{select(is_taken, probe + 1, bounds[0]), select(is_taken, bounds[1], probe)}, {}};
    };
    return repeat(bit_count(n_), prepended(diagonal, records), {low, high}, step).carries[0];
  }

  /// The sources of each chunk, when runs are a power of two `chunks` long.
  Sources divide_runs(const Values& records, Value chunks) const {
    const Value number = chunk_numbers(*chunks.builder, kChunk);
    const Value run = filled(chunks, number.shape());
    const Value start = (number & (run * -2)) * kChunk;
    const Value middle = minimum(start + run * kChunk, n_);
    const Value end = minimum(middle + run * kChunk, n_);
    const Value first = number * kChunk;
    const Value last = minimum(first + kChunk, n_);
    const Value left = bisect(records, middle + first, maximum(start, first - (end - middle)), minimum(first, middle));
    const Value left_end = select(equal(last, end), middle, take_along(left, number + 1, axis_));
    // Only a comparison that is no order makes ranges overlap. Its row is then cut as if it were in order already.
    const Value fits = less_equal(left, left_end) & less_equal(left_end - left, last - first);
    const Value all_fit = extended(reduce(Reduction::all, fits, {axis_}), number.shape());
    const Value from = select(all_fit, left, minimum(first, middle));
    const Value to = select(all_fit, left_end, minimum(last, middle));
    return {from, to, middle + first - from, middle + last - to};
  }

  Graph precedes_;
  Shape rows_;
  int axis_;
  int64_t n_;
};

/// Along the last axis.
struct Sort final : BatchedComposite {
  GraphPtr precedes;

  explicit Sort(GraphPtr precedes) : precedes(std::move(precedes)) {}
  std::string_view name() const override { return "sort"; }
  std::vector<GraphPtr> regions() const override { return {precedes}; }
  OpPtr with_regions(std::span<const GraphPtr> regions) const override { return std::make_shared<Sort>(regions[0]); }

  Types infer(std::span<const Type> operands) const override {
    require_at_least(*this, operands, 1);
    Types pairs;
    for (const Type& x : operands) {
      if (x.rank() == 0 || x.shape != operands[0].shape) {
        fail("sort: operands must have one shape, with an axis, not {}", to_string(operands));
      }
      pairs.insert(pairs.end(), 2, {x.dtype, {}});
    }
    const Types takes = types_of(*precedes, precedes->inputs);
    const Types gives = types_of(*precedes, precedes->outputs);
    if (takes != pairs || gives != Types{{boolean, {}}}) {
      fail("sort: the comparison must map ({}) to (bool[]), not ({}) to ({})", to_string(pairs), to_string(takes),
           to_string(gives));
    }
    if (has_effects()) fail("sort: the comparison cannot print");
    return joined(operands, Types{{i64, operands[0].shape}});
  }

  /// Only the operands that are compared go through the merges. The others are gathered once, at the end.
  Values expand(std::span<const Value> operands) const override {
    const int axis = operands[0].rank() - 1;
    const Value start = positions(operands[0], axis);
    const Mask read = picked(used_values(*precedes), precedes->inputs);
    const Mask is_key = mapped(range(0, operands.size()), [&](int i) { return read[2 * i] || read[2 * i + 1]; });
    if (start.type().size() == 0 || !contains(is_key, true)) return joined(operands, Values{start});

    Graph on_keys = *precedes;
    on_keys.inputs =
        filtered(on_keys.inputs, mapped(range(0, read.size()), [&](int i) -> bool { return is_key[i / 2]; }));
    const Values sorted = MergeSort(on_keys, start.shape()).run(joined(filtered(operands, is_key), Values{start}));
    auto key = sorted.begin();
    const Values results = mapped(range(0, operands.size()), [&](int i) {
      return is_key[i] ? *key++ : take_along(operands[i], sorted.back(), axis);
    });
    return joined(results, Values{sorted.back()});
  }

  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override {
    const Value order = p.results.back();
    const auto moved = [&](Tangent t) {
      return t.is_zero() ? t : Tangent(take_along(t.value(), order, order.rank() - 1));
    };
    return joined(mapped(tangents, moved), Tangents(1));
  }
};

}  // namespace
}  // namespace numerics

Values sort(std::span<const Value> operands, int axis, GraphPtr precedes) {
  const auto op = std::make_shared<numerics::Sort>(std::move(precedes));
  require_at_least(*op, types_of(operands), 1);
  const Values rows = mapped(operands, [&](Value x) {
    require_axes(*op, {axis}, x.type());
    return move_axis(x, axis, x.rank() - 1);
  });
  return mapped(rows[0].builder->add(op, rows), [&](Value x) { return move_axis(x, x.rank() - 1, axis); });
}

}  // namespace cotan::ir

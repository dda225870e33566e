// How a scan is differentiated and batched: by doing so to its body, in a new scan.
//
// A carry that starts without a tangent, a batch axis or a mask may gain one from the body. Each rule then builds the
// body again with that carry changed, until the carries leave as they entered.
#include "control/late_products.h"
#include "control/loop.h"
#include "control/regions.h"
#include "control/scan.h"
#include "ops/support.h"
#include "ops/tangent.h"
#include "transform/jvp.h"
#include "transform/split.h"
#include "transform/transpose.h"
#include "transform/vmap.h"

namespace cotan::ir {
namespace {

bool is_constant(const Scan& scan, int operand) { return operand < scan.constants; }
bool is_sliced(const Scan& scan, int operand) { return operand >= scan.constants + scan.carries; }
bool is_carry(const Scan& scan, int operand) { return !is_constant(scan, operand) && !is_sliced(scan, operand); }

/// Brings `value` into `loop` in the way that `scan` brings in that operand.
Value enter(Loop& loop, const Scan& scan, int operand, Value value) {
  if (is_constant(scan, operand)) return loop.constant(value);
  return is_sliced(scan, operand) ? loop.slice(value) : loop.carry(value);
}

/// Sets the flag of each carry operand whose result `gains` it. Returns whether any is new.
bool spread_to_carries(const Scan& scan, Mask& operands, const Mask& gains) {
  bool changed = false;
  for (int i = 0; i < scan.carries; ++i) {
    if (!gains[i] || operands[scan.constants + i]) continue;
    operands[scan.constants + i] = true;
    changed = true;
  }
  return changed;
}

/// For each result: a carry's flag as an operand, and a y's own.
Mask result_flags(const Scan& scan, const Mask& operands, const Mask& outputs) {
  return joined(sublist(operands, scan.constants, scan.constants + scan.carries), sublist(outputs, scan.carries));
}

/// Finishes `loop` with the body's (next carries..., ys...), and returns (final carries..., ys...).
Values finish(Loop& loop, const Values& outputs, std::size_t carries) {
  const Loop::Results results = loop.finish(sublist(outputs, 0, carries), sublist(outputs, carries));
  return joined(results.carries, results.ys);
}

std::size_t count_carries(const Scan& scan, const Mask& results, bool wanted) {
  return std::count(results.begin(), results.begin() + scan.carries, wanted);
}

/// Constants and xs outlive the loop anyway, so only a carry or a computed value costs a stack. But a loop around this
/// one stacks each `transient` constant that is kept, and the few elements that the steps read of it may be far less.
Split split_step(const Scan& scan, const Graph& step, const Mask& unknown, const Mask& unknown_results,
                 const Mask& transient) {
  const std::vector<int> all = range(0, unknown.size());
  Split usual = split(step, unknown, unknown_results, mapped(all, [&](int i) { return !is_carry(scan, i); }));
  const auto is_costly = [&](int i) { return is_constant(scan, i) && transient[i] && !unknown[i]; };
  if (std::ranges::none_of(all, is_costly)) return usual;

  const std::vector<int> known = filtered(all, unknown, false);
  const auto kept_bytes = [&](const Split& parts) {
    double total = 0;
    for (int r = 0; r < parts.residuals; ++r) {
      const std::optional<int> input = parts.forwarded(r);
      if (input && !is_carry(scan, known[*input]) && !transient[known[*input]]) continue;
      const int64_t copies = input && is_constant(scan, known[*input]) ? 1 : scan.length;
      total += static_cast<double>(copies) * static_cast<double>(parts.residual_type(r).bytes());
    }
    return total;
  };
  Split sparing =
      split(step, unknown, unknown_results, mapped(all, [&](int i) { return !is_carry(scan, i) && !is_costly(i); }));
  return 2 * kept_bytes(sparing) < kept_bytes(usual) ? std::move(sparing) : std::move(usual);
}

/// The loop that runs the transposed body backwards. It carries the cotangents of the carries, and the running
/// cotangent of each linear constant, so that a step which reads one element of a constant writes only one.
class BackwardLoop {
 public:
  /// `initial` has, by operand, the cotangent that each constant and carry starts from.
  BackwardLoop(const Scan& scan, Transposition& t, Builder& outer, const std::vector<Cotangent>& initial)
      : scan_(scan), t_(t), loop_(outer, scan.length, !scan.reverse) {
    std::vector<LinearInput> inputs(t.operand_count());
    std::vector<Cotangent> outputs;
    for (int i = 0; i < t.operand_count(); ++i) {
      if (!is_carry(scan, i) && !t.is_linear(i)) {
        inputs[i].known = enter(loop_, scan, i, t.known(i));
      } else if (!is_sliced(scan, i)) {
        const Value carried = loop_.carry(instantiate(initial[i].tangent, outer, t.type(i)));
        (is_carry(scan, i) ? outputs.emplace_back() : inputs[i].running) = {Tangent(carried), initial[i].masked};
        carried_.push_back(i);
      }
    }
    for (const Cotangent& y : t.cotangents().subspan(scan.carries)) {
      outputs.push_back(y.tangent.is_zero() ? y : Cotangent{Tangent(loop_.slice(y.tangent.value())), y.masked});
    }
    Graph step = *scan.body;
    const Mask linear = mapped(inputs, [](const LinearInput& input) { return !input.known; });
    if (scan.length > 1) late_ = take_thin_products(step, scan.constants, linear);
    for (const LinearInput& input : inputs) {
      if (input.known) known_.push_back(*input.known);
    }
    for (const LateProduct& product : late_) {
      LinearInput& input = inputs.emplace_back();
      if (product.is_stacked()) continue;
      input.running = {Tangent(loop_.carry(zeros(outer, step.types[step.inputs[inputs.size() - 1]])))};
      carried_.push_back(static_cast<int>(inputs.size()) - 1);
    }
    sums_ = inline_transpose(loop_.body(), step, inputs, outputs);
  }

  bool is_masked(int operand) const { return sums_[operand].masked; }

  /// Appends the loop, and gives each operand its cotangent.
  void finish() {
    std::vector<int> operands = carried_;
    for (int i = 0; i < t_.operand_count(); ++i) {
      if (is_sliced(scan_, i) && !sums_[i].tangent.is_zero()) operands.push_back(i);
    }
    const auto late = [&](int i) { return i < t_.operand_count() ? nullptr : &late_[i - t_.operand_count()]; };
    for (int i = t_.operand_count(); i < std::ssize(sums_); ++i) {
      if (late(i)->is_stacked() && !sums_[i].tangent.is_zero()) operands.push_back(i);
    }
    Values outputs = mapped(operands, [&](int i) {
      return late(i) != nullptr ? sums_[i].tangent.value()
                                : instantiate(sums_[i].tangent, loop_.body(), scan_.body->types[scan_.body->inputs[i]]);
    });
    for (const int i : operands) {
      if (late(i) != nullptr) outputs = joined(outputs, loop_.body().inline_graph(late(i)->factors, known_));
    }
    const Values results = ir::finish(loop_, outputs, carried_.size());
    auto factor = results.begin() + std::ssize(operands);
    for (std::size_t k = 0; const int i : operands) {
      const Cotangent sum{Tangent(results[k++]), is_masked(i)};
      if (late(i) == nullptr) {
        give(i, sum);
      } else {
        give(late(i)->constant, late(i)->transposed(late(i)->is_stacked() ? Values{*factor++} : Values(), sum));
      }
    }
  }

 private:
  void give(int operand, const Cotangent& cotangent) {
    if (cotangent.tangent.is_zero()) return;
    t_.masked = cotangent.masked;
    t_.add(operand, cotangent.tangent.value());
  }

  const Scan& scan_;
  Transposition& t_;
  Loop loop_;
  std::vector<int> carried_;
  Values known_;
  std::vector<LateProduct> late_;
  std::vector<Cotangent> sums_;  ///< By operand, then by late product.
};

}  // namespace

Tangents Scan::jvp(Primals& p, std::span<const Tangent> tangents) const {
  Mask moving = moving_mask(tangents);
  for (;;) {
    Loop loop(*p[0].builder, length, reverse);
    Duals inputs = mapped(range(0, moving.size()), [&](int i) { return Dual{enter(loop, *this, i, p[i])}; });
    for (const int i : filtered(range(0, moving.size()), moving)) {
      inputs[i].tangent = Tangent(enter(loop, *this, i, instantiate(tangents[i], p[i])));
    }
    const Duals outputs = inline_jvp(loop.body(), *body, inputs);
    const Mask moved = mapped(outputs, [](const Dual& output) { return !output.tangent.is_zero(); });
    if (spread_to_carries(*this, moving, moved)) continue;

    // Tangents follow the primals, among the carries and among the ys.
    const Mask has_tangent = result_flags(*this, moving, moved);
    const Values primal = mapped(outputs, [](const Dual& y) { return y.primal; });
    const Values tangent =
        mapped(filtered(outputs, has_tangent), [](const Dual& y) { return instantiate(y.tangent, y.primal); });
    const std::size_t carried = count_carries(*this, has_tangent, true);
    const std::size_t ys = primal.size() - carries;
    const Loop::Results results = loop.finish(joined(sublist(primal, 0, carries), sublist(tangent, 0, carried)),
                                              joined(sublist(primal, carries), sublist(tangent, carried)));
    p.results = joined(sublist(results.carries, 0, carries), sublist(results.ys, 0, ys));
    const Values found = joined(sublist(results.carries, carries), sublist(results.ys, ys));
    auto next = found.begin();
    return mapped(has_tangent, [&](bool has) { return has ? Tangent(*next++) : Tangent(); });
  }
}

std::optional<Stages> Scan::separate(std::span<const Staged> operands, const Mask& transient) const {
  const std::vector<int> all = range(0, operands.size());
  const Mask carried = mapped(all, [&](int i) { return is_carry(*this, i); });
  Mask unknown = unknown_mask(operands);
  Graph separated;
  Mask dependent;
  do {
    separated = separate_loops(*body, unknown, either(carried, transient));
    dependent = dependent_outputs(separated, unknown);
  } while (spread_to_carries(*this, unknown, dependent));

  const Mask unknown_results = result_flags(*this, unknown, dependent);
  const Split parts = split_step(*this, separated, unknown, unknown_results, transient);

  const auto run = [&](const Graph& part, bool side, const Values& residuals) {
    Loop loop(*operands[0].value.builder, length, reverse);
    Values inputs = mapped(residuals, [&](Value stack) { return loop.slice(stack); });
    for (const int i : filtered(all, unknown, side)) inputs.push_back(enter(loop, *this, i, operands[i].value));
    return finish(loop, loop.body().inline_graph(part, inputs), count_carries(*this, unknown_results, side));
  };
  const Values first = run(parts.known, false, {});
  const Values second = run(parts.unknown, true, sublist(first, first.size() - parts.residuals));
  auto next_known = first.begin();
  auto next_unknown = second.begin();
  return mapped(unknown_results, [&](bool late) { return Staged{late ? *next_unknown++ : *next_known++, late}; });
}

void Scan::transpose(Transposition& t) const {
  Builder& outer = builder_of(t);
  std::vector<Cotangent> initial =
      joined(mapped(range(0, constants), [&](int i) { return t.take(i); }), t.cotangents().first(carries));
  for (;;) {
    BackwardLoop loop(*this, t, outer, initial);
    bool settled = true;
    for (int i = constants; i < constants + carries; ++i) {
      if (!loop.is_masked(i) || initial[i].masked) continue;
      initial[i].masked = true;
      settled = false;
    }
    if (settled) return loop.finish();
  }
}

Batches Scan::batch(std::span<const Batch> operands, int64_t size) const {
  Mask batched = batched_mask(operands);
  for (;;) {
    Loop loop(*operands[0].value.builder, length, reverse);
    const Batches inputs = mapped(range(0, operands.size()), [&](int i) {
      if (!batched[i]) return Batch{enter(loop, *this, i, operands[i].value)};
      const Value lanes = with_batch_axis(operands[i], size);
      return Batch{enter(loop, *this, i, is_sliced(*this, i) ? move_axis(lanes, 0, 1) : lanes), true};
    });
    const Batches outputs = inline_vmap(loop.body(), *body, inputs, size);
    const Mask gained = batched_mask(outputs);
    if (spread_to_carries(*this, batched, gained)) continue;

    const Mask has_lanes = result_flags(*this, batched, gained);
    const std::vector<int> all = range(0, outputs.size());
    const auto output = [&](int i) { return has_lanes[i] ? with_batch_axis(outputs[i], size) : outputs[i].value; };
    const Values results = finish(loop, mapped(all, output), carries);
    return mapped(all, [&](int i) {
      return Batch{has_lanes[i] && i >= carries ? move_axis(results[i], 1, 0) : results[i], has_lanes[i]};
    });
  }
}

}  // namespace cotan::ir

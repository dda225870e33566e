// The linear part of a while loop, and all that transforms make of it.
#pragma once

#include "control/while.h"
#include "graph/walk.h"

namespace cotan::ir {

/// Goes over the same steps several times: forwards in pass 0, backwards in pass 1, forwards in pass 2, and so on.
/// Each carry belongs to one pass. At each step, a pass may read the carries with which earlier passes entered it.
///
/// So a gradient is two passes, the loop and its transpose, and a gradient of that is four. How the carries of one pass
/// are kept for the next is left to `evaluate` and `expand`, and no transform ever sees it.
///
/// Operands: (constants..., initial carries...), where the first constant is the number of steps, an i64 scalar.
/// Results: the final carries. The body maps the operands to the next carries; its effects belong to the last pass.
struct Sweeps final : InterpretedComposite {
  static constexpr int64_t kWindowBytes = int64_t{16} << 20;

  GraphPtr body;
  int constants;
  std::vector<int> passes;  ///< By carry. No number is skipped.
  Origins origins;

  /// Renumbers `passes` to close any gaps.
  Sweeps(GraphPtr body, int constants, const std::vector<int>& passes, Origins origins = {});
  std::string_view name() const override { return "sweeps"; }
  Formula formula() const override { return Formula::scan; }
  std::string attributes() const override;
  Types infer(std::span<const Type> operands) const override;
  /// Keeps the carries on a growing tape.
  Tensors evaluate(std::span<const Tensor> operands) const override;
  Values expand(std::span<const Value> operands) const override { return expand_within(kWindowBytes, operands); }
  Tangents jvp(Primals& p, std::span<const Tangent> tangents) const override;
  void transpose(Transposition& t) const override;
  Batches batch(std::span<const Batch> operands, int64_t size) const override;
  std::vector<GraphPtr> regions() const override { return {body}; }
  OpPtr with_regions(std::span<const GraphPtr> regions) const override;
  std::optional<Stages> separate(std::span<const Staged> operands, const Mask& transient) const override;
  std::optional<Pruned> prune(const Mask& used) const override;

  /// While loops in static memory: a window of at most `window_bytes`, or one step, and a stack of checkpoints.
  Values expand_within(int64_t window_bytes, std::span<const Value> operands) const;

  /// One pass, with carries named by their positions.
  struct Pass {
    std::vector<int> reads;  ///< The carries of earlier passes that it needs.
    std::vector<int> own;
    GraphPtr step;  ///< (constants..., reads..., own...) -> (own...)
  };
  std::vector<Pass> split_passes() const;
};

/// Runs the `passes` over `count` steps, on tensors or on whatever stands for them, and returns the final carries.
/// `step(number, inputs)` runs one step of that pass.
template <class Item, class Step>
std::vector<Item> run_passes(const std::vector<Sweeps::Pass>& passes, int64_t count, const std::vector<Item>& constants,
                             std::vector<Item> carries, const Step& step) {
  // By carry, then step. Empty for a carry that no other pass reads.
  std::vector<std::vector<Item>> tapes(carries.size());
  for (const Sweeps::Pass& pass : passes) {
    for (const int carry : pass.reads) tapes[carry].resize(count);
  }
  for (std::size_t number = 0; number < passes.size(); ++number) {
    const Sweeps::Pass& pass = passes[number];
    for (int64_t done = 0; done < count; ++done) {
      const int64_t at = number % 2 == 0 ? done : count - 1 - done;
      std::vector<Item> inputs = constants;
      for (const int carry : pass.reads) inputs.push_back(tapes[carry][at]);
      for (const int carry : pass.own) {
        if (!tapes[carry].empty()) tapes[carry][at] = carries[carry];
        inputs.push_back(std::move(carries[carry]));
      }
      assign(carries, pass.own, step(number, std::move(inputs)));
    }
  }
  return carries;
}

/// Appends `count` steps of a loop's body on (constants..., carries...), and returns the final carries. Each
/// carry's position is its origin.
Values repeat(Value count, const Graph& body, int constants, std::span<const Value> operands);

}  // namespace cotan::ir

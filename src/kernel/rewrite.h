// Walking and rewriting expressions.
#pragma once

#include <functional>
#include <span>
#include <unordered_map>

#include "kernel/expr.h"

namespace cotan::kernel {

/// Every node under `roots`, once each, operands first.
Exprs nodes_of(std::span<const Expr> roots);
inline Exprs nodes_of(Expr root) { return nodes_of({&root, 1}); }
Exprs loads_of(std::span<const Expr> roots);

/// Roughly the machine instructions that evaluating `roots` takes.
struct Cost {
  int64_t loads = 0;
  int64_t operations = 0;
  int64_t nodes = 0;  ///< Index arithmetic and constants too.

  int64_t total() const { return loads + operations; }
};
Cost cost_of(std::span<const Expr> roots);
inline Cost cost_of(Expr root) { return cost_of({&root, 1}); }

/// Rebuilds expressions from the leaves up, with some nodes replaced. It remembers its work between calls.
class Rewriter {
 public:
  Rewriter() = default;
  /// `on_load` gets each load, its index already rewritten, and gives what stands in its place.
  explicit Rewriter(std::function<Expr(Expr)> on_load) : on_load_(std::move(on_load)) {}
  Rewriter(std::span<const Expr> from, std::span<const Expr> to);

  void replace(Expr from, Expr to) { done_[from] = to; }
  Expr operator()(Expr e);

 private:
  std::function<Expr(Expr)> on_load_;
  std::unordered_map<Expr, Expr> done_;
};

/// `e` with every one of `from` replaced at once.
inline Expr substitute(Expr e, const Exprs& from, const Exprs& to) { return Rewriter(from, to)(e); }

/// The offset of `index` under `strides`. The quotients and remainders that a reshape left recombine where they can.
Expr flat_offset(Module& module, std::span<const Expr> index, const Strides& strides);

}  // namespace cotan::kernel

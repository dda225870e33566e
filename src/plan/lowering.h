// The state of lowering one graph. Each value is an expression of its own index; storing it makes that a load.
#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "graph/graph.h"
#include "graph/op.h"
#include "plan/tree.h"

namespace cotan::ir {
struct Broadcast;
struct Concatenate;
struct Cond;
struct Contract;
struct Pad;
struct Reduce;
struct Scan;
struct While;
}  // namespace cotan::ir

namespace cotan::plan {

struct OfferedProduct;

/// The variables in which values are written: one for each position and extent, so that values of one shape combine
/// with no renaming.
class Indices {
 public:
  explicit Indices(Module& module) : module_(module) {}

  /// An axis of extent 1 has the constant 0.
  Exprs of(const Shape& shape);
  /// The element of `value`, which has `shape`, at `index`.
  Expr read(Expr value, const Shape& shape, const Exprs& index) { return substitute(value, of(shape), index); }

 private:
  Module& module_;
  std::map<std::pair<std::size_t, int64_t>, Expr> variables_;
};

/// The expression for an elementwise op, composites expanded.
Expr lower_elementwise(Module& module, const ir::Op& op, DType result, Exprs operands);

/// Whether every division in `value` vanishes in row-major memory. If so, the layouts are fixed to make that true.
bool recombine_in_memory(Module& module, Expr value);

class Lowering {
 public:
  Lowering(const Planner& planner, Indices& indices, const ir::Graph& graph);

  /// Appends the statements that leave each output in its place, which is a load at the output's own index.
  void run(const Exprs& inputs, const Exprs& output_places);

  /// The same for the whole program. An output and its donor are one buffer, which changes as a loop's carry does.
  Unit run_program(Exprs inputs, const Exprs& outputs, std::span<const int> donors);

  Tree tree;

 private:
  using Id = ir::ValueId;
  using Node = ir::Node;

  // lower.cpp
  void assign_places(const Exprs& output_places);
  /// `is_used_later` marks the values that a later node or an output needs.
  void pass_place_to_operands(const Node& node, const std::vector<bool>& is_used_later);
  void lower_node(const Node& node);
  Expr compute(const Node& node);
  void define(Id id, Expr value);
  const Shape& shape(Id id) const { return graph_.types[id].shape; }
  Exprs index_of(Id id) { return indices_.of(shape(id)); }
  Expr read(Id id, const Exprs& index) { return indices_.read(values_[id], shape(id), index); }
  Expr new_place(const Type& type);
  /// The place chosen for `id`, or a new one.
  Expr place_for(Id id);
  void emit(Form form, const Shape& shape, Expr summed, Write write);
  void copy(Id id, Expr place);
  void store(Id id);
  /// Stores `id` unless reading it costs no more than a load. Call it before reading a value many times over.
  void store_unless_free(Id id);
  bool is_free(Id id);

  // lower_views.cpp
  Expr lower_view(const Node& node);
  Expr lower_broadcast(const Node& node, const ir::Broadcast& op);
  Expr lower_reshape(const Node& node);
  Expr lower_pad(const Node& node, const ir::Pad& op);
  Expr lower_concatenate(const Node& node, const ir::Concatenate& op);
  /// The part of the place of a view's result that each operand fills, or null where that is not affine.
  Exprs operand_places(const Node& node);

  // lower_indexing.cpp
  Expr lower_indexing(const Node& node);
  Exprs gathered_index(const Node& node, Id gathered, int axis, std::size_t first_index);
  Exprs window_index(const Node& node, Id window, std::size_t first_start);
  Expr begin_update(const Node& node);

  // lower_sums.cpp
  Expr lower_reduce(const Node& node, const ir::Reduce& op);
  Expr reduce(ir::Reduction kind, Id result, Expr element, Expr summed);
  Expr lower_contract(const Node& node, const ir::Contract& op);
  void contract_by_chunks(const Shape& result, Expr summed, const Write& write);

  // lower_offered.cpp
  void lower_offered(const Node& node, const OfferedProduct& op);

  // lower_control.cpp
  void lower_cond(const Node& node, const ir::Cond& op);
  void lower_print(const Node& node);
  void lower_barrier(const Node& node);

  // lower_loops.cpp
  void lower_scan(const Node& node, const ir::Scan& op);
  void lower_while(const Node& node, const ir::While& op);
  Exprs begin_loop(const Node& node, int constants, int carries);
  /// Lowers `body`, whose carries go round and whose other outputs go to `y_places`.
  Unit finish_loop(Lowering& body, const Exprs& arguments, int constants, const Exprs& y_places);
  Expr carry_place(Id result);
  std::pair<const ir::Reduce*, int64_t> long_sum_behind(Id output) const;

  const Planner& planner_;
  Module& module_;
  Indices& indices_;
  const ir::Graph& graph_;
  Exprs values_;
  Exprs places_;             ///< Where each value must be left, or null.
  std::vector<int> uses_;    ///< Those still to come, once lowering has begun.
  std::vector<Id> defined_;  ///< The values since the last update in place.
  /// For each buffer, the earlier values that read it, with the expression by which they did.
  std::unordered_map<BufferId, std::map<Id, Expr>> readers_;
  /// Views whose operand is left in the view's own place, so that nothing remains to do.
  std::vector<bool> filled_;
  std::vector<bool> is_uninitialized_;
  /// Reductions that stop at their block results, and the place of those, with the block as one more, last, index.
  std::unordered_map<Id, Expr> block_places_;
};

}  // namespace cotan::plan

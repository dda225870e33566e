// What every operation says about itself.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/tensor.h"
#include "graph/builder.h"
#include "graph/rules.h"

namespace cotan::ir {

using Types = std::vector<Type>;
using Tensors = std::vector<Tensor>;

/// The rows of the table that says what each backend serves.
enum class Formula : std::uint8_t {
  contraction,
  map,
  reduction,
  convolution,
  pooling,
  batch_norm_training,
  batch_norm_inference,
  scan,
};

class Op : public std::enable_shared_from_this<Op> {
 public:
  virtual ~Op() = default;
  virtual std::string_view name() const = 0;
  virtual Formula formula() const { return Formula::map; }
  /// The attributes as the printer shows them.
  virtual std::string attributes() const { return {}; }
  /// Whether both ops give the same results on the same operands. By default: one class, name, attributes and regions.
  virtual bool equals(const Op& other) const;
  virtual std::vector<GraphPtr> regions() const { return {}; }
  /// For ops with regions: this op with others in their place, which take and give the same types.
  virtual OpPtr with_regions(std::span<const GraphPtr> /*regions*/) const { return shared_from_this(); }
  /// Whether running it can be seen, as printing can. Such a node is never dead, shared, hoisted or repeated, and
  /// keeps its order among its like. By default: whether a region has effects.
  virtual bool has_effects() const;
  /// The type rule. Throws Error, naming the op and the actual types.
  virtual Types infer(std::span<const Type> operands) const = 0;

  /// The tangent of each result, linear in `tangents`. Called only if a tangent is not zero and a result is a float.
  /// A rule that finds the results along with their tangents replaces `p.results`, as that of an op with effects
  /// must: the results it is given come from a copy without them.
  virtual Tangents jvp(Primals& p, std::span<const Tangent> tangents) const = 0;
  /// Passes the results' cotangents to the linear operands. An op that no jvp rule applies to a tangent calls
  /// `not_linear`.
  virtual void transpose(Transposition& t) const = 0;
  /// The op applied to each of `size` lanes. Called only if an operand is batched.
  virtual Batches batch(std::span<const Batch> operands, int64_t size) const = 0;

  /// For ops with regions: the same results from nodes that keep the known work apart from the unknown.
  /// Nothing if every result depends on every operand. The `transient` operands differ from one step of a loop around
  /// it to the next, so that loop would have to stack them.
  virtual std::optional<Stages> separate(std::span<const Staged> /*operands*/, const Mask& /*transient*/) const {
    return std::nullopt;
  }
  /// For ops with regions: an op that does only the work that the `used` results need, if that is less.
  virtual std::optional<Pruned> prune(const Mask& /*used*/) const { return std::nullopt; }

  /// Appends this op, which has one result, to the graph of its operands.
  Value apply(std::span<const Value> operands) const;

  template <class T>
  const T* as() const {
    return dynamic_cast<const T*>(this);
  }

 protected:
  [[noreturn]] void not_linear() const;
};

/// An op with a reference evaluation and a lowering.
class Primitive : public Op {
 public:
  /// The operands may have any strides, and a result may be a view of one of them.
  virtual Tensors evaluate(std::span<const Tensor> operands) const = 0;
  /// For an op that changes a few elements of its first operand: does so in place, and returns true.
  /// That operand is row-major and shares its memory with nothing.
  virtual bool update(std::span<const Tensor> /*operands*/) const { return false; }
};

/// An op defined in terms of others. Its jvp and batch rules are optional: where they return nothing, the transforms
/// go through the definition.
class Composite : public Op {
 public:
  virtual Values expand(std::span<const Value> operands) const = 0;
  /// True if there is one result, each element of which depends on the operands' elements at the same index alone.
  /// Expanding on rank-0 operands then gives elementwise ops and rank-0 constants only.
  virtual bool is_elementwise() const { return false; }

  Tangents jvp(Primals& /*p*/, std::span<const Tangent> /*tangents*/) const override { return {}; }
  void transpose(Transposition& /*t*/) const override { not_linear(); }
  Batches batch(std::span<const Batch> /*operands*/, int64_t /*size*/) const override { return {}; }

  /// The expansion as a graph of its own.
  Graph definition(std::span<const Type> operands) const;
};

/// A composite that the interpreter runs directly, because its definition is mostly bookkeeping. Both give the same
/// bits.
class InterpretedComposite : public Composite {
 public:
  virtual Tensors evaluate(std::span<const Tensor> operands) const = 0;
};

bool has_effects(const Graph& graph);
/// The same values and no effects, for work that is done a second time.
Graph without_effects(Graph graph);
OpPtr without_effects(const OpPtr& op);

}  // namespace cotan::ir

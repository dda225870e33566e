#include "plan/offered_product.h"

#include "base/half.h"
#include "graph/walk.h"
#include "ops/complex.h"

namespace cotan::plan {
namespace {

using ir::Value;
using ir::Values;

Product product_of(const ir::Contract& op, Value a, Value b) {
  const auto free_elements = [](Value x, const Axes& batch, const Axes& summed) {
    Shape extents = x.shape();
    for (const int axis : joined(batch, summed)) extents[axis] = 1;
    return element_count(extents);
  };
  return {a.dtype(),
          picked(a.shape(), op.lhs_batch),
          free_elements(a, op.lhs_batch, op.lhs_summed),
          free_elements(b, op.rhs_batch, op.rhs_summed),
          element_count(picked(a.shape(), op.lhs_summed)),
          is_complex(a.dtype()) ? a.dtype() : op.result};
}

Values pieces_of(Value x) { return is_complex(x.dtype()) ? Values{ir::real_part(x), ir::imag_part(x)} : Values{x}; }

}  // namespace

ir::Tangents OfferedProduct::jvp(ir::Primals& /*p*/, std::span<const ir::Tangent> /*tangents*/) const {
  bug("an offered product is differentiated");
}

ir::Batches OfferedProduct::batch(std::span<const ir::Batch> /*operands*/, int64_t /*size*/) const {
  bug("an offered product is batched");
}

ir::Graph Offers::apply_to(const ir::Graph& graph) {
  next_ = 0;
  are_settled_ = true;
  for (Offer& offer : offers_) offer.is_lowered = false;
  return rewrite(graph);
}

void Offers::decline(const OfferedProduct& op, std::string objection) {
  offers_[op.number].verdict.objection = std::move(objection);
  are_settled_ = false;
}

std::vector<Verdict> Offers::verdicts() const {
  std::vector<Verdict> all;
  for (const Offer& offer : offers_) {
    // One that was taken but never lowered has merged with an equal one.
    if (offer.is_lowered || !offer.verdict.objection.empty()) all.push_back(offer.verdict);
  }
  return all;
}

ir::Graph Offers::rewrite(const ir::Graph& graph) {
  ir::Builder builder;
  return builder.finish(rewrite(builder, graph, builder.inputs(ir::types_of(graph, graph.inputs))));
}

Values Offers::rewrite(ir::Builder& builder, const ir::Graph& graph, const Values& inputs) {
  return ir::walk(graph, inputs, [&](const ir::Node& node, const Values& operands) {
    if (ir::contraction_in(*node.op) != nullptr) return offer(node.op, operands);
    const std::vector<ir::GraphPtr> regions = node.op->regions();
    if (regions.empty()) return builder.add(node.op, operands);
    // A composite may hold a region that never runs, such as a custom derivative.
    if (const auto* composite = node.op->as<ir::Composite>()) {
      return rewrite(builder, composite->definition(ir::types_of(operands)), operands);
    }
    const auto rewritten = [&](const ir::GraphPtr& region) { return ir::to_region(rewrite(*region)); };
    return builder.add(node.op->with_regions(mapped(regions, rewritten)), operands);
  });
}

Values Offers::offer(const ir::OpPtr& op, const Values& operands) {
  const ir::Contract& axes = *ir::contraction_in(*op);
  const Value a = operands[0];
  const Value b = operands[1];
  const Product product = product_of(axes, a, b);
  const std::size_t number = next_++;
  if (number == offers_.size()) {
    Verdict verdict{std::string(library.name()), a.dtype(), to_string(a.type()) + " x " + to_string(b.type())};
    const DType part = part_type(a.dtype());
    const bool is_mixed = a.dtype() != b.dtype() || axes.accumulator != computed_type(part) ||
                          (axes.result != part && axes.result != axes.accumulator);
    verdict.objection = is_mixed ? "it mixes types" : library.objection(product);
    offers_.push_back({std::move(verdict)});
  }
  if (!offers_[number].verdict.objection.empty()) return a.builder->add(op, operands);
  const Shape shape = op->infer(ir::types_of(operands))[0].shape;
  const Values result = a.builder->add(std::make_shared<OfferedProduct>(axes, shape, product, number),
                                       joined(pieces_of(a), pieces_of(b)));
  return {result.size() == 1 ? result[0] : ir::make_complex({result[0], result[1]})};
}

}  // namespace cotan::plan

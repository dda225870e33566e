// Offering a graph's products to a library. Its sizes settle most offers, and lowering, which knows where the matrices
// lie, settles the rest.
#pragma once

#include "ops/contract.h"
#include "plan/offer.h"

namespace cotan::plan {

/// A contraction that the library is to serve. It takes and gives a complex value as its two parts, so that the
/// splitting of complex values passes it by.
struct OfferedProduct final : ir::Op {
  ir::Contract axes;
  Shape shape;  ///< Of the result.
  Product product;
  std::size_t number;  ///< Among the offers.

  OfferedProduct(ir::Contract axes, Shape shape, Product product, std::size_t number)
      : axes(std::move(axes)), shape(std::move(shape)), product(std::move(product)), number(number) {}
  std::string_view name() const override { return "offered_product"; }
  std::string attributes() const override { return axes.attributes(); }
  ir::Types infer(std::span<const Type> operands) const override {
    return ir::Types(operands.size() / 2, {axes.result, shape});
  }
  // It is made after every transform.
  ir::Tangents jvp(ir::Primals& p, std::span<const ir::Tangent> tangents) const override;
  void transpose(ir::Transposition& /*t*/) const override { not_linear(); }
  ir::Batches batch(std::span<const ir::Batch> operands, int64_t size) const override;
};

class Offers {
 public:
  explicit Offers(const Library& library) : library(library) {}

  /// The graph with an OfferedProduct for each product that has not been declined. It must be the same graph each time.
  ir::Graph apply_to(const ir::Graph& graph);
  void confirm(const OfferedProduct& op) { offers_[op.number].is_lowered = true; }
  /// The plan in progress is then void, and another must start from `apply_to`.
  void decline(const OfferedProduct& op, std::string objection);
  bool are_settled() const { return are_settled_; }
  std::vector<Verdict> verdicts() const;

  const Library& library;

 private:
  struct Offer {
    Verdict verdict;
    bool is_lowered = false;
  };

  ir::Graph rewrite(const ir::Graph& graph);
  ir::Values rewrite(ir::Builder& builder, const ir::Graph& graph, const ir::Values& inputs);
  ir::Values offer(const ir::OpPtr& op, const ir::Values& operands);

  std::vector<Offer> offers_;
  std::size_t next_ = 0;
  bool are_settled_ = true;
};

}  // namespace cotan::plan

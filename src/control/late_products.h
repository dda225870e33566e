// A loop's weight gradient as one contraction after the loop, and its bias's as one sum.
#pragma once

#include "transform/transpose.h"

namespace cotan::ir {

/// A use, in a linear step, of a linear constant: its product with something known, or its broadcast.
struct LateProduct {
  int constant;    ///< Its position among the step's inputs.
  Graph factors;   ///< From the step's known inputs to the other operands.
  Graph function;  ///< Of (those factors..., the constant).

  /// A product's cotangents are stacked. A broadcast's are added up as they come.
  bool is_stacked() const { return !factors.outputs.empty(); }
  /// The constant's cotangent, from the stacked factors and the result's. The step is the first summed axis.
  Cotangent transposed(const Values& stacks, Cotangent result) const;
};

/// Takes out of `step` each thin product, one whose factors are cheaper to keep than its gradient is to add up at each
/// step. Beside one, it takes each broadcast that is no larger, whose sum would tie the rows together. Their results
/// become its last inputs.
std::vector<LateProduct> take_thin_products(Graph& step, int constants, const Mask& linear);

}  // namespace cotan::ir

// The state of exporting one graph. Each function gives nothing for an op that is not of its kind.
#pragma once

#include "graph/op.h"
#include "ops/ops.h"
#include "stablehlo/text.h"

namespace cotan::ir {
struct Cond;
struct Contract;
struct Convolution;
struct Elementwise;
struct Fft;
struct Pool;
struct Print;
struct Scan;
struct Scatter;
struct Slice;
struct While;
}  // namespace cotan::ir

namespace cotan::stablehlo {

struct Twin;

class Exporter {
 public:
  ModuleWriter out;

  // export.cpp
  Names run(const ir::Graph& graph, const Names& arguments);

 private:
  using Written = std::optional<Names>;

  // export.cpp
  Names write(const ir::Op& op, const Names& x, const ir::Types& results);
  /// Writes the graph that `build` makes of the operands.
  Names through(const Names& x, const std::function<ir::Values(ir::Builder&, const ir::Values&)>& build);
  Name scalar(DType dtype, int64_t value);
  Names composite(const std::string& name, const Names& x, const ir::Types& results, const ModuleWriter::Body& body,
                  const std::string& attributes = {});
  Written write_elementwise(const ir::Op& op, const Names& x, const Type& result);
  Name write_primitive(const ir::Elementwise& op, const Names& x, const Type& result);
  Name write_twin(const Twin& twin, const Names& x, const Type& result);

  // export_arrays.cpp
  Written write_shape(const ir::Op& op, const Names& x, const Type& result);
  Name write_slice(const ir::Slice& op, const Name& x);
  Written write_indexing(const ir::Op& op, const Names& x, const Type& result);
  Name write_scatter(const ir::Scatter& op, const Names& x);
  /// i64 indices, stacked along a new last axis, and clamped to the extents of `x` from `axis` on.
  Name stacked_indices(const Names& indices, const Type& x, int axis);
  Names starts_of(const Names& given);

  // export_sums.cpp
  Written write_sum(const ir::Op& op, const Names& x, const ir::Types& results);
  ModuleWriter::Block combining(std::optional<ir::Reduction> kind, DType dtype);
  Name initial_for(ir::Reduction kind, DType dtype);
  Name write_contraction(const ir::Contract& op, const Names& x, const Type& result);
  Name write_convolution(const ir::Convolution& op, const Names& x, const Type& result);
  Name write_pool(const ir::Pool& op, const Name& x, const Type& result);
  Name write_fft(const ir::Fft& op, const Name& z);

  // export_control.cpp
  Written write_control(const ir::Op& op, const Names& x, const ir::Types& results);
  Names write_scan(const ir::Scan& op, const Names& x, const ir::Types& results);
  Names write_while(const ir::While& op, const Names& x, const ir::Types& results);
  Names write_cond(const ir::Cond& op, const Names& x, const ir::Types& results);
  Names write_print(const ir::Print& op, const Names& x);
};

}  // namespace cotan::stablehlo

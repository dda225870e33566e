// No formula bounds a program with branches and loops, so its sensitivity is measured: the interpreter runs it with
// noise after each op that rounds.
#include "backend/envelope.h"

#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

#include "graph/walk.h"
#include "interpret/interpret.h"
#include "ops/complex.h"
#include "ops/contract.h"
#include "ops/elementwise.h"
#include "ops/reduce.h"
#include "ops/scatter.h"

namespace cotan::backend {
namespace {

using namespace ir;  // NOLINT(google-build-using-namespace): this is a pass from graph to graph.

constexpr int kSamples = 8;
constexpr double kMargin = 2;
/// The noise is from 1 to so many times its scale. Few sizes would let two noises cancel too often.
constexpr double kSumSpread = 2;
constexpr double kRoundingSpread = 8;

double epsilon_of(DType dtype) {
  return dtype == f64 ? 0x1p-52 : dtype == f32 ? 0x1p-23 : dtype == f16 ? 0x1p-10 : 0x1p-7;
}
double smallest_normal(DType dtype) { return dtype == f64 ? 0x1p-1022 : 0x1p-126; }

struct Source {
  std::mt19937_64 random{1};  // NOLINT(bugprone-random-generator-seed): a check must repeat.
  int64_t draws = 0;
  /// Noise can keep a loop from converging, so it stops after this many draws, and long after that the run does.
  int64_t patience = 0;
  int64_t limit = INT64_MAX;
};
struct Abandoned : std::exception {};

/// (x, an f64 scale) gives x, moved.
struct Noise final : Primitive {
  Source& source;
  double spread;

  Noise(Source& source, double spread) : source(source), spread(spread) {}
  std::string_view name() const override { return "noise"; }
  Types infer(std::span<const Type> operands) const override { return {operands[0]}; }
  Tangents jvp(Primals& /*p*/, std::span<const Tangent> tangents) const override { return {tangents[0]}; }
  void transpose(Transposition& /*t*/) const override { not_linear(); }
  Batches batch(std::span<const Batch> /*operands*/, int64_t /*size*/) const override { bug("noise is batched"); }

  Tensors evaluate(std::span<const Tensor> operands) const override {
    if (++source.draws > source.limit) throw Abandoned();
    if (source.draws > source.patience) return {operands[0]};
    const DType dtype = operands[0].type.dtype;
    const Tensor moved = Elementwise(Opcode::convert, f64).evaluate(operands.first(1))[0].copy();
    const Tensor scale = operands[1].row_major();
    for (int64_t i = 0, end = moved.type.size(); i < end; ++i) {
      const uint64_t bits = source.random();
      const double size = (1 + (spread - 1) * static_cast<double>(bits >> 11) * 0x1p-53) * scale.elements<double>()[i];
      double& x = moved.elements<double>()[i];
      if (std::isfinite(x) && size > 0) x += bits % 2 == 0 ? size : -size;
    }
    return Elementwise(Opcode::convert, dtype).evaluate(std::array{moved});
  }
};

Value magnitude(Value x) { return abs(convert(x, f64)); }

bool rounds(const Op& op) {
  constexpr std::array kRounding{Opcode::add, Opcode::subtract, Opcode::multiply, Opcode::divide,
                                 Opcode::fma, Opcode::sqrt,     Opcode::convert};
  if (const auto* primitive = op.as<Elementwise>()) return contains(kRounding, primitive->opcode);
  if (const auto* reduction = op.as<Reduce>()) return reduction->kind <= Reduction::product;
  if (op.as<Composite>() != nullptr) return op.name() != "stop_gradient";
  return op.as<Contract>() != nullptr || op.as<Scatter>() != nullptr;
}

class Shaker {
 public:
  explicit Shaker(Source& source) : source_(source) {}

  Graph shake(const Graph& graph) {
    Builder builder;
    return builder.finish(run(builder, graph, builder.inputs(ir::types_of(graph, graph.inputs))));
  }

 private:
  Values run(Builder& builder, const Graph& graph, const Values& inputs) {
    return walk(graph, inputs, [&](const Node& node, const Values& x) { return add(builder, node.op, x); });
  }

  Values add(Builder& builder, const OpPtr& op, const Values& x) {
    if (const auto* composite = op->as<Composite>(); composite != nullptr && !composite->is_elementwise()) {
      return run(builder, composite->definition(types_of(x)), x);
    }
    if (const auto regions = op->regions(); !regions.empty()) {
      return builder.add(op->with_regions(mapped(regions, [&](const GraphPtr& r) { return to_region(shake(*r)); })), x);
    }
    Values results = builder.add(op, x);
    if (!rounds(*op) || !is_inexact(results[0].dtype())) return results;
    if (!is_complex(results[0].dtype())) return {shaken(*op, x, results[0])};
    return {make_complex({shaken(*op, mapped(x, real_part), real_part(results[0])),
                          shaken(*op, mapped(x, imag_part), imag_part(results[0]))})};
  }

  Value shaken(const Op& op, const Values& x, Value result) {
    Value scale = magnitude(result) * epsilon_of(result.dtype());
    if (const auto* product = op.as<Contract>()) {
      const auto total = [&](Value a, Value b) {
        return contract(a, b, product->lhs_batch, product->rhs_batch, product->lhs_summed, product->rhs_summed);
      };
      // Dot instructions read a subnormal bf16 as 0, which the larger factor makes up for.
      const double flushed = x[0].dtype() == bf16 ? smallest_normal(bf16) / epsilon_of(f32) : 0;
      result = reordered(result, total(magnitude(x[0]) + flushed, magnitude(x[1]) + flushed),
                         picked(x[0].shape(), product->lhs_summed), product->accumulator);
    } else if (const auto* sum = op.as<Reduce>(); sum != nullptr && sum->kind == Reduction::sum) {
      result = reordered(result, reduce(sum->kind, magnitude(x[0]), sum->axes), picked(x[0].shape(), sum->axes),
                         result.dtype());
    } else if (op.as<Elementwise>() != nullptr) {
      // Arithmetic on small whole numbers is exact, and may count steps or make an index.
      Value is_whole = less(magnitude(result), 1 / epsilon_of(result.dtype()));
      for (const Value y : prepended(result, x)) is_whole = is_whole & equal(rint(magnitude(y)), magnitude(y));
      scale = select(is_whole, 0.0, scale);
    }
    return std::make_shared<Noise>(source_, kRoundingSpread)->apply(std::array{result, scale});
  }

  /// `total` is the sum of the terms' magnitudes.
  Value reordered(Value sum, Value total, const Shape& summed, DType accumulator) {
    const auto n = static_cast<double>(element_count(summed));
    const Value underflow = select(equal(total, 0.0), total, 2 * n * smallest_normal(accumulator));
    const Value scale = total * std::expm1(n * epsilon_of(accumulator) / 2) + underflow;
    return std::make_shared<Noise>(source_, kSumSpread)->apply(std::array{sum, scale});
  }

  Source& source_;
};

void widen(const Tensor& bound, const Tensor& exact, const Tensor& moved) {
  if (is_complex(exact.type.dtype)) {
    for (const Part part : {Part::real, Part::imag}) widen(bound, part_of(exact, part), part_of(moved, part));
    return;
  }
  for (int64_t i = 0, end = bound.type.size(); i < end; ++i) {
    const double a = exact.at(i).to_double();
    const double b = moved.at(i).to_double();
    if (a == b || (std::isnan(a) && std::isnan(b))) continue;
    const double distance = std::isfinite(a - b) ? std::abs(a - b) : std::numeric_limits<double>::infinity();
    bound.elements<double>()[i] = std::max(bound.elements<double>()[i], kMargin * distance);
  }
}

}  // namespace

Tensors estimate_envelope(const Graph& graph, std::span<const Tensor> inputs) {
  Source source;
  const Graph noisy = Shaker(source).shake(without_effects(graph));
  const Tensors exact = interpret(noisy, inputs);
  source.patience = 2 * source.draws;
  source.limit = 8 * source.draws;
  Tensors bounds = mapped(exact, [](const Tensor& x) { return Tensor::allocate({f64, x.type.shape}); });
  for (const Tensor& bound : bounds) std::memset(bound.data, 0, bound.type.bytes());
  for (int sample = 0; sample < kSamples; ++sample) {
    source.draws = 0;
    try {
      const Tensors moved = interpret(noisy, inputs);
      for (std::size_t i = 0; i < bounds.size(); ++i) widen(bounds[i], exact[i], moved[i]);
    } catch (const Abandoned&) {
      for (const Tensor& bound : bounds) {
        std::fill_n(bound.elements<double>(), bound.type.size(), std::numeric_limits<double>::infinity());
      }
      break;
    }
  }
  return bounds;
}

}  // namespace cotan::backend

#include "backend/gpu/self_test.h"

#include <cmath>
#include <cstring>

#include "backend/gpu/runner.h"
#include "base/check.h"
#include "base/float_mode.h"
#include "control/scan.h"
#include "interpret/interpret.h"
#include "math/math.h"
#include "ops/contract.h"
#include "ops/ops.h"

namespace cotan::gpu {
namespace {

using ir::Value;
using ir::Values;
using plan::KernelKind;

/// A graph with its inputs. Their numbers have many digits, so that another order or a fused rounding shows.
class Trial {
 public:
  explicit Trial(const Description& device) : device_(device) {}

  Values outputs_for(KernelKind kind) {
    switch (kind) {
      case KernelKind::map: return maps();
      case KernelKind::transposition: return {transpose(input({45, 70}), {1, 0})};
      case KernelKind::reduction: return {sum(input({21, 150}), 1), sum(input({140, 37}), 0)};
      case KernelKind::scatter: {
        const Value rows = convert(input({90}) * 4 + 4, i32);
        return {scatter_add(input({7, 19}), input({90, 19}), {&rows, 1}, 0)};
      }
      case KernelKind::product:
        return {matmul(input({37, 150}), input({150, 41})), matmul(input({3, 140}), input({140, 5}))};
      case KernelKind::matrix_unit: return {whole_product(f16), whole_product(bf16), whole_product(f32)};
      case KernelKind::fused: return recurrence();
    }
    bug("unknown kind of kernel");
  }

  ir::Builder builder;
  ir::Tensors inputs;

 private:
  static Value sum(Value x, int axis) { return reduce(ir::Reduction::sum, x, {axis}); }
  static Value matmul(Value a, Value b) { return contract(a, b, {}, {}, {1}, {0}); }

  /// From -1 to 1.
  Value input(const Shape& shape) {
    const Tensor& x = inputs.emplace_back(Tensor::allocate({f32, shape}));
    for (int64_t i = 0; i < x.type.size(); ++i) {
      state_ = state_ * 6364136223846793005 + 1442695040888963407;
      x.elements<float>()[i] = static_cast<float>(static_cast<int64_t>(state_) >> 40) * 0x1p-23F;
    }
    return builder.input(x.type);
  }

  Values maps() {
    const Value a = input({300});
    const Value b = input({300});
    const Value whole = convert(a * 3e9, i32);
    const Value small = convert(b * 40, i32);
    Values results{a * b + a,
                   fma(a, b, a),
                   maximum(a * 0, b * 0),
                   rint(a * 8),
                   whole / small,
                   whole >> small,
                   convert(whole, i64) * convert(whole, i64),
                   convert(convert(a, bf16), f32),
                   exp(a * 20)};
    if (device_.keeps_subnormals)
      results = joined(results, Values{a * 1e-39 + b * 1e-39, convert(convert(a * b * 1e-3, f16), f32)});
    if (device_.rounds_division) results = joined(results, Values{a / b, sqrt(abs(a))});
    if (!device_.has_f64) return results;
    const Value x = convert(a, f64) / convert(b, f64);
    return joined(results, Values{x * x + sqrt(abs(x)), x * 1e-310});
  }

  /// Of small whole numbers, which no order or width rounds.
  Value whole_product(DType dtype) {
    const Value a = convert(rint(input({37, 150}) * 8), dtype);
    const Value b = convert(rint(input({150, 41}) * 8), dtype);
    return std::make_shared<ir::Contract>(Axes(), Axes(), Axes{1}, Axes{0}, f32, f32)->apply(std::array{a, b});
  }

  /// Two products, with a sum over the whole block before, between and after them.
  Values recurrence() {
    const Values operands{input({40, 40}), input({40, 40}), input({19, 40}), input({3, 19, 40})};
    ir::Builder step;
    const Values v =
        step.inputs(std::array{operands[0].type(), operands[1].type(), operands[2].type(), operands[2].type()});
    const auto centred = [](Value x) { return x - unreduce(sum(x, 1) * 0.1, x.shape(), {1}); };
    const Value next = centred(matmul(centred(matmul(centred(v[2]), v[0])), v[1]) + v[3]);
    return builder.add(ir::make_scan(ir::to_region(step.finish(std::array{next, next})), 3, 2, 1, false), operands);
  }

  const Description& device_;
  uint64_t state_ = 1;
};

/// Returns what is wrong, or nothing.
std::string try_kind(const std::shared_ptr<Device>& device, KernelKind kind, const backend::DiskCache& cache) {
  const DefaultFloatMode mode;
  const Description& description = device->description();
  Trial trial(description);
  const ir::Graph graph = trial.builder.finish(trial.outputs_for(kind));
  plan::Gpu limits = description.limits;
  limits.launch_work = kind == KernelKind::fused ? 1e9 : 0;
  // With 100 registers for a thread, the first weights lie in those and the second in shared memory.
  if (kind == KernelKind::fused) limits.registers = std::min(limits.registers, 100 * limits.usual_threads());
  const bool is_fast = kind == KernelKind::matrix_unit;
  const plan::Plan plan = make_plan(graph, mapped(trial.inputs, [](const Tensor& x) { return x.strides; }), limits,
                                    {.fast = is_fast, .tf32 = is_fast});
  ensure(plan.kinds.contains(kind), "a self-test has its kind of kernel");
  const Program program = write_program(plan, *description.dialect, limits.parameters);

  struct Difference : std::runtime_error {
    using std::runtime_error::runtime_error;
  };
  const auto compare = [&] {
    const ir::Tensors expected = interpret(graph, trial.inputs);
    const ir::Tensors actual = mapped(ir::types_of(graph, graph.outputs), Tensor::allocate);
    Runner(plan, program, {}, device, {}).run(joined(trial.inputs, actual), actual.size());
    for (std::size_t r = 0; r < actual.size(); ++r) {
      for (int64_t i = 0; i < actual[r].type.size(); ++i) {
        const Scalar right = expected[r].at(i);
        const Scalar found = actual[r].at(i);
        if (found == right || (is_fast && found.to_double() == right.to_double())) continue;
        throw Difference(
            fmt::format("element {} of result {} is {}, not {}", i, r, to_string(found), to_string(right)));
      }
    }
    return std::string("passed");
  };
  try {
    cache.find_or_make({"self-test", description.name, description.versions, program.source}, compare);
  } catch (const Difference& difference) {
    return difference.what();
  }
  return {};
}

}  // namespace

std::string_view name_of(KernelKind kind) {
  constexpr std::array kNames{"map", "transposition", "reduction", "scatter", "product", "matrix unit", "fused"};
  return kNames.at(static_cast<std::size_t>(kind));
}

void require_self_tests(const std::shared_ptr<Device>& device, const plan::KernelKinds& kinds,
                        const backend::DiskCache& cache) {
  // Every kind does a map's arithmetic.
  plan::KernelKinds all = kinds;
  all.insert(KernelKind::map);
  for (const KernelKind kind : all) {
    const std::string problem = device->verdict_on(kind, [&] { return try_kind(device, kind, cache); });
    if (problem.empty()) continue;
    fail("{} ({}) fails the self-test of {} kernels, so Cotan will not run them on it: {}", device->description().name,
         device->description().versions, name_of(kind), problem);
  }
}

}  // namespace cotan::gpu

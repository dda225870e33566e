// What the plan must achieve, beyond the right bits: bounded memory, no needless copies, and safe threads.
#include "plan/plan.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cfenv>

#include "backend/cpu/codegen.h"
#include "backend/cpu/jit.h"
#include "base/check.h"
#include "control/checkpoint.h"
#include "interpret/interpret.h"
#include "kernel/print.h"
#include "math/math.h"
#include "support/graphs.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/op_cases.h"
#include "support/random_data.h"

namespace cotan::test {
namespace {

using namespace ir;
using testing::HasSubstr;

using testing::ThrowsMessage;

plan::Plan plan_for(const Graph& graph, const plan::Target& target = {}) {
  const auto strides = mapped(graph.inputs, [&](ValueId id) { return row_major_strides(graph.types[id].shape); });
  return plan::make_plan(graph, strides, target);
}

double work_of(const plan::Plan& plan) {
  double work = 0;
  for (const kernel::Kernel& kernel : plan.kernels) work += kernel::work_of({.body = kernel.steps});
  return work;
}

Value sum(Value x, int axis) { return reduce(Reduction::sum, x, {axis}); }

/// The gradient of a sum over n points and k matrices, whose products would take k * n * d elements.
Graph mixture_gradient(int64_t k, int64_t n, int64_t d) {
  const Graph graph = trace({{f64, {n, d}}, {f64, {k, d}}, {f64, {k, d, d}}}, [&](const Values& x) {
    const Value centred = broadcast(x[0], {k, n, d}, {1, 2}) - broadcast(x[1], {k, n, d}, {0, 2});
    const Value y = contract(centred, x[2], {0}, {0}, {2}, {2});
    return Values{sum(log(sum(exp(sum(y * y, 2) * -0.01), 0)), 0)};
  });
  return gradient(graph, {false, true, true});
}

TEST(Plan, KeepsALargeIntermediateToOneTile) {
  const int64_t whole = Type{f64, {50, 20'000, 40}}.bytes();
  EXPECT_LT(plan_for(mixture_gradient(50, 20'000, 40)).workspace.bytes(), whole / 50);
}

TEST(Plan, HoldsTheScoresOfOneHeadAtATime) {
  const Type type{f32, {4, 8, 256, 32}};
  const Graph graph = trace({type, type, type}, [](const Values& x) {
    const Value weights = exp(contract(x[0], x[1], {0, 1}, {0, 1}, {3}, {3}));
    const Value shares = weights / unreduce(sum(weights, 3), weights.shape(), {3});
    return Values{contract(shares, x[2], {0, 1}, {0, 1}, {3}, {2})};
  });
  EXPECT_LT(plan_for(gradient(graph, Mask(3, true))).workspace.bytes(), (Type{f32, {8, 256, 256}}.bytes()));
}

/// The gradient, by the weights, of layers that each apply `activation` to a product whose mean is taken off.
Graph deep_gradient(const Type& hidden, int layers, Value (*activation)(Value), bool has_checkpoints) {
  const Type weight{hidden.dtype, {hidden.shape[1], hidden.shape[1]}};
  const GraphPtr layer = to_region(trace({hidden, weight}, [&](const Values& x) {
    const Value y = contract(x[0], x[1], {}, {}, {1}, {0});
    return Values{activation(y - unreduce(sum(y, 0), y.shape(), {0}))};
  }));
  const Graph graph = trace(prepended(hidden, Types(layers, weight)), [&](const Values& x) {
    Values y{x[0]};
    for (const Value w : sublist(x, 1)) {
      y = has_checkpoints ? checkpoint(*w.builder, layer, Values{y[0], w})
                          : w.builder->inline_graph(*layer, Values{y[0], w});
    }
    return Values{sum(sum(y[0], 1), 0)};
  });
  return gradient(graph, prepended(false, Mask(layers, true)));
}

TEST(Plan, KeepsOneArrayForEachLayerOfAGradient) {
  const Type hidden{f32, {8192, 128}};
  const Graph graph = deep_gradient(hidden, 12, [](Value x) { return x * (x * x + 1) * (x + 2); }, false);
  EXPECT_LT(plan_for(graph).workspace.bytes(), 17 * hidden.bytes());
}

TEST(Plan, RunsEachCheckpointAgainOnlyWhenItsGradientIsDue) {
  const Type hidden{f32, {8192, 128}};
  const Graph graph = deep_gradient(hidden, 12, [](Value x) { return tanh(sin(tanh(sin(x)))); }, true);
  EXPECT_LT(plan_for(graph).workspace.bytes(), 19 * hidden.bytes());
}

TEST(Plan, CompilesEqualLayersOnce) {
  const auto code_of = [](int layers) {
    const Graph graph = trace(Types(layers + 1, {f32, {100, 100}}), [&](const Values& x) {
      Value y = x[0];
      for (int i = 1; i <= layers; ++i) y = tanh(contract(y, x[i], {}, {}, {1}, {0}));
      return Values{y};
    });
    return cpu::to_llvm(plan_for(graph), machines()[0].machine).size();
  };
  EXPECT_LT(code_of(24), 3 * code_of(4) / 2);
}

TEST(Plan, CompilesEqualLayersOnceInsideALoop) {
  const auto code_of = [](int layers) {
    const Graph graph = trace(Types(layers + 1, {f32, {100, 100}}), [&](const Values& x) {
      return scan(3, Values(x.begin() + 1, x.end()), {x[0]}, {}, [&](const Values& v) {
        Value y = v[layers];
        for (int i = 0; i < layers; ++i) y = tanh(contract(y, v[i], {}, {}, {1}, {0}));
        return Values{y};
      });
    });
    return cpu::to_llvm(plan_for(graph), machines()[0].machine).size();
  };
  // Each layer still has its own call, and its own loop to pack its weights.
  EXPECT_LT((code_of(200) - code_of(100)) / 100, code_of(1) / 10);
}

TEST(Plan, CompilesEqualStepsOverTheSlicesOfOneArrayOnce) {
  const auto code_of = [](int steps) {
    const Graph graph = trace({{f32, {100, 100}}, {f32, {100, 100}}, {f32, {100 * steps, 100}}}, [&](const Values& x) {
      Value y = x[0];
      for (int64_t i = 0; i < steps; ++i)
        y = tanh(contract(y, x[1], {}, {}, {1}, {0}) + slice_axis(x[2], 0, 100 * i, 100));
      return Values{y};
    });
    return cpu::to_llvm(plan_for(graph), machines()[0].machine).size();
  };
  EXPECT_LT(code_of(24), 3 * code_of(4) / 2);
}

TEST(Plan, GivesEachThreadItsOwnTileInBothCopiesOfARaggedLoop) {
  const Graph graph = mixture_gradient(30, 300, 24);
  Random random(1);  // NOLINT(bugprone-random-generator-seed): a run must repeat.
  const Tensors inputs =
      mapped(ir::types_of(graph, graph.inputs), [&](const Type& type) { return random_tensor(random, type, false); });
  const Tensors expected = interpret(graph, inputs);
  for (const auto& [name, machine] : machines()) {
    if (machine.target.threads != 2) continue;
    EXPECT_EQ(first_difference(expected, run_compiled(graph, inputs, machine)), "") << name;
  }
}

TEST(Plan, PacksNothingAheadOfAScanThatItsTilesCompute) {
  const Graph graph = trace({{f32, {8, 128}}, {f32, {128, 2}}, {f32, {3, 1000, 8}}}, [](const Values& x) {
    const auto times = [](Value a, Value b) { return contract(a, b, {}, {}, {1}, {0}); };
    return scan(3, {x[0], x[1]}, {sum(x[1], 0)}, {x[2]},
                [&](const Values& v) { return Values{v[2] + sum(times(tanh(times(v[3], v[0])), v[1]), 0)}; });
  });
  const Tensors inputs = sample_inputs(types_of(graph, graph.inputs), 1);
  for (const auto& [name, machine] : machines())
    EXPECT_EQ(first_difference(interpret(graph, inputs), run_compiled(graph, inputs, machine)), "") << name;
}

TEST(Plan, RunsABatchOfSmallVectorsInRegistersAlone) {
  const Graph graph = trace({{f64, {1000, 3}}, {f64, {1000, 3, 3}}}, [](const Values& x) {
    const Value y = contract(x[1], x[0], {0}, {0}, {2}, {1});
    return Values{y / unreduce(sqrt(sum(y * y, 1)), y.shape(), {1})};
  });
  const plan::Plan plan = plan_for(gradient(graph, {true, true}));
  EXPECT_EQ(plan.tree.size(), 1) << to_string(plan);
  EXPECT_EQ(plan.workspace.bytes(), 0);
}

TEST(Plan, UnrollsThePiecesOfAConcatenationButNotASmallBatch) {
  const auto size_for = [](int64_t rows) {
    const Graph graph = trace({{f32, {rows, 4, 512}}}, [](const Values& x) {
      const Value gate = slice_axis(x[0], 1, 2, 2);
      return Values{tanh(concatenate(std::array{tanh(slice_axis(x[0], 1, 0, 2)) * gate, sigmoid(gate)}, 1))};
    });
    const plan::Plan plan = plan_for(gradient(graph, {true}));
    int64_t size = 0;
    for (const kernel::Kernel& kernel : plan.kernels) size += code_size(kernel.steps);
    return size;
  };
  for (const int64_t rows : {8, 12, 16}) EXPECT_EQ(size_for(rows), size_for(17)) << rows;
}

TEST(Plan, UpdatesADonatedInputInPlace) {
  const Graph graph = trace({{f64, {100'000}}, {f64, {1}}, {i64, {}}},
                            [](const Values& x) { return Values{dynamic_update_slice(x[0], x[1], std::array{x[2]})}; });
  const plan::Plan plan = plan::make_plan(graph, std::vector<Strides>{{1}, {1}, {}}, {}, {.donors = {0}});
  EXPECT_LT(work_of(plan), 100) << to_string(plan);
  EXPECT_EQ(plan.workspace.bytes(), 0);
}

TEST(Plan, UpdatesACarryInPlace) {
  constexpr int64_t kSize = 100'000;
  const Graph graph = trace({{f64, {kSize}}}, [](const Values& x) {
    return scan(kSize, {}, x, {iota(*x[0].builder, {i64, {kSize}}, 0)}, [](const Values& v) {
      const std::array start{v[1]};
      return Values{dynamic_update_slice(v[0], dynamic_slice(v[0], start, {1}) * 2, start)};
    });
  });
  const plan::Plan plan = plan_for(graph);
  EXPECT_LT(work_of(plan), 20 * kSize) << to_string(plan);
}

TEST(Plan, RunsEachStepOfAStagedStencilInOnePassAndTapesOnlyItsState) {
  constexpr int64_t kSteps = 50;
  const Type state{f64, {200'000}};
  const Graph graph = trace({state, state}, [](const Values& x) {
    return scan(kSteps, {x[0]}, {x[1]}, {}, [](const Values& v) {
      const auto slope = [&](Value y) { return v[0] * shifted(y, 0, 1); };
      return Values{v[1] + slope(v[1] + slope(v[1] + slope(v[1]) * 0.5) * 0.5)};
    });
  });
  const plan::Plan plan = plan_for(gradient(graph, {true, true}));
  const auto is_scan = [](const plan::Unit& unit) { return unit.role == plan::Role::scan; };
  EXPECT_EQ(std::ranges::count_if(plan.tree, is_scan), 2);
  for (const plan::Unit& unit : plan.tree) EXPECT_LE(unit.body.size(), 1) << to_string(plan);
  EXPECT_LT(plan.workspace.bytes(), (kSteps + 6) * state.bytes());
}

TEST(Plan, AddsTheCotangentsOfManyRowsInPlace) {
  constexpr int64_t kRows = 200;
  constexpr int64_t kColumns = 64;
  const Graph graph =
      gradient(trace({{f64, {kRows, kColumns}}},
                     [](const Values& x) {
                       return mapped(range(0, kRows), [&](int row) { return slice_axis(x[0], 0, row, 1) * row; });
                     }),
               {true});
  EXPECT_LT(work_of(plan_for(graph)), 5 * kRows * kColumns);
  const Tensors inputs{tensor({f64, {kRows, kColumns}}, std::vector<double>(kRows * kColumns))};
  EXPECT_EQ(doubles(run_compiled(graph, inputs, machines()[0].machine).back())[7 * kColumns], 7);
}

TEST(Plan, KeepsTheOrderOfWindowsThatOverlapBetweenSteps) {
  const Graph graph = trace({{f64, {5000}}, {f64, {5100}}, {i64, {4}}}, [](const Values& x) {
    const GraphFunction write = [](const Values& v) {
      return Values{v[0] + 1, dynamic_update_slice(v[1], v[0], std::array{v[2]})};
    };
    const Value affine = iota(*x[0].builder, {i64, {4}}, 0);
    return joined(scan(4, {}, {x[0], x[1]}, {x[2]}, write), scan(4, {}, {x[0], x[1]}, {affine}, write));
  });
  Random random(3);  // NOLINT(bugprone-random-generator-seed): a run must repeat.
  const Tensors inputs{random_tensor(random, {f64, {5000}}, false), random_tensor(random, {f64, {5100}}, false),
                       tensor({i64, {4}}, {0, 10, 20, 30})};
  EXPECT_EQ(first_difference(interpret(graph, inputs), run_compiled(graph, inputs, machines()[0].machine)), "");
}

TEST(Plan, ReadsAStackAtItsNewPointer) {
  const Graph graph = trace({{f64, {4}}, {i64, {}}, {f64, {3, 1}}, {i64, {3}}}, [](const Values& x) {
    return scan(3, {}, {x[0], x[1]}, {x[2], x[3]}, [](const Values& v) {
      const Value stack = dynamic_update_slice(v[0], v[2], std::array{v[1]});
      return Values{stack, v[1] + v[3], dynamic_slice(stack, std::array{v[1] + v[3]}, {1})};
    });
  });
  const Tensors inputs{tensor({f64, {4}}, {0, 0, 0, 0}), tensor({i64, {}}, {0}), tensor({f64, {3, 1}}, {1, 2, 3}),
                       tensor({i64, {3}}, {0, 1, 0})};
  EXPECT_EQ(doubles(run_compiled(graph, inputs, machines()[0].machine)[2]), (std::vector<double>{1, 0, 3}));
}

TEST(Plan, HasTheSameCodeForTenTimesTheTripCount) {
  const auto size_for = [](int64_t steps) {
    const Graph graph = trace({{f32, {64}}, {f32, {steps, 64}}}, [&](const Values& x) {
      return scan(steps, {}, {x[0]}, {x[1]}, [](const Values& v) { return Values{tanh(v[0] + v[1])}; });
    });
    int64_t size = 0;
    const plan::Plan plan = plan_for(gradient(graph, {true, true}));
    for (const kernel::Kernel& kernel : plan.kernels) size += code_size(kernel.steps);
    return size;
  };
  // Both tapes are far larger than the cache, so that the loops are tiled alike.
  EXPECT_EQ(size_for(100'000), size_for(1'000'000));
}

// The code cannot run on every host, but it can be generated on all.
TEST(CpuBackend, GeneratesAvx512) {
  const cpu::Machine machine = cpu::cross_machine("x86_64-linux-gnu", "x86-64-v4");
  for (uint64_t seed = 1; seed <= 8; ++seed) {
    const RandomProgram program = random_model(seed);
    const plan::Plan plan = plan::make_plan(program.graph, strides_of(program.inputs), machine.target);
    EXPECT_THAT(cpu::to_assembly(cpu::to_llvm(plan, machine), machine), HasSubstr("zmm")) << seed;
  }
}

TEST(CpuBackend, KeepsTheVectorsOfALongChainInStepOnEveryTarget) {
  const Graph graph = trace({{f64, {999}}}, [](const Values& x) { return Values{tanh(x[0])}; });
  for (const auto& [triple, cpu] : {std::pair{"x86_64-linux-gnu", "x86-64-v3"},
                                    {"x86_64-linux-gnu", "x86-64-v4"},
                                    {"aarch64-linux-gnu", "generic"}}) {
    const cpu::Machine machine = cpu::cross_machine(triple, cpu);
    EXPECT_THAT(cpu::to_assembly(cpu::to_llvm(plan_for(graph, machine.target), machine), machine), HasSubstr("NO_APP"))
        << cpu;
  }
}

TEST(CpuBackend, IgnoresTheCallersRoundingModeAndRestoresIt) {
  const Graph graph = trace({{f32, {3}}}, [](const Values& x) { return Values{x[0] / 3}; });
  const Tensors inputs{tensor({f32, {3}}, {1, 2, 5})};
  const Tensors expected = interpret(graph, inputs);
  std::fesetround(FE_DOWNWARD);
  const Tensors actual = run_compiled(graph, inputs, machines()[0].machine);
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(first_difference(expected, actual), "");
  EXPECT_EQ(mode, FE_DOWNWARD);
}

TEST(CpuBackend, UsesThreadsAgainInAForkedChild) {
  const Graph graph = trace({{f32, {1'000'000}}}, [](const Values& x) { return Values{exp(x[0])}; });
  Random random(2);  // NOLINT(bugprone-random-generator-seed): a run must repeat.
  const Tensors inputs{random_tensor(random, {f32, {1'000'000}}, false)};
  const cpu::Machine machine = cpu::find_machine({.threads = 3});
  const plan::Plan plan = plan_for(graph, machine.target);
  ASSERT_THAT(to_string(*plan.module, plan.kernels), HasSubstr("on threads"));
  const Tensors expected = run_compiled(graph, inputs, machine);
  const pid_t child = fork();
  if (child == 0) _exit(first_difference(expected, run_compiled(graph, inputs, machine)).empty() ? 0 : 1);
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

TEST(CpuBackend, RefusesOptionsThatItCannotHonour) {
  EXPECT_THAT([] { cpu::find_machine({.threads = -1}); }, ThrowsMessage<Error>(HasSubstr("threads is -1")));
  EXPECT_THAT([] { cpu::find_machine({.cpu = "z80"}); }, ThrowsMessage<Error>(HasSubstr("z80")));
}

}  // namespace
}  // namespace cotan::test

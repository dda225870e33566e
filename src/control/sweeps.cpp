// What a Sweeps is: its type rule, its passes, its reference evaluation, and which of its parts are dead.
#include "control/sweeps.h"

#include <set>

#include "control/regions.h"
#include "graph/walk.h"
#include "interpret/interpret.h"
#include "ops/support.h"

namespace cotan::ir {
namespace {

/// No pass knows which step it is at, so all that matters is where the direction changes.
std::vector<int> without_gaps(const std::vector<int>& passes) {
  const std::set<int> used(passes.begin(), passes.end());
  return mapped(passes, [&](int pass) {
    int turns = 0;
    for (auto it = used.begin(); *it != pass; ++it) turns += (*std::next(it) - *it) % 2;
    return turns;
  });
}

}  // namespace

Sweeps::Sweeps(GraphPtr body, int constants, const std::vector<int>& passes, Origins origins)
    : body(std::move(body)), constants(constants), passes(without_gaps(passes)), origins(std::move(origins)) {}

std::string Sweeps::attributes() const { return fmt::format("constants={} passes={}", constants, to_string(passes)); }

OpPtr Sweeps::with_regions(std::span<const GraphPtr> regions) const {
  return std::make_shared<Sweeps>(regions[0], constants, passes, origins);
}

Types Sweeps::infer(std::span<const Type> operands) const {
  Types carries = require_loop_body(*this, *body, constants, operands);
  ensure(constants > 0 && operands[0] == Type{i64, {}}, "sweeps need the number of steps");
  ensure(carries.size() == passes.size(), "sweeps need the pass of each carry");
  return carries;
}

std::vector<Sweeps::Pass> Sweeps::split_passes() const {
  const int last = passes.empty() ? 0 : std::ranges::max(passes);
  const Types types = types_of(*body, body->inputs);
  const Types carry_types = sublist(types, constants);
  return mapped(range(0, last + 1), [&](int number) {
    const Graph whole = number == last ? *body : without_effects(*body);
    const Mask is_own = mapped(passes, [&](int pass) { return pass == number; });
    Pass pass{.reads = filtered(range(0, passes.size()), sublist(needed_inputs(whole, is_own), constants)),
              .own = filtered(range(0, passes.size()), is_own)};
    std::erase_if(pass.reads, [&](int carry) { return passes[carry] >= number; });
    const std::vector<int> given = joined(pass.reads, pass.own);
    pass.step = make_region(joined(sublist(types, 0, constants), picked(carry_types, given)),
                            [&](Builder& builder, const Values& inputs) {
                              Values carries = mapped(carry_types, [&](const Type& t) { return zeros(builder, t); });
                              assign(carries, given, sublist(inputs, constants));
                              const Values all = joined(sublist(inputs, 0, constants), carries);
                              return filtered(builder.inline_graph(whole, all), is_own);
                            });
    return pass;
  });
}

Tensors Sweeps::evaluate(std::span<const Tensor> operands) const {
  const std::vector<Pass> all = split_passes();
  const std::vector<Interpreter> steps = mapped(all, [](const Pass& pass) { return Interpreter(*pass.step); });
  return run_passes(all, operands[0].at(0).to_int(), sublist(operands, 0, constants), sublist(operands, constants),
                    [&](std::size_t number, Tensors inputs) { return steps[number].run(std::move(inputs)); });
}

std::optional<Pruned> Sweeps::prune(const Mask& used) const {
  const Mask operands = live_operands(*body, constants, joined(Mask{true}, Mask(constants - 1, false), used));
  if (!contains(operands, false)) return std::nullopt;
  const Mask results = sublist(operands, constants);
  return Pruned{std::make_shared<Sweeps>(narrowed(*body, operands, results), count_set(operands, constants),
                                         filtered(passes, results), kept_origins(origins, results)),
                operands, results};
}

Values repeat(Value count, const Graph& body, int constants, std::span<const Value> operands) {
  const Values all = prepended(count, operands);
  const GraphPtr step = make_region(types_of(all), [&](Builder& builder, const Values& inputs) {
    return builder.inline_graph(body, sublist(inputs, 1));
  });
  const std::size_t carries = body.outputs.size();
  return count.builder->add(std::make_shared<Sweeps>(step, constants + 1, std::vector(carries, 0), range(0, carries)),
                            all);
}

}  // namespace cotan::ir

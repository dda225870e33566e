// The driver of a step: each rank sums its shards, all agree, all sum, and each updates its own copy of the state.
#include <cotan/creation.h>
#include <cotan/elementwise.h>
#include <cotan/stablehlo.h>

#include "distributed/agreement.h"
#include "distributed/contents.h"
#include "distributed/programs.h"
#include "distributed/tree_sum.h"

namespace cotan::distributed::detail {
namespace {

bool is_power_of_two(int count) { return count > 0 && std::has_single_bit(static_cast<unsigned>(count)); }

void require_divisible(const Arrays& batch, int shards, const Site& site) {
  std::optional<std::int64_t> rows;
  for (const Array& x : batch) {
    if (x.ndim(site.where) == 0) continue;
    if (x.shape(0) != rows.value_or(x.shape(0))) {
      site.refuse("the arrays of a batch are split along their first axes, but these differ: {}",
                  describe_types(batch, site.where));
    }
    rows = x.shape(0);
  }
  if (rows && (*rows == 0 || *rows % shards != 0)) {
    site.refuse("a batch of {} rows does not divide into {} shards: {}", *rows, shards,
                describe_types(batch, site.where));
  }
}

Arrays shard_of(Arrays batch, int index, int shards) {
  for (Array& x : batch) {
    if (x.ndim() == 0) continue;
    const std::int64_t rows = x.shape(0) / shards;
    x = x[slice(index * rows, (index + 1) * rows)];
  }
  return batch;
}

/// A C++ scalar traces to another program than an array of its type does. It shows by yielding to a narrower type.
std::string describe_weakness(const Arrays& batch) {
  std::string promoted;
  for (const Array& x : batch) {
    if (x.ndim() > 0 || x.dtype() == boolean) continue;
    const DType narrowest = x.dtype() >= c64 ? c64 : x.dtype() >= f16 ? f16 : x.dtype() >= u8 ? u8 : i8;
    promoted += name_of((x * zeros({}, narrowest)).dtype());
  }
  return promoted;
}

/// As StableHLO, which spells out every constant.
std::string describe_program(const Program& program) { return describe_hash(hash_of(to_stablehlo(program))); }

/// Always Exact, or under Fast the copies of the state on unlike machines would drift apart.
auto in_place(const Program& update, CompileOptions options, Where where) {
  if (options.backend == "blas") options.backend = "cpu";
  if (options.backend.starts_with("cublas")) options.backend.replace(0, 6, "cuda");
  if (options.backend.starts_with("hipblas")) options.backend.replace(0, 7, "hip");
  options.numerics = Numerics::Exact;
  options.allow_tf32 = false;
  const auto apply = [update](nn::TrainState& state, const Arrays& sums) {
    state = with_leaves(state, update(leaves(state, sums)));
  };
  return jit_in_place(apply, std::move(options), where);
}

}  // namespace

/// All that steps on one signature of arguments need.
struct CompiledStep {
  Executable terms;
  TreeSum sum;
  std::function<void(nn::TrainState&, const Arrays&)> update;
  Replica::Prototype prototype;
  Facts facts;
};

class Replica::Steps {
 public:
  Steps(Communicator ranks, nn::Optimizer optimizer, DataParallelOptions options, Where where)
      : ranks_(std::move(ranks)),
        optimizer_(std::move(optimizer)),
        options_(std::move(options)),
        site_{"data_parallel", where} {
    const int shards = options_.shards, size = ranks_.size();
    agree(Access::link(ranks_), site_, [&] { return Facts{{"the number of shards", std::to_string(shards)}}; });
    if (!is_power_of_two(shards)) site_.refuse("the number of shards must be a power of two, not {}", shards);
    if (!is_power_of_two(size)) site_.refuse("the number of ranks must be a power of two, not {}", size);
    if (size > shards) site_.refuse("{} ranks need at least {} shards, not {}", size, size, shards);
  }

  std::pair<Arrays, Prototype> take(nn::TrainState& state, const std::string& structure, const Arrays& batch,
                                    const Loss& loss) {
    Link& link = Access::link(ranks_);
    const std::optional<std::int64_t> expected = std::exchange(next_step_, none);
    CompiledStep* step = nullptr;
    std::int64_t number = 0;
    // The user's code runs in here, so that its failure on one rank reaches all of them before any state changes.
    agree(link, site_, [&] {
      step = &compiled_for(state, structure, batch, loss);
      sum_own_shards(*step, state, batch);
      number = state.step(site_.where);
      Facts facts = step->facts;
      facts.push_back({"the number of steps taken", std::to_string(number)});
      // Equal states stay equal, so only one that the last step did not leave is read whole.
      facts.push_back({"the values of the state", number == expected ? "the last step's" : describe_values(state)});
      return facts;
    });
    step->sum.sum_across(link, site_);

    const auto first_result = step->sum.total().begin() + static_cast<std::ptrdiff_t>(count_variables(state));
    step->update(state, Arrays(step->sum.total().begin(), first_result));
    next_step_ = number + 1;
    const Arrays results(first_result, step->sum.total().end());
    return {tree_map([](const Array& x) { return copy(x); }, results), step->prototype};
  }

 private:
  CompiledStep& compiled_for(const nn::TrainState& state, const std::string& structure, const Arrays& batch,
                             const Loss& loss) {
    for (const Array& x : leaves(state, batch)) {
      if (x.has_value() && x.is_symbolic()) site_.refuse("a step communicates, so it cannot run under a transform");
    }
    require_divisible(batch, options_.shards, site_);
    const std::string types = describe_types(batch, site_.where), layout = describe_layout(state, site_.where);
    const std::string key = layout + types + describe_weakness(batch) + structure;
    if (const auto known = compiled_.find(key); known != compiled_.end()) return known->second;

    const StepPrograms programs =
        trace_step(state, shard_of(batch, 0, options_.shards), options_.shards, loss, optimizer_, site_);
    CompiledStep step{
        .terms = compile(programs.terms, options_.compile, site_.where),
        .sum = {programs.terms.output_types(), options_.shards, ranks_.size(), options_.compile, site_.where},
        .update = in_place(programs.update, options_.compile, site_.where),
        .prototype = programs.prototype,
        .facts = {{"the number of shards", std::to_string(options_.shards)},
                  {"the batch", types},
                  {"the names, types and shapes of the state", layout},
                  {"the program of the loss", describe_program(programs.terms)},
                  {"the program of the optimiser", describe_program(programs.update)},
                  {"the numerics", options_.compile.numerics == Numerics::Exact ? "Exact" : "Fast"}}};
    return compiled_.emplace(key, std::move(step)).first->second;
  }

  void sum_own_shards(CompiledStep& step, const nn::TrainState& state, const Arrays& batch) const {
    const int first = ranks_.rank() * (options_.shards / ranks_.size());
    step.sum.sum_own([&](int i, const Arrays& terms) {
      const Arrays inputs = leaves(state.variables, state.key, first + i, shard_of(batch, first + i, options_.shards));
      step.terms.run(inputs, terms, site_.where);
    });
  }

  Communicator ranks_;
  nn::Optimizer optimizer_;
  DataParallelOptions options_;
  Site site_;
  std::map<std::string, CompiledStep> compiled_;
  std::optional<std::int64_t> next_step_;
};

Replica::Replica(const Communicator& ranks, nn::Optimizer optimizer, DataParallelOptions options, Where where)
    : steps_(std::make_shared<Steps>(ranks, std::move(optimizer), std::move(options), where)) {}

std::pair<Arrays, Replica::Prototype> Replica::step(nn::TrainState& state, const std::string& structure,
                                                    const Arrays& batch, const Loss& loss) const {
  return steps_->take(state, structure, batch, loss);
}

}  // namespace cotan::distributed::detail

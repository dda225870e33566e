// How facts pass through branches and loops: step by step where the course is known, and otherwise by every course.
#include <bit>

#include "control/regions.h"
#include "graph/walk.h"
#include "sparse/propagation.h"

namespace cotan::sparse {
namespace {

using namespace ir;

/// From this step on, a scan looks at each power of two whether its facts have stopped changing.
constexpr int64_t kShortScan = 256;

/// How far a while loop is followed: enough to visit each element a few times. A branch that is never taken may hold
/// a loop that never ends.
int64_t most_steps(const Facts& operands) {
  int64_t steps = 4096;
  for (const Fact& operand : operands) steps += 4 * operand.tensor.type.size();
  return steps;
}

/// The results of an op whose course rested on `choice`. Another course might have passed on any operand.
Facts decided(Facts results, Premises choice, Premises operands) {
  if (choice == 0) return results;
  for (Fact& result : results) {
    result.premises |= choice | (result.is_discrete() ? 0 : operands & kSeeded);
    if (result.is_opaque()) result = opaque(result.tensor.type, result.premises);
  }
  return results;
}

/// Leaves the carries unshared, so that the body can update them in place.
Facts taking(Facts constants, Facts& carries) {
  std::ranges::move(carries, std::back_inserter(constants));
  return constants;
}

/// Moves the operands from `first` on out of the list.
Facts split_off(Facts& operands, int first) {
  Facts rest = sublist(operands, first);
  operands.resize(first);
  return rest;
}

Fact slice_of(const Fact& stack, int64_t step) {
  if (stack.is_opaque()) return opaque({stack.tensor.type.dtype, sublist(stack.shape(), 1)}, stack.premises);
  return {stack.kind, ir::slice_of(stack.tensor, step), stack.premises};
}

/// What holds of each slice.
Fact any_slice(Supports& sets, const Fact& stack) {
  const Fact whole = blurred(stack);
  return slice_of(whole.is_opaque() ? whole : supported(total(sets, whole.tensor, {0}), whole.premises), 0);
}

/// One of the ys of a scan, as its slices arrive.
class Stack {
 public:
  explicit Stack(Type type) : type_(std::move(type)) {}

  /// Sets `count` slices from `first` on.
  void put(const Fact& slice, int64_t first, int64_t count = 1) {
    premises_ |= slice.premises;
    known_ = known_ && slice.is_known();
    if (known_) {
      if (!values_) values_ = Tensor::allocate(type_);
      fill(*values_, slice.tensor, first, count);
    }
    if (const Fact blur = blurred(slice); !blur.is_opaque()) {
      if (!supports_) supports_ = uniform(type_.shape, kData).copy();
      fill(*supports_, blur.tensor, first, count);
    }
  }

  Fact whole() const {
    if (known_) return {Fact::Kind::known, values_ ? *values_ : Tensor::allocate(type_), premises_};
    return supports_ ? supported(*supports_, premises_) : opaque(type_, premises_);
  }

 private:
  static void fill(const Tensor& stack, const Tensor& slice, int64_t first, int64_t count) {
    const Shape shape = prepended(count, slice.type.shape);
    copy_elements(slice.view(shape, prepended(0, slice.strides)),
                  stack.view(shape, stack.strides, first * stack.strides[0]));
  }

  Type type_;
  bool known_ = true;
  Premises premises_ = 0;
  std::optional<Tensor> values_;
  std::optional<Tensor> supports_;
};

}  // namespace

Facts Propagation::branch(const Cond& op, Facts operands) {
  const Premises premises = premises_of(operands);
  Facts arguments = split_off(operands, 1);
  if (const Fact& index = operands[0]; index.is_known()) {
    const int64_t taken = std::clamp<int64_t>(index.tensor.at(0).to_int(), 0, std::ssize(op.branches) - 1);
    return decided(run(*op.branches[taken], std::move(arguments)), index.premises, premises);
  }
  Facts results = run(*op.branches[0], arguments);
  for (const GraphPtr& other : std::span(op.branches).subspan(1)) {
    const Facts others = run(*other, arguments);
    for (std::size_t i = 0; i < results.size(); ++i) results[i] = join(sets_, results[i], others[i]);
  }
  return results;
}

/// The results of every later step, if a step that knows nothing of its place gives what the `last` one gave.
std::optional<Facts> Propagation::steady_step(const Scan& op, const Facts& constants, const Facts& xs,
                                              const Facts& last) {
  // Stacked integers are likely to be the indices of a later loop.
  const auto is_index = [](const Fact& y) { return y.is_known() && y.is_discrete(); };
  if (std::ranges::any_of(sublist(last, op.carries), is_index)) return std::nullopt;
  Facts steady = mapped(last, blurred);
  const Facts slices = mapped(xs, [&](const Fact& x) { return any_slice(sets_, x); });
  const Facts next = run(*op.body, joined(constants, sublist(steady, 0, op.carries), slices));
  for (std::size_t i = 0; i < next.size(); ++i) {
    if (!same(join(sets_, steady[i], next[i]), steady[i])) return std::nullopt;
  }
  return steady;
}

Facts Propagation::scan(const Scan& op, Facts operands) {
  const Facts xs = split_off(operands, op.constants + op.carries);
  Facts state = split_off(operands, op.constants);
  std::vector<Stack> ys = mapped(sublist(op.body->outputs, op.carries),
                                 [&](ValueId y) { return Stack(stacked(op.body->types[y], op.length)); });
  for (int64_t done = 0; done < op.length;) {
    const int64_t step = op.reverse ? op.length - 1 - done : done;
    Facts inputs = taking(operands, state);
    for (const Fact& x : xs) inputs.push_back(slice_of(x, step));
    state = run(*op.body, std::move(inputs));

    int64_t count = 1;
    if (done >= kShortScan && std::has_single_bit(static_cast<uint64_t>(done))) {
      if (std::optional<Facts> steady = steady_step(op, operands, xs, state)) {
        state = *std::move(steady);
        count = op.length - done;
      }
    }
    for (std::size_t i = 0; i < ys.size(); ++i)
      ys[i].put(state[op.carries + i], op.reverse ? step + 1 - count : step, count);
    state.resize(op.carries);
    done += count;
  }
  for (const Stack& y : ys) state.push_back(y.whole());
  return state;
}

Facts Propagation::closure(const Graph& body, const Facts& constants, Facts carries) {
  for (bool grew = true; grew;) {
    grew = false;
    const Facts next = run(body, joined(constants, carries));
    for (std::size_t i = 0; i < carries.size(); ++i) {
      Fact wider = join(sets_, carries[i], next[i]);
      grew = grew || !same(wider, carries[i]);
      carries[i] = std::move(wider);
    }
  }
  return carries;
}

Facts Propagation::loop(const While& op, Facts operands) {
  const Premises premises = premises_of(operands);
  int64_t steps_left = most_steps(operands);
  Facts carries = split_off(operands, op.constants);
  Premises choice = 0;
  while (steps_left-- > 0) {
    const Fact goes_on = run(*op.condition, joined(operands, carries)).front();
    if (!goes_on.is_known()) break;
    choice |= goes_on.premises;
    if (goes_on.tensor.at(0).to_int() == 0) return decided(std::move(carries), choice, premises);
    carries = run(*op.body, taking(operands, carries));
  }
  return decided(closure(*op.body, operands, std::move(carries)), choice, premises);
}

Facts Propagation::sweep(const Sweeps& op, Facts operands) {
  const Premises premises = premises_of(operands);
  const int64_t limit = most_steps(operands);
  Facts carries = split_off(operands, op.constants);
  if (!operands[0].is_known() || operands[0].tensor.at(0).to_int() > limit) {
    return closure(*op.body, operands, std::move(carries));
  }
  const int64_t count = std::max<int64_t>(operands[0].tensor.at(0).to_int(), 0);
  std::vector<Sweeps::Pass>& passes = passes_[&op];
  if (passes.empty()) passes = op.split_passes();
  const auto run_step = [&](std::size_t number, Facts inputs) { return run(*passes[number].step, std::move(inputs)); };
  return decided(run_passes(passes, count, operands, std::move(carries), run_step), operands[0].premises, premises);
}

}  // namespace cotan::sparse

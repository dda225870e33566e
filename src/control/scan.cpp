// What a scan is: its type rule, its reference evaluation, and which of its parts are dead.
#include "control/scan.h"

#include "control/regions.h"
#include "interpret/interpret.h"
#include "ops/support.h"

namespace cotan::ir {

OpPtr make_scan(GraphPtr body, int64_t length, int constants, int carries, bool reverse) {
  ensure(constants >= 0 && carries >= 0 && constants + carries <= std::ssize(body->inputs) &&
             carries <= std::ssize(body->outputs),
         "a scan's body lacks some of its constants or carries");
  return std::make_shared<Scan>(std::move(body), length, constants, carries, reverse);
}

std::string Scan::attributes() const {
  return fmt::format("length={} constants={} carries={}{}", length, constants, carries, reverse ? " reverse" : "");
}

OpPtr Scan::with_regions(std::span<const GraphPtr> regions) const {
  return make_scan(regions[0], length, constants, carries, reverse);
}

Types Scan::infer(std::span<const Type> operands) const {
  if (length < 0) fail("scan: the length is {}, but cannot be negative", length);
  Types wanted = types_of(*body, body->inputs);
  Types results = types_of(*body, body->outputs);
  for (int i = 0; i < carries; ++i) {
    if (results[i] != wanted[constants + i]) {
      fail("scan: carry {} enters the body as {} but leaves it as {}", i, to_string(wanted[constants + i]),
           to_string(results[i]));
    }
  }
  for (Type& x : std::span(wanted).subspan(constants + carries)) x = stacked(x, length);
  for (Type& y : std::span(results).subspan(carries)) y = stacked(y, length);
  if (!std::ranges::equal(operands, wanted)) {
    fail("scan: {} steps of this body take ({}), not ({})", length, to_string(wanted), to_string(operands));
  }
  return results;
}

Tensors Scan::evaluate(std::span<const Tensor> operands) const {
  const Interpreter interpreter(*body);
  Tensors state = sublist(operands, constants, constants + carries);
  const Tensors ys = mapped(sublist(body->outputs, carries),
                            [&](ValueId y) { return Tensor::allocate(stacked(body->types[y], length)); });
  for (int64_t count = 0; count < length; ++count) {
    const int64_t step = reverse ? length - 1 - count : count;
    Tensors inputs = sublist(operands, 0, constants);
    std::ranges::move(state, std::back_inserter(inputs));
    for (const Tensor& x : operands.subspan(constants + carries)) inputs.push_back(slice_of(x, step));
    state = interpreter.run(std::move(inputs));
    for (std::size_t i = 0; i < ys.size(); ++i) copy_elements(state[carries + i], slice_of(ys[i], step));
    state.resize(carries);
  }
  return joined(state, ys);
}

std::optional<Pruned> Scan::prune(const Mask& used) const {
  // A carry stays if its final value is used, or if something that stays reads it.
  Mask results = used;
  Graph smaller;
  Mask operands;
  for (Mask previous; results != previous;) {
    previous = results;
    smaller = remove_dead_nodes({body->types, body->inputs, body->nodes, filtered(body->outputs, results)});
    operands = picked(used_values(smaller), smaller.inputs);
    for (int i = 0; i < carries; ++i) {
      const bool stays = results[i] || operands[constants + i];
      results[i] = stays;
      operands[constants + i] = stays;
    }
  }
  if (!contains(operands, false) && !contains(results, false)) return std::nullopt;

  smaller.inputs = filtered(smaller.inputs, operands);
  return Pruned{make_scan(to_region(remove_dead_nodes(std::move(smaller))), length, count_set(operands, constants),
                          count_set(results, carries), reverse),
                operands, results};
}

}  // namespace cotan::ir

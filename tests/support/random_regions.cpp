// How the generator draws the ops with regions, each of which is a scope of its own.
#include "control/checkpoint.h"
#include "control/cond.h"
#include "control/regions.h"
#include "control/scan.h"
#include "control/while.h"
#include "ops/support.h"
#include "support/graphs.h"
#include "support/random_scope.h"

namespace cotan::test {

using namespace ir;

Values RandomScope::begin_region(const Types& inputs) {
  Values values = mapped(inputs, [&](const Type& type) { return keep(builder_.input(type)); });
  for (int64_t count = between(1, 5); count > 0; --count) draw();
  return values;
}

Graph RandomScope::finish_region(const Values& outputs) const {
  Graph graph = builder_.finish(outputs);
  std::ranges::rotate(graph.inputs, graph.inputs.end() - std::ssize(captured_));
  return graph;
}

Value RandomScope::first_of(const Values& results) {
  for (const Value result : sublist(results, 1)) keep(result);
  return results.front();
}

Value RandomScope::next_carry(Value carry) {
  if (one_in(12)) return carry;
  if (one_in(4)) return dynamic_access(carry, true);
  if (carry.rank() > 0 && carry.dtype() != boolean && one_in(5)) {
    const int axis = any_axis(carry);
    const Value added = value_of(carry.type());
    const Value moved = shifted(carry, axis, between(-2, 2)) + added;
    return moved - shifted(moved, axis, between(-1, 1));
  }
  const Value other = value_of(carry.type());
  if (carry.dtype() == boolean || one_in(4)) return other;
  return is_float(carry.dtype()) ? carry * 0.5 + other : carry + other;
}

Value RandomScope::draw_scan() {
  const Value first = any_array();
  const int64_t length = first.shape()[0];
  // The interpreter takes microseconds a step.
  if (length > (outer_ == nullptr ? 300 : 17)) return first;
  RandomScope body(style_, cap_ / std::max<int64_t>(length, 1), this);
  const auto any_type = [&](int64_t room) {
    const DType dtype = any_dtype();
    return Type{dtype, one_in(2) ? sublist(first.shape(), 1) : any_shape(room, 2)};
  };
  Values initial = mapped(range(0, between(0, 3)), [&](int) { return value_of(any_type(body.cap_)); });
  // A pointer that creeps along the first carry, which is then written through windows that overlap between steps.
  const bool has_pointer = !initial.empty() && initial[0].rank() > 0 && one_in(3);
  if (has_pointer) initial.push_back(convert(index_of({}, 3), i64));
  Values xs = one_in(5) ? Values{} : Values{first};
  while (one_in(3)) {
    const Type slice = any_type(body.cap_);
    xs.push_back(value_of({slice.dtype, prepended(length, slice.shape)}));
  }

  const Types slices = mapped(xs, [](Value x) { return Type{x.dtype(), sublist(x.shape(), 1)}; });
  const Values carries = sublist(body.begin_region(joined(ir::types_of(initial), slices)), 0, initial.size());
  Values outputs = mapped(carries, [&](Value carry) { return body.next_carry(carry); });
  if (has_pointer) {
    Shape window = carries[0].shape();
    window[0] = std::min(window[0], one_of<int64_t>({1, 2, window[0] / 2}));
    const Values starts(window.size(), carries.back());
    outputs[0] = dynamic_update_slice(carries[0], body.value_of({carries[0].dtype(), window}), starts);
    outputs.back() = carries.back() + (one_in(2) ? full_like(carries.back(), 1) : body.value_of({i64, {}}) & 1);
    const Value read = one_in(2) ? outputs[0] : carries[0];
    outputs.push_back(dynamic_slice(read, Values(window.size(), outputs.back()), window));
  }
  outputs = joined(outputs, body.loose_ends(2));
  if (outputs.empty() || one_in(4)) outputs.push_back(one_of(body.pool_));

  const OpPtr scan = make_scan(to_region(body.finish_region(outputs)), length, static_cast<int>(body.captured_.size()),
                               static_cast<int>(carries.size()), one_in(3));
  return first_of(builder_.add(scan, joined(body.captured_, initial, xs)));
}

// The first carry is the fuel, at most 7, so the loop ends. Some loops also stop on their data.
Value RandomScope::draw_while() {
  Values initial{convert(index_of({}, 8), i32) & 7};
  for (int64_t count = between(1, 3); count > 0; --count) initial.push_back(any_value());
  RandomScope body(style_, cap_, this);
  const Values carries = body.begin_region(ir::types_of(initial));
  const Values next =
      prepended(carries[0] - 1, mapped(sublist(carries, 1), [&](Value x) { return body.next_carry(x); }));
  Value condition = less(0, carries[0]);
  if (one_in(3)) condition = condition & less(body.value_of({style_.real, {}}), 1);
  const OpPtr loop = make_while(to_region(body.finish_region({condition})), to_region(body.finish_region(next)),
                                static_cast<int>(body.captured_.size()));
  return first_of(sublist(builder_.add(loop, joined(body.captured_, initial)), 1));
}

Value RandomScope::draw_cond() {
  const int64_t count = between(1, 3);
  const Value index = convert(index_of({}, count), i32);
  const Values shared = mapped(range(0, between(1, 2)), [&](int) { return any_value(); });
  Values captured;
  std::vector<Graph> graphs;
  for (int64_t b = 0; b < count; ++b) {
    RandomScope branch(style_, cap_, this);
    const Values results =
        mapped(branch.begin_region(ir::types_of(shared)), [&](Value x) { return branch.next_carry(x); });
    graphs.push_back(branch.finish_region(results));
    captured = joined(captured, branch.captured_);
  }
  // Every branch takes the captures of all.
  const Values arguments = joined(captured, shared);
  std::size_t end = 0;
  const auto widened = [&](const Graph& graph) {
    const std::size_t begin = std::exchange(end, end + graph.inputs.size() - shared.size());
    return make_region(ir::types_of(arguments), [&](Builder& builder, const Values& all) {
      return builder.inline_graph(graph, joined(sublist(all, begin, end), sublist(all, captured.size())));
    });
  };
  return first_of(cond(index, mapped(graphs, widened), arguments));
}

Value RandomScope::draw_checkpoint() {
  const Value x = any_value();
  RandomScope body(style_, cap_, this);
  body.begin_region({x.type()});
  const GraphPtr region = to_region(body.finish_region(body.loose_ends(2)));
  return first_of(checkpoint(builder_, region, joined(body.captured_, Values{x})));
}

}  // namespace cotan::test

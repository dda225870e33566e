// Loops, branches and printing.
#include <unordered_map>

#include "control/cond.h"
#include "control/print.h"
#include "control/regions.h"
#include "control/while.h"
#include "ops/support.h"
#include "stablehlo/counted_loop.h"

namespace cotan::stablehlo {
namespace {

using namespace ir;

Values loop_while(const Site& s) {
  if (s.op.regions.size() != 2) fail("it needs a condition and a body");
  const Region& text = s.op.regions[1];
  const std::size_t count = s.operands.size();
  if (text.operations.empty() || text.operations.back().operands.size() != count || text.parameters.size() != count ||
      s.op.regions[0].parameters.size() != count) {
    fail("its regions must take, and its body return, its {} operands", count);
  }
  // What the body hands back untouched is a constant of the loop.
  const Mask changes =
      mapped(range(0, count), [&](int i) { return text.operations.back().operands[i] != Use{text.parameters[i]}; });
  const Values fixed = mapped(range(0, count), [&](int i) { return changes[i] ? Value() : s[i]; });
  const Values initial = filtered(s.operands, changes);
  const Closure condition = s.region(0, fixed);
  Closure body = s.region(1, fixed);
  if (body.graph.outputs.size() != count || types_of(body.graph, body.graph.outputs) != types_of(s.operands) ||
      types_of(condition.graph, condition.graph.outputs) != Types{{boolean, {}}}) {
    fail("its condition must give a bool, and its body ({})", to_string(types_of(s.operands)));
  }
  body.graph.outputs = filtered(body.graph.outputs, changes);

  std::optional<Values> finals = as_scan(condition, body, initial);
  if (!finals) {
    WhileLoop loop(s.builder);
    const Values carries = loop.carries(initial);
    const auto run = [&](const Closure& region) {
      return loop.body().inline_graph(region.graph, joined(loop.constants(region.captured), carries));
    };
    const Value goes_on = run(condition)[0];
    finals = loop.finish(goes_on, run(body));
  }
  auto next = finals->begin();
  return mapped(range(0, count), [&](int i) { return changes[i] ? *next++ : s[i]; });
}

/// Every branch takes the captures of all.
Values branch(const Site& s, Value index) {
  const std::vector<Closure> regions = mapped(range(0, s.op.regions.size()), [&](int i) { return s.region(i); });
  Values arguments;
  std::unordered_map<ValueId, std::size_t> places;
  for (const Closure& region : regions) {
    for (const Value x : region.captured) {
      if (places.emplace(x.id, arguments.size()).second) arguments.push_back(x);
    }
  }
  const auto with_all = [&](const Closure& region) {
    return make_region(types_of(arguments), [&](Builder& builder, const Values& all) {
      return builder.inline_graph(region.graph, mapped(region.captured, [&](Value x) { return all[places.at(x.id)]; }));
    });
  };
  if (regions.empty()) fail("it has no branches");
  return cond(index, mapped(regions, with_all), arguments);
}

Values print(const Site& s) {
  const Attribute& format = s.get({"format"});
  if (!format.dense || format.dense->type.dtype != u8 || format.dense->type.size() > 1 << 20)
    fail("its format must be bytes");
  const Tensor bytes = format.dense->row_major();
  return s.builder.add(std::make_shared<Print>(std::string(bytes.elements<char>(), bytes.type.size())), s.operands);
}

}  // namespace

Importers control_importers() {
  // An index below zero takes the last branch too.
  const auto by_index = [](const Site& s) { return branch(s, select(less(s[0], 0), std::ssize(s.op.regions), s[0])); };
  return {{"stablehlo.while", loop_while},
          {"stablehlo.case", by_index},
          {"stablehlo.if", [](const Site& s) { return branch(s, convert(~s[0], i32)); }},
          {"cotan.debug_print", print}};
}

}  // namespace cotan::stablehlo

#include <cotan/einsum.h>

#include "array/call.h"
#include "base/lists.h"
#include "contract/evaluate.h"
#include "contract/syntax.h"

namespace cotan {

using namespace contraction;
using detail::Call;

namespace {

std::string bracketed(const Labels& labels) {
  const auto checked = [](const Label& label) {
    if (is_name(label.text)) return label.text;
    detail::refuse("\"{}\" is no label: a name is not empty, and has no space, comma or bracket", label.text);
  };
  return "[" + listed(labels, ",", checked) + "]";
}

Schedule schedule_of(const Subscripts& subscripts, const std::vector<Shape>& shapes, const EinsumOptions& options) {
  Expression expression = parse(subscripts.text(), shapes, Broadcasting::yes);
  std::optional<Steps> steps;
  if (!options.path.empty()) steps = steps_of(options.path, static_cast<int>(shapes.size()));
  return schedule(std::move(expression), shapes, steps, options.memory_limit);
}

}  // namespace

Subscripts::Subscripts(const std::vector<Labels>& operands, std::nullopt_t /*output*/, Where where) : where_(where) {
  const Call call("einsum", where);
  if (operands.empty()) detail::refuse("there are no operands");
  text_ = listed(operands, ",", bracketed);
}

Subscripts::Subscripts(const std::vector<Labels>& operands, const Labels& output, Where where)
    : Subscripts(operands, none, where) {
  const Call call("einsum", where);
  text_ += "->" + bracketed(output);
}

Array einsum(const Subscripts& subscripts, const Arrays& operands, const EinsumOptions& options) {
  const Call call("einsum", subscripts.where());
  return evaluate(schedule_of(subscripts, shapes_of(operands), options), operands,
                  {options.accumulator, options.result});
}

ContractionOrder einsum_path(const Subscripts& subscripts, const std::vector<Shape>& shapes,
                             const EinsumOptions& options) {
  const Call call("einsum", subscripts.where());
  return report(schedule_of(subscripts, shapes, options), shapes);
}

ContractionOrder einsum_path(const Subscripts& subscripts, const Arrays& operands, const EinsumOptions& options) {
  const Call call("einsum", subscripts.where());
  return einsum_path(subscripts, shapes_of(operands), options);
}

}  // namespace cotan

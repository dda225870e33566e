// ncon: einsum under the conventions of tensor networks.
#include <cotan/einsum.h>
#include <cotan/elementwise.h>

#include <map>

#include "array/call.h"
#include "base/lists.h"
#include "base/type.h"
#include "contract/evaluate.h"

namespace cotan {

using namespace contraction;
using detail::Call;
using detail::refuse;

namespace {

using LabelLists = std::vector<std::vector<int>>;
/// For each label, the tensor of each axis that has it.
using Holders = std::map<int, std::vector<int>>;

Holders checked_holders(const LabelLists& labels) {
  Holders holders;
  for (int tensor = 0; tensor < std::ssize(labels); ++tensor) {
    for (const int label : labels[tensor]) holders[label].push_back(tensor);
  }
  for (const auto& [label, tensors] : holders) {
    if (label == 0) refuse("tensor {} has label 0; labels are positive if summed and negative if kept", tensors[0]);
    if (tensors.size() == (label > 0 ? 2 : 1)) continue;
    refuse("label {} must appear {}, but is on tensors {}", label, label > 0 ? "twice" : "once", to_string(tensors));
  }
  return holders;
}

/// 1, 2, ... or -1, -2, ..., unless `given` has them in another order.
std::vector<int> labels_with_sign(const Holders& holders, bool positive, const std::vector<int>& given) {
  std::vector<int> labels;
  for (const auto& [label, tensors] : holders) {
    if ((label > 0) == positive) labels.push_back(label);
  }
  if (!positive) std::ranges::reverse(labels);
  if (given.empty()) return labels;
  if (!std::ranges::is_permutation(given, labels)) {
    refuse("the {} {} is not a permutation of the {} labels {}", positive ? "order" : "output", to_string(given),
           positive ? "positive" : "negative", to_string(labels));
  }
  return given;
}

/// Each label in turn joins the two tensors that have it. Any that are left are multiplied from the first on.
Steps steps_in_order(const Holders& holders, const std::vector<int>& order, int count) {
  std::vector<int> current = range(0, count);  // What each tensor has become part of.
  Steps steps;
  const auto join = [&](int first, int second) {
    const int left = current[first];
    const int right = current[second];
    if (left == right) return;
    const int made = count + static_cast<int>(steps.size());
    std::ranges::replace_if(current, [&](int tensor) { return tensor == left || tensor == right; }, made);
    steps.emplace_back(left, right);
  };
  for (const int label : order) join(holders.at(label)[0], holders.at(label)[1]);
  for (int tensor = 1; tensor < count; ++tensor) join(0, tensor);
  return steps;
}

Schedule schedule_of(const std::vector<Shape>& shapes, const LabelLists& labels, const NconOptions& options) {
  if (shapes.empty()) refuse("there are no tensors");
  if (labels.size() != shapes.size()) refuse("got {} tensors, but labels for {}", shapes.size(), labels.size());
  if (!options.conjugate.empty() && options.conjugate.size() != shapes.size()) {
    refuse("got {} tensors, but conjugation flags for {}", shapes.size(), options.conjugate.size());
  }
  const Holders holders = checked_holders(labels);
  const std::string text = listed(labels, ",", [](const std::vector<int>& own) { return to_string(own); }) + "->" +
                           to_string(labels_with_sign(holders, false, options.output));
  std::optional<Steps> steps;
  if (!options.order.empty()) {
    steps = steps_in_order(holders, labels_with_sign(holders, true, options.order), static_cast<int>(shapes.size()));
  }
  return schedule(parse(text, shapes, Broadcasting::no), shapes, steps, options.memory_limit);
}

}  // namespace

Array ncon(const Arrays& tensors, const LabelLists& labels, const NconOptions& options, Where where) {
  const Call call("ncon", where);
  const Schedule chosen = schedule_of(shapes_of(tensors), labels, options);
  Arrays operands = tensors;
  for (std::size_t i = 0; i < options.conjugate.size(); ++i) {
    if (options.conjugate[i] && is_complex(tensors[i].dtype())) operands[i] = conj(tensors[i]);
  }
  return evaluate(chosen, operands, {options.accumulator, options.result});
}

ContractionOrder ncon_path(const Arrays& tensors, const LabelLists& labels, const NconOptions& options, Where where) {
  const Call call("ncon", where);
  const std::vector<Shape> shapes = shapes_of(tensors);
  return report(schedule_of(shapes, labels, options), shapes);
}

}  // namespace cotan

#include "gradbench/evals/eval.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace gradbench {
namespace {

template <class T>
const T& find(const std::map<std::string, T>& entries, const std::string& name, const std::string& what) {
  if (const auto found = entries.find(name); found != entries.end()) return found->second;
  std::string known;
  for (const auto& entry : entries) known += " '" + entry.first + "'";
  throw std::invalid_argument("there is no " + what + " '" + name + "'" + (known.empty() ? "" : " among" + known));
}

std::string text_of(const ct::Shape& shape) {
  std::string text;
  for (const std::int64_t extent : shape)
    text += (text.empty() ? "" : ",") + (extent < 0 ? "any" : std::to_string(extent));
  return "[" + text + "]";
}

}  // namespace

const ct::Array& Input::array(const std::string& name, const ct::Shape& shape) const {
  const ct::Array& field = find(fields, name, "input field");
  if (!std::ranges::equal(field.shape(), shape,
                          [](auto given, auto wanted) { return wanted < 0 || given == wanted; })) {
    throw std::invalid_argument("'" + name + "' has shape " + text_of(field.shape()) + ", not " + text_of(shape));
  }
  return field;
}

std::int64_t Input::size(const std::string& name) const {
  const double value = array(name, {}).item();
  if (value < 1 || value >= 0x1p31 || value != std::floor(value)) {
    throw std::invalid_argument("'" + name + "' must be a whole number from 1 to 2^31 - 1");
  }
  return static_cast<std::int64_t>(value);
}

ct::Array Input::indices(const std::string& name, const ct::Shape& shape, std::int64_t lowest, std::int64_t end) const {
  const ct::Array& field = array(name, shape);
  if (!ct::all((field >= lowest) & (field < end) & (field == ct::floor(field)))) {
    throw std::invalid_argument("'" + name + "' must hold whole numbers from " + std::to_string(lowest) + " to " +
                                std::to_string(end - 1));
  }
  return ct::astype(field, ct::i32);
}

Eval find_eval(const std::string& name) {
  const std::map<std::string, Eval (*)()> evals = {
      {"ba", ba},     {"det", det},       {"gmm", gmm},           {"hello", hello},
      {"ht", ht},     {"kmeans", kmeans}, {"llsq", llsq},         {"lse", lse},
      {"lstm", lstm}, {"ode", ode},       {"particle", particle}, {"saddle", saddle}};
  return find(evals, name, "eval")();
}

Workload find_workload(const std::string& eval, const std::string& function, const Input& input) {
  return find(find_eval(eval), function, "function")(input);
}

}  // namespace gradbench

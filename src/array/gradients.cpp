#include <cotan/gradients.h>
#include <cotan/transforms.h>

#include "array/program_data.h"
#include "array/tracing.h"
#include "base/lists.h"

namespace cotan {

using namespace detail;

namespace {

void check_request(const ProgramData& program, const std::vector<int>& argnums) {
  const std::vector<Type>& results = program.outputs;
  if (results.size() != 1 || results[0].rank() != 0 || !is_float(results[0].dtype)) {
    refuse("the program must have one result, a float scalar, but it has {}",
           results.empty() ? "none" : to_string(results));
  }
  std::vector<bool> chosen(program.inputs.size());
  for (const int argnum : argnums) {
    if (argnum < 0 || argnum >= std::ssize(chosen)) {
      refuse("there is no argument {}: the program has {}, numbered from 0", argnum, chosen.size());
    }
    if (chosen[argnum]) refuse("argument {} is listed twice", argnum);
    chosen[argnum] = true;
    const Type& type = program.inputs[argnum];
    if (!is_float(type.dtype) && !is_complex(type.dtype)) {
      refuse("cannot differentiate with respect to argument {}: it is {}, not a float", argnum, to_string(type));
    }
  }
}

}  // namespace

Program with_gradients(const Program& program, const std::vector<int>& argnums, Where where) {
  const Call call("with_gradients", where);
  const ProgramData& data = *Access::data(program);
  check_request(data, argnums);
  const auto both = [&](const Arrays& inputs) {
    const Call inner("with_gradients", where);
    const auto of_chosen = [&](const Arrays& chosen) {
      const Call innermost("with_gradients", where);
      Arrays all = inputs;
      for (std::size_t i = 0; i < chosen.size(); ++i) all[argnums[i]] = chosen[i];
      return call_graph(data.graph, all);
    };
    const auto [value, gradients] = detail::value_and_grad(of_chosen, picked(inputs, argnums), where);
    return joined(value, gradients);
  };
  const auto parameter_of = [](const Type& type) { return Parameter{type}; };
  return ProgramData::program_of(trace_function(both, mapped(data.inputs, parameter_of)).graph);
}

}  // namespace cotan

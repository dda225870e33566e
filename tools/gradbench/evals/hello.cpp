// The square of a number, and its derivative.
#include "gradbench/evals/eval.h"

namespace gradbench {

Eval hello() {
  return {{"square", [](const Input& input) { return workload(ct::square, input.array("", {})); }},
          {"double", [](const Input& input) { return workload(ct::grad(ct::square), input.array("", {})); }}};
}

}  // namespace gradbench

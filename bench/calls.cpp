#include <cotan/cotan.h>
#include <fmt/core.h>

#include "benchmarks.h"
#include "timing.h"

namespace bench {

void calls(double seconds) {
  namespace ct = cotan;
  const ct::Arrays inputs{ct::Array(3.0)};
  const ct::Executable executable = ct::compile(ct::trace(ct::grad(ct::square), inputs[0]));
  const ct::Arrays outputs = executable.allocate_outputs();
  const auto jitted = ct::jit(ct::grad(ct::square));
  const std::vector<Timing> times =
      take_turns({[&] { executable.run(inputs, outputs); }, [&] { jitted(inputs[0]); }}, seconds);
  fmt::print("| Call | ns |\n|---|---|\n");
  fmt::print("| `Executable::run`, into the caller's arrays | {:.0f} |\n", 1e9 * times[0].median);
  fmt::print("| A `jit` function, returning a new array | {:.0f} |\n", 1e9 * times[1].median);
}

}  // namespace bench

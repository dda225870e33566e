#include "stablehlo/stablehlo.h"

#include <cotan/stablehlo.h>

#include "array/array_data.h"
#include "array/program_data.h"
#include "base/float_mode.h"

namespace cotan {

Program from_stablehlo(std::string_view text, std::string_view name) {
  const DefaultFloatMode mode;
  return detail::ProgramData::program_of(stablehlo::import_graph(text, name));
}

std::string to_stablehlo(const Program& program) {
  return stablehlo::export_graph(detail::Access::data(program)->graph);
}

}  // namespace cotan

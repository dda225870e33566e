#include "backend/cpu/object.h"

#include <cotan/object.h>

#include "array/array_data.h"
#include "array/beside.h"
#include "array/call.h"
#include "array/program_data.h"

namespace cotan {

ObjectCode to_object(const Program& program, const ObjectOptions& options, Where where) {
  const detail::Call call("to_object", where);
  return detail::located([&] {
    const cpu::Machine machine = cpu::cross_machine(options.target, options.cpu);
    cpu::ObjectFiles files = cpu::compile_object(detail::Access::data(program)->graph, options.name, machine,
                                                 options.numerics == Numerics::Fast);
    return ObjectCode{std::move(files.object), std::move(files.header)};
  });
}

void save_object(const std::string& path, const Program& program, const ObjectOptions& options, Where where) {
  const detail::Call call("save_object", where);
  const std::string beside = detail::path_beside(path, "object", ".h", "header");
  const ObjectCode code = to_object(program, options);
  detail::save_both(path, code.object, beside, code.header);
}

}  // namespace cotan

#include "backend/cpu/object.h"

#include <cotan/object.h>

#include <filesystem>

#include "array/array_data.h"
#include "array/call.h"
#include "array/program_data.h"
#include "base/file.h"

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
  const std::string beside = std::filesystem::path(path).replace_extension(".h");
  if (beside == path) detail::refuse("{} would be both the object and its header; name the object .o", path);
  if (std::error_code ignored; std::filesystem::is_other(path, ignored))
    detail::refuse("{} is a device or a pipe, but an object must be a file, to have its header beside it", path);
  const ObjectCode code = to_object(program, options);
  detail::located([&] {
    // Both are written before either replaces anything.
    AtomicFile object(path);
    AtomicFile header(beside);
    object.write(code.object);
    header.write(code.header);
    object.commit();
    header.commit();
  });
}

}  // namespace cotan

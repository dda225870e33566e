#include "backend/gpu/program.h"

#include "backend/gpu/printer.h"
#include "base/check.h"
#include "base/float_mode.h"

namespace cotan::gpu {
namespace {

class ProgramWriter {
 public:
  ProgramWriter(const plan::Plan& plan, const Dialect& dialect, int64_t most_parameters, std::string name)
      : name_(std::move(name)),
        program_{.dialect = &dialect, .arena_bytes = plan.workspace.bytes()},
        output_{dialect, *plan.module, [this](kernel::BufferId id) { return place_of(id); }, most_parameters} {
    for (const kernel::Kernel& part : plan.kernels) program_.parts.push_back(commands_of(part.steps));
  }

  Program finish() && {
    const Dialect& dialect = output_.dialect;
    program_.uses_f64 = output_.uses_f64;
    program_.source =
        fmt::format("// Written by Cotan. Compile with {}\n{}{}{}{}", listed(dialect.options, " ", std::identity()),
                    dialect.prelude, output_.uses_f64 ? dialect.doubles : "",
                    listed(output_.definitions, "", std::identity()), text_);
    return std::move(program_);
  }

 private:
  Place place_of(kernel::BufferId id) {
    const kernel::Buffer& buffer = output_.module.buffers[id];
    if (buffer.is_temporary()) return {kArena, buffer.position, buffer.bytes()};
    if (buffer.storage != kernel::Storage::constant)
      return {kFirstGiven + static_cast<int>(buffer.position), -buffer.offsets().low * size_of(buffer.dtype),
              buffer.bytes()};
    std::string& bytes = program_.constants;
    const auto [entry, is_new] = constants_.emplace(id, std::ssize(bytes));
    if (is_new) {
      bytes.append(reinterpret_cast<const char*>(buffer.data.data), buffer.bytes());
      bytes.resize(plan::round_up(std::ssize(bytes), plan::kCacheLine));
    }
    return {kConstants, entry->second, buffer.bytes()};
  }

  Command launch(const kernel::Step& step) {
    PrintedKernel kernel = print_kernel(output_, step, counters_);
    const int64_t threads = extent_of(step.thread);
    const auto text_of = [&](const std::string& name) {
      return fmt::format("\n{} {{\n{}}}\n",
                         fmt::format(fmt::runtime(output_.dialect.kernel), fmt::arg("name", name),
                                     fmt::arg("threads", threads), fmt::arg("parameters", kernel.parameters)),
                         kernel.body);
    };
    const auto [entry, is_new] = known_.emplace(text_of(std::to_string(kernel.shared_bytes)), program_.kernels.size());
    if (is_new) {
      program_.kernels.push_back({fmt::format("{}_{}", name_, entry->second), threads, kernel.shared_bytes});
      text_ += text_of(program_.kernels.back().name);
    }
    return {.index = entry->second, .count = extent_of(step.variable), .arguments = std::move(kernel.arguments)};
  }

  Command command_of(const kernel::Step& step) {
    if (step.action == kernel::Action::launch) return launch(step);
    Command command{.action = step.action, .index = step.host_call, .fetched = step.fetched};
    command.places = mapped(step.condition ? kernel::loads_of({&step.condition, 1}) : step.places,
                            [&](kernel::Expr load) { return place_of(load->buffer()); });
    if (step.action == kernel::Action::branch) {
      ensure(step.condition->opcode == ir::Opcode::less_equal && is_constant(step.condition->operands[1]),
             "the host's branches compare an index with a constant");
      command.count = step.condition->operands[1]->scalar().to_int();
    }
    if (step.variable) command.count = extent_of(counters_.emplace_back(step.variable));
    command.body = commands_of(step.body);
    command.otherwise = commands_of(step.last);
    if (step.variable) counters_.pop_back();
    return command;
  }

  Commands commands_of(const kernel::Block& block) {
    return mapped(block, [&](const kernel::Step& step) { return command_of(step); });
  }

  std::string name_;
  Program program_;
  Output output_;
  std::string text_;
  std::unordered_map<kernel::BufferId, int64_t> constants_;
  std::unordered_map<std::string, int64_t> known_;
  kernel::Exprs counters_;
};

}  // namespace

plan::Plan make_plan(const ir::Graph& graph, std::span<const Strides> strides, plan::Gpu limits,
                     const backend::Options& options, std::shared_ptr<const plan::Library> library) {
  limits.uses_matrix_unit &= options.fast;
  limits.uses_tf32 = options.tf32;
  limits.fuses_loops = options.fuse_loops;
  // Every processor reaches the one cache that matters.
  const plan::Target target{.l2_bytes = int64_t{4} << 20, .gpu = limits};
  const DefaultFloatMode mode;  // Constants are folded here.
  return plan::make_plan(graph, strides, target,
                         {options.donors, options.output_strides, options.fast, std::move(library)});
}

Program write_program(const plan::Plan& plan, const Dialect& dialect, int64_t most_parameters,
                      const std::string& name) {
  const DefaultFloatMode mode;
  return ProgramWriter(plan, dialect, most_parameters, name).finish();
}

}  // namespace cotan::gpu

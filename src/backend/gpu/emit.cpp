#include "backend/gpu/emit.h"

#include <charconv>
#include <nlohmann/json.hpp>

#include "base/check.h"
#include "base/printable.h"

namespace cotan::gpu {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kLaunchPlanVersion = 1;

plan::Gpu cuda_limits(const std::string& target) {
  int version = 0;
  if (target.starts_with("sm_")) std::from_chars(target.data() + 3, target.data() + target.size(), version);
  // NVIDIA's suffixes ask for the features of one architecture, or of its family.
  const std::string plain = fmt::format("sm_{}", version);
  const bool is_named =
      target == plain || (version >= 90 && target == plain + 'a') || (version >= 100 && target == plain + 'f');
  if (!target.empty() && (!is_named || version < 70))
    fail("\"{}\" is no target for cuda; name an architecture from sm_70 on, such as sm_90", target);
  const int64_t shared_kilobytes = version == 80 ? 163 : version == 90 || version == 100 ? 227 : version > 80 ? 99 : 48;
  return {.shared_bytes = shared_kilobytes << 10, .has_shuffles = true, .uses_matrix_unit = version >= 80};
}

plan::Gpu hip_limits(const std::string& target) {
  const bool is_named = target.starts_with("gfx") && target.size() >= 6 && target.size() <= 7 &&
                        target.find_first_not_of("0123456789", 3) >= target.size() - 1 &&
                        std::isxdigit(static_cast<unsigned char>(target.back())) != 0;
  if (!target.empty() && !is_named) fail("\"{}\" is no target for hip; name an architecture such as gfx942", target);
  // Whole waves of 64 are whole waves of 32 too.
  return {.wave = target.size() == 7 ? 32 : 64, .shared_bytes = 64 << 10, .has_shuffles = true};
}

std::string memory_name(int memory, std::size_t inputs) {
  if (memory < kFirstGiven) return memory == kArena ? "arena" : "constants";
  const std::size_t given = memory - kFirstGiven;
  return given < inputs ? fmt::format("input {}", given) : fmt::format("output {}", given - inputs);
}

Json to_json(const Program& program, const Commands& commands, std::size_t inputs) {
  Json list = Json::array();
  for (const Command& command : commands) {
    if (command.action == kernel::Action::call) fail("the program calls debug_print, which needs Cotan's runtime");
    Json& entry = list.emplace_back();
    if (command.action == kernel::Action::launch) {
      entry = {
          {"launch", program.kernels[command.index].name}, {"blocks", command.count}, {"arguments", Json::array()}};
      for (const auto& [kind, value] : command.arguments) {
        entry["arguments"].push_back(kind == Argument::Kind::memory
                                         ? Json{{"memory", memory_name(static_cast<int>(value), inputs)}}
                                         : Json{{kind == Argument::Kind::number ? "number" : "counter", value}});
      }
      continue;
    }
    const auto place = [&] {
      return Json{{"memory", memory_name(command.places[0].memory, inputs)}, {"offset", command.places[0].offset}};
    };
    if (command.action == kernel::Action::loop) entry["for"] = command.count;
    if (command.action == kernel::Action::repeat) entry["while"] = place();
    if (command.action == kernel::Action::branch) entry = {{"if", place()}, {"at_most", command.count}};
    entry["do"] = to_json(program, command.body, inputs);
    if (command.action == kernel::Action::branch) entry["else"] = to_json(program, command.otherwise, inputs);
  }
  return list;
}

Json to_json(const std::vector<Type>& types) {
  return mapped(types, [](const Type& type) {
    return Json{{"type", name_of(type.dtype)}, {"shape", type.shape}, {"bytes", type.bytes()}};
  });
}

std::string to_hex(const std::string& bytes) {
  std::string digits;
  for (const unsigned char byte : bytes) digits += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
  return digits;
}

}  // namespace

plan::Gpu limits_of(const Dialect& dialect, const std::string& target) {
  if (dialect.name == "cuda") return cuda_limits(target);
  if (dialect.name == "hip") return hip_limits(target);
  if (!target.empty()) fail("{} source is the same for every GPU, and takes no target", dialect.name);
  const bool is_metal = dialect.name == "metal";
  return {.processors = 32,
          .threads = 256,
          .shared_bytes = (32 << 10) - 64,
          .parameters = is_metal ? 31 : 128,
          .has_shuffles = is_metal};
}

Emitted emit(const ir::Graph& graph, const Dialect& dialect, const std::string& target, const std::string& name,
             const backend::Options& options) {
  const auto is_word = [](unsigned char c) { return c < 128 && (std::isalnum(c) != 0 || c == '_'); };
  if (name.empty() || !std::ranges::all_of(name, is_word) || std::isalpha(name[0]) == 0)
    fail("the name \"{}\" must be a letter, and then letters, digits and underscores", printable(name));
  const plan::Gpu limits = limits_of(dialect, target);
  const std::vector<Type> inputs = ir::types_of(graph, graph.inputs);
  const plan::Plan plan =
      make_plan(graph, mapped(inputs, [](const Type& type) { return row_major_strides(type.shape); }), limits, options);
  Program program = write_program(plan, dialect, limits.parameters, name);
  if (program.uses_f64 && dialect.doubles.empty()) fail("the program computes in f64, which {} lacks", dialect.name);

  Json json{{"version", kLaunchPlanVersion},
            {"language", dialect.name},
            {"options", dialect.options},
            {"inputs", to_json(inputs)},
            {"outputs", to_json(ir::types_of(graph, graph.outputs))},
            {"arena_bytes", program.arena_bytes},
            {"kernels", Json::object()}};
  for (const KernelShape& kernel : program.kernels)
    json["kernels"][kernel.name] = {{"threads", kernel.threads}, {"shared_bytes", kernel.shared_bytes}};
  Commands all;
  for (Commands& part : program.parts) std::ranges::move(part, std::back_inserter(all));
  json["steps"] = to_json(program, all, inputs.size());
  json["constants"] = to_hex(program.constants);
  return {std::move(program.source), json.dump(1) + "\n"};
}

}  // namespace cotan::gpu

// The C function does what the runtime does for a compiled program: it fills a Context and sets the floating-point
// mode.
#include "backend/cpu/object.h"

#include <algorithm>
#include <array>
#include <cstddef>

#include "backend/cpu/codegen.h"
#include "backend/cpu/jit.h"
#include "base/check.h"
#include "base/complex.h"
#include "base/float_mode.h"
#include "base/printable.h"
#include "graph/op.h"

namespace cotan::cpu {
namespace {

/// Whether C, C++, the header's includes or the object's own calls of libm have another use for it.
bool is_taken(const std::string& name) {
  constexpr std::string_view kTaken =
      " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return co_yield"
      " compl concept const const_cast consteval constexpr constinit continue decltype default delete do double"
      " dynamic_cast else enum explicit export extern false float for friend goto if inline int long main mutable"
      " namespace new noexcept not not_eq nullptr operator or or_eq private protected public register"
      " reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast std struct"
      " switch template this thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned"
      " using virtual void volatile while xor xor_eq"
      " linux unix NULL"
      " ceil ceilf floor floorf fma fmaf rint rintf ";
  const bool is_reserved = name.starts_with("__") || (name[0] == '_' && name[1] >= 'A' && name[1] <= 'Z');
  const bool is_type =
      name.ends_with("_t") && (name.starts_with("int") || name.starts_with("uint") || name.find("char") <= 1);
  const auto begins = [&](const char* start) { return name.starts_with(start); };
  const auto ends = [&](const char* end) { return name.ends_with(end); };
  const bool is_limit =
      std::ranges::any_of(std::array{"INT", "UINT", "PTRDIFF_", "SIG_ATOMIC_", "SIZE_", "WCHAR_", "WINT_"}, begins) &&
      std::ranges::any_of(std::array{"_MIN", "_MAX", "_WIDTH", "_C"}, ends);
  return is_reserved || is_type || is_limit || kTaken.find(' ' + name + ' ') != std::string_view::npos;
}

void require_identifier(const std::string& name) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; };
  const bool is_word = !name.empty() && is_letter(name[0]) &&
                       std::ranges::all_of(name, [&](char c) { return is_letter(c) || (c >= '0' && c <= '9'); });
  if (!is_word) fail("\"{}\" cannot name a C function: use letters, digits and underscores", printable(name));
  if (is_taken(name)) fail("\"{}\" cannot name a C function: C or C++ reserves it", name);
}

std::string_view c_type_of(DType dtype) {
  constexpr std::array kNames{"bool",     "int8_t",   "int16_t",  "int32_t",  "int64_t", "uint8_t", "uint16_t",
                              "uint32_t", "uint64_t", "uint16_t", "uint16_t", "float",   "double"};
  return kNames[static_cast<std::size_t>(part_type(dtype))];
}

std::string header_for(const ir::Graph& graph, const std::string& name, const Machine& machine, int64_t workspace) {
  std::string prefix = name;
  for (char& c : prefix) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  std::string parameters;
  const auto declare = [&](const std::vector<ir::ValueId>& values, const char* qualifier, const char* role) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Type& type = graph.types[values[i]];
      parameters +=
          fmt::format("    {}{}* {}{}, /* {} */\n", qualifier, c_type_of(type.dtype), role, i, to_string(type));
    }
  };
  declare(graph.inputs, "const ", "input");
  declare(graph.outputs, "", "output");
  return fmt::format(
      R"(/* Written by Cotan for {triple}, processor {cpu}.{needs} */
#ifndef COTAN_{name}_H
#define COTAN_{name}_H

#include <stdbool.h>
#include <stdint.h>

#define {prefix}_WORKSPACE_BYTES {workspace}

#ifdef __cplusplus
extern "C" {{
#endif

/* Arrays are row-major; a complex element is its two parts, and an f16 or bf16 its bits. No output may overlap another
 * argument. The workspace has {prefix}_WORKSPACE_BYTES of any contents, best aligned to 64, and may be null if that is
 * 0. Calls that have workspaces of their own may run at once. */
void {name}(
{parameters}    void* workspace);

#ifdef __cplusplus
}}
#endif

#endif
)",
      fmt::arg("triple", machine.triple), fmt::arg("cpu", machine.cpu), fmt::arg("name", name),
      fmt::arg("needs", machine.is_x86() && machine.target.vector_bytes < 32 ? " It lacks FMA, so link with -lm." : ""),
      fmt::arg("prefix", prefix), fmt::arg("workspace", workspace), fmt::arg("parameters", parameters));
}

std::string define_constants(const kernel::Module& module) {
  std::string text;
  for (std::size_t id = 0; id < module.buffers.size(); ++id) {
    const Tensor& data = module.buffers[id].data;
    if (module.buffers[id].storage != kernel::Storage::constant) continue;
    const Tensor bytes = data.row_major();
    text += fmt::format("@constant.{} = private constant [{} x i8] c\"", id, data.type.bytes());
    for (const std::byte byte : std::span(bytes.data, data.type.bytes())) {
      text += {'\\', "0123456789ABCDEF"[static_cast<int>(byte) >> 4], "0123456789ABCDEF"[static_cast<int>(byte) & 15]};
    }
    text += "\", align 64\n";
  }
  return text;
}

/// The lines that go before and after the call, and the declarations that they need.
struct FloatMode {
  std::string_view enter;
  std::string_view leave;
  std::string_view declarations;
};

constexpr FloatMode kX86Mode{R"(  %saved = alloca i32
  %default = alloca i32
  store i32 8064, ptr %default
  call void @llvm.x86.sse.stmxcsr(ptr %saved)
  call void @llvm.x86.sse.ldmxcsr(ptr %default)
)",
                             "  call void @llvm.x86.sse.ldmxcsr(ptr %saved)\n",
                             "declare void @llvm.x86.sse.stmxcsr(ptr)\ndeclare void @llvm.x86.sse.ldmxcsr(ptr)\n"};
constexpr FloatMode kArmMode{
    "  %saved = call i64 @llvm.aarch64.get.fpcr()\n  call void @llvm.aarch64.set.fpcr(i64 0)\n",
    "  call void @llvm.aarch64.set.fpcr(i64 %saved)\n",
    "declare i64 @llvm.aarch64.get.fpcr()\ndeclare void @llvm.aarch64.set.fpcr(i64)\n"};

std::string define_function(const std::string& name, std::size_t arrays, const Machine& machine) {
  std::string parameters;
  std::string body =
      fmt::format("  %buffers = alloca [{} x ptr]\n  %context = alloca [{} x i8], align 8\n", arrays, sizeof(Context));
  const auto store = [&](const std::string& value, std::string_view table, std::size_t offset) {
    body += fmt::format("  %{0}.{1} = getelementptr i8, ptr %{0}, i64 {1}\n  store ptr {2}, ptr %{0}.{1}\n", table,
                        offset, value);
  };
  for (std::size_t i = 0; i < arrays; ++i) {
    parameters += fmt::format("ptr %array{}, ", i);
    store(fmt::format("%array{}", i), "buffers", i * sizeof(void*));
  }
  store("%buffers", "context", offsetof(Context, buffers));
  store("%workspace", "context", offsetof(Context, workspace));
  const FloatMode& mode = machine.is_x86() ? kX86Mode : kArmMode;
  return fmt::format(
      "define void @{}({}ptr %workspace) nounwind {{\n{}{}  call void {}(ptr %context)\n{}  ret void\n}}\n{}", name,
      parameters, body, mode.enter, kStandaloneEntry, mode.leave, mode.declarations);
}

}  // namespace

ObjectFiles compile_object(const ir::Graph& graph, const std::string& name, const Machine& machine, bool fast) {
  require_identifier(name);
  if (has_effects(graph)) fail("an object cannot call debug_print, since it has no runtime; take the call out");
  const DefaultFloatMode mode;
  const std::vector<Strides> strides =
      mapped(graph.inputs, [&](ir::ValueId id) { return row_major_strides(graph.types[id].shape); });
  const plan::Plan plan = plan::make_plan(graph, strides, machine.target, {.fast = fast});
  const std::string code =
      to_llvm(plan, machine, true) + define_function(name, graph.inputs.size() + graph.outputs.size(), machine);
  return {to_object(code, define_constants(*plan.module), machine),
          header_for(graph, name, machine, plan.workspace.bytes())};
}

}  // namespace cotan::cpu

#include "backend/cpu/writer.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/check.h"
#include "base/lists.h"

namespace cotan::cpu {
namespace {

int bits_of(DType dtype) { return dtype == boolean ? 1 : 8 * size_of(dtype); }

/// The half types are moved as integers.
bool is_machine_float(DType dtype) { return dtype == f32 || dtype == f64; }

}  // namespace

int padded_width(int width) { return static_cast<int>(std::bit_ceil(static_cast<unsigned>(width))); }

std::string type_name(DType dtype, int width) {
  ensure(!is_complex(dtype), "the type has a machine form");
  const std::string element = dtype == f32 ? "float" : dtype == f64 ? "double" : fmt::format("i{}", bits_of(dtype));
  return width == 1 ? element : fmt::format("<{} x {}>", width, element);
}

std::string Register::type() const { return type_name(dtype, width); }

std::string Register::mangled() const {
  return fmt::format("{}{}{}", width == 1 ? "" : fmt::format("v{}", width), is_machine_float(dtype) ? 'f' : 'i',
                     bits_of(dtype));
}

Register literal(Scalar value, int width) {
  const int unused = 64 - bits_of(value.dtype);
  const std::string text = is_machine_float(value.dtype)
                               ? fmt::format("0x{:016X}", std::bit_cast<uint64_t>(value.to_double()))
                               : std::to_string(static_cast<int64_t>(value.bits << unused) >> unused);
  return {width == 1 ? text : fmt::format("splat ({} {})", type_name(value.dtype), text), value.dtype, width};
}

Register ramp(DType dtype, int width, int64_t step) {
  std::string text;
  for (int lane = 0; lane < width; ++lane) {
    const auto element = static_cast<int64_t>(static_cast<uint64_t>(step) * lane);
    text += (lane == 0 ? "<" : ", ") + literal(Scalar::from_int(dtype, element)).typed();
  }
  return {text + ">", dtype, width};
}

std::string Writer::new_name() { return fmt::format("%v{}", names_++); }
void Writer::line(const std::string& instruction) { levels[level].append("  ").append(instruction).append("\n"); }
void Writer::label(const std::string& name) {
  levels[level].append(name, 1).append(":\n");
  accesses_ = 0;
}

/// LLVM's schedulers compare each access with every other in its block. This fence stops them, and is no instruction.
void Writer::count_access() {
  constexpr int kAccessesBetweenFences = 64;
  if (++accesses_ % kAccessesBetweenFences == 0) line(R"(fence syncscope("singlethread") seq_cst)");
}

std::string Writer::pointer(const std::string& instruction) {
  std::string name = new_name();
  line(name + " = " + instruction);
  return name;
}

Register Writer::value(DType dtype, int width, const std::string& instruction) {
  return {pointer(instruction), dtype, width};
}

Register Writer::binary(const char* instruction, const Register& a, const Register& b) {
  return value(a.dtype, a.width, fmt::format("{} {}, {}", instruction, a.typed(), b.name));
}

Register Writer::compare(const std::string& predicate, const Register& a, const Register& b) {
  return value(boolean, a.width,
               fmt::format("{}cmp {} {}, {}", is_float(a.dtype) ? 'f' : 'i', predicate, a.typed(), b.name));
}

Register Writer::cast(const char* instruction, const Register& a, DType dtype) {
  if (type_name(dtype) == type_name(a.dtype)) return {a.name, dtype, a.width};
  return value(dtype, a.width, fmt::format("{} {} to {}", instruction, a.typed(), type_name(dtype, a.width)));
}

Register Writer::select(const Register& condition, const Register& a, const Register& b) {
  return value(a.dtype, a.width, fmt::format("select {}, {}, {}", condition.typed(), a.typed(), b.typed()));
}

std::string Writer::call(const std::string& result, const std::string& name,
                         const std::vector<std::pair<std::string, std::string>>& arguments) {
  std::string types;
  std::string values;
  for (const auto& [type, argument] : arguments) {
    types += (types.empty() ? "" : ", ") + type;
    values += fmt::format("{}{} {}", values.empty() ? "" : ", ", type, argument);
  }
  declarations_.insert(fmt::format("declare {} @{}({})\n", result, name, types));
  const std::string instruction = fmt::format("call {} @{}({})", result, name, values);
  if (result != "void") return pointer(instruction);
  line(instruction);
  return {};
}

Register Writer::intrinsic(const std::string& name, std::span<const Register> operands) {
  std::vector<std::pair<std::string, std::string>> arguments;
  for (const Register& operand : operands) arguments.emplace_back(operand.type(), operand.name);
  const Register& first = operands[0];
  return {call(first.type(), fmt::format("llvm.{}.{}", name, first.mangled()), arguments), first.dtype, first.width};
}

Register Writer::shuffle(const Register& a, const Register& b, const std::vector<int>& picks) {
  const auto as_vector = [&](const Register& r) {
    if (r.width > 1) return r.typed();
    const std::string type = fmt::format("<1 x {}>", r.type());
    return type + " " +
           (r.name == "poison" ? r.name : pointer(fmt::format("insertelement {} poison, {}, i32 0", type, r.typed())));
  };
  const auto count = static_cast<int>(picks.size());
  if (count == 1) {
    const Register& source = picks[0] < a.width ? a : b;
    return a.width == 1
               ? source
               : value(a.dtype, 1, fmt::format("extractelement {}, i32 {}", source.typed(), picks[0] % a.width));
  }
  std::string mask;
  for (const int pick : picks)
    mask += fmt::format("{}i32 {}", mask.empty() ? "" : ", ", pick < 0 ? "poison" : std::to_string(pick));
  const std::string first = as_vector(a);
  const std::string second = as_vector(b);
  return value(a.dtype, count, fmt::format("shufflevector {}, {}, <{} x i32> <{}>", first, second, count, mask));
}

Register Writer::slice(const Register& a, int first, int count) {
  if (first == 0 && count == a.width) return a;
  std::vector<int> picks(count);
  for (int i = 0; i < count; ++i) picks[i] = first + i < a.width ? first + i : -1;
  return shuffle(a, {"poison", a.dtype, a.width}, picks);
}

Register Writer::splat(const Register& a, int width) {
  return a.width == width ? a : shuffle(a, {"poison", a.dtype, 1}, std::vector<int>(width, 0));
}

Register Writer::concatenate(std::vector<Register> parts) {
  while (parts.size() > 1) {
    std::vector<Register> pairs;
    for (std::size_t i = 0; i + 1 < parts.size(); i += 2) {
      const Register& a = parts[i];
      const Register& b = parts[i + 1];
      const int common = std::max(a.width, b.width);
      std::vector<int> picks(a.width + b.width);
      std::iota(picks.begin(), picks.begin() + a.width, 0);
      std::iota(picks.begin() + a.width, picks.end(), common);
      const Register low = slice(a, 0, common);
      pairs.push_back(shuffle(low, slice(b, 0, common), picks));
    }
    if (parts.size() % 2 != 0) pairs.push_back(parts.back());
    parts = std::move(pairs);
  }
  return parts[0];
}

Register Writer::together(const Register& a, int lanes) {
  std::vector<Register> parts;
  for (int first = 0; first < a.width; first += lanes) parts.push_back(slice(a, first, lanes));
  const std::vector<int> numbers = range(0, parts.size());
  const std::string types = listed(parts, ", ", [](const Register& part) { return part.type(); });
  const std::string all =
      pointer(fmt::format(R"(call {{{}}} asm "", "{},{}"({}) memory(none) nounwind)", types,
                          listed(numbers, ",", [&](int /*number*/) { return machine.is_x86() ? "=v" : "=w"; }),
                          listed(numbers, ",", [](int number) { return std::to_string(number); }),
                          listed(parts, ", ", [](const Register& part) { return part.typed(); })));
  for (const int i : numbers) parts[i].name = pointer(fmt::format("extractvalue {{{}}} {}, {}", types, all, i));
  return slice(concatenate(std::move(parts)), 0, a.width);
}

}  // namespace cotan::cpu

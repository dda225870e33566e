#include "kernel/print.h"

#include <fmt/core.h>

#include <algorithm>

#include "kernel/rewrite.h"

namespace cotan::kernel {
namespace {

/// Deeper expressions are cut by a name, so that lines stay short.
constexpr int kMaxPrintedDepth = 4;

/// The line that opens a step with a body.
std::string heading(const Step& step, const ExprPrinter& printer) {
  if (step.action == Action::repeat) return "while " + printer(step.condition);
  if (step.action == Action::function) return "function";
  if (step.action == Action::branch) return "if " + printer(step.condition);
  if (step.action == Action::launch) {
    return fmt::format("launch blocks {} < {}, threads {} < {}", ExprPrinter({})(step.variable),
                       extent_of(step.variable), ExprPrinter({})(step.thread), extent_of(step.thread));
  }
  if (step.first && (step.stride > 1 || !is_constant(step.first))) {
    return fmt::format("for i{} < {} from {} by {}", step.variable->value, extent_of(step.variable),
                       printer(step.first), step.stride);
  }
  return fmt::format("for i{} < {}{}", step.variable->value, extent_of(step.variable),
                     step.binding == Binding::threads ? " on threads" : "");
}

void print(const Block& block, const std::string& indent, std::string& text) {
  for (const Step& step : block) {
    const ExprPrinter printer(roots_of(step));
    text += printer.definitions(indent);
    if (step.action == Action::call) {
      text += fmt::format("{}call {}({})\n", indent, step.host_call, listed(step.places, ", ", std::cref(printer)));
    } else if (step.action == Action::barrier) {
      text += indent + "barrier\n";
    } else if (step.action == Action::multiply) {
      text += fmt::format("{}{} += {} product of {}\n", indent,
                          listed(step.stores, ", ", [&](const Store& store) { return printer(store.target); }),
                          cotan::name_of(step.factors), listed(step.places, ", ", std::cref(printer)));
    } else if (step.action == Action::shuffle) {
      for (const Store& store : step.stores)
        text += fmt::format("{}{} = {} of {} threads on\n", indent, printer(store.target), printer(store.value),
                            step.stride);
    } else if (step.action == Action::assign) {
      for (const Expr place : step.places) text += fmt::format("{}prefetch {}\n", indent, printer(place));
      for (const Store& store : step.stores) {
        text += fmt::format("{}{}{} = {}\n", indent, step.streams ? "stream " : "", printer(store.target),
                            printer(store.value));
      }
    } else {
      text += indent + heading(step, printer) + ":\n";
      print(step.body, indent + "  ", text);
      if (!step.last.empty()) text += indent + (step.action == Action::loop ? "last:\n" : "else:\n");
      print(step.last, indent + "  ", text);
    }
  }
}

}  // namespace

std::string name_of(const Module& module, BufferId id) {
  const Buffer& buffer = module.buffers[id];
  if (buffer.storage == Storage::input) return fmt::format("in{}", buffer.position);
  if (buffer.storage == Storage::output) {
    const auto first = std::ranges::find(module.buffers, Storage::output, &Buffer::storage);
    return fmt::format("out{}", buffer.position - first->position);
  }
  return fmt::format("{}{}", buffer.storage == Storage::constant ? "const" : "t", id);
}

ExprPrinter::ExprPrinter(std::span<const Expr> roots) {
  const Exprs nodes = nodes_of(roots);
  std::unordered_map<Expr, int> uses;
  std::unordered_map<Expr, int> depth;
  for (const Expr root : roots) ++uses[root];
  for (const Expr e : nodes) {
    for (const Expr operand : e->operands) ++uses[operand];
  }
  for (const Expr e : nodes) {
    int below = 0;
    for (const Expr operand : e->operands) below = std::max(below, depth[operand]);
    const bool computes = e->kind == Kind::apply || e->kind == Kind::rarely;
    if (computes && (uses[e] > 1 || below >= kMaxPrintedDepth)) {
      names_[e] = fmt::format("v{}", shared_.size());
      shared_.push_back(e);
    } else {
      depth[e] = below + (computes ? 1 : 0);
    }
  }
}

std::string ExprPrinter::definitions(const std::string& indent) const {
  std::string text;
  for (const Expr e : shared_) text += fmt::format("{}{} = {}\n", indent, names_.at(e), spell(e));
  return text;
}

std::string ExprPrinter::operator()(Expr e) const {
  const auto named = names_.find(e);
  return named == names_.end() ? spell(e) : named->second;
}

std::string ExprPrinter::spell(Expr e) const {
  std::string operands;
  for (std::size_t i = 0; i < e->operands.size(); ++i) {
    if (i > 0) operands += e->kind == Kind::linear ? " + " : ", ";
    if (e->kind == Kind::linear && e->coefficients[i] != 1) operands += fmt::format("{}*", e->coefficients[i]);
    operands += (*this)(e->operands[i]);
  }
  switch (e->kind) {
    case Kind::constant: return to_string(e->scalar());
    case Kind::variable: return fmt::format("i{}", e->value);
    case Kind::lanes: return fmt::format("lanes({})", e->value);
    case Kind::linear: return e->value == 0 ? operands : fmt::format("{} + {}", operands, e->value);
    case Kind::quotient: return fmt::format("div({}, {})", operands, e->value);
    case Kind::modulo: return fmt::format("mod({}, {})", operands, e->value);
    case Kind::load: return fmt::format("{}[{}]", name_of(*e->module, e->buffer()), operands);
    case Kind::pair_dot: return fmt::format("pair_dot({})", operands);
    case Kind::rarely: return fmt::format("rarely_{}({})", e->module->fallbacks[e->value].name, operands);
    case Kind::apply: break;
  }
  if (e->opcode == Opcode::convert) return fmt::format("{}({})", cotan::name_of(e->dtype), operands);
  return fmt::format("{}({})", ir::name_of(e->opcode), operands);
}

std::string to_string(const Module& module, std::span<const Kernel> kernels) {
  std::string text;
  for (BufferId id = 0; id < std::ssize(module.buffers); ++id) {
    const Buffer& buffer = module.buffers[id];
    if (buffer.storage != Storage::arena && buffer.storage != Storage::scratch) continue;
    text += fmt::format("{}: {} strides {} at {} + {}\n", name_of(module, id),
                        cotan::to_string(Type{buffer.dtype, buffer.shape}), cotan::to_string(buffer.strides()),
                        buffer.storage == Storage::arena ? "arena" : "scratch", buffer.position);
  }
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    text += fmt::format("kernel {}:\n", i);
    print(kernels[i].steps, "  ", text);
  }
  return text;
}

}  // namespace cotan::kernel

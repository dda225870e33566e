// Each step names its own values, and the device's compiler finds those that steps or iterations share.
#include "backend/gpu/printer.h"

#include "backend/gpu/arithmetic.h"
#include "base/check.h"
#include "kernel/half.h"

namespace cotan::gpu {
namespace {

using namespace kernel;  // NOLINT(google-build-using-namespace): this file is a walk over the loop IR.

bool has_barrier(const Step& step) {
  return step.action == Action::barrier || std::ranges::any_of(step.body, has_barrier) ||
         std::ranges::any_of(step.last, has_barrier);
}

/// The start of a condition that holds only under `guard`, if there is one.
std::string under(const std::string& guard) { return guard.empty() ? "" : guard + " && "; }

class Printer {
 public:
  Printer(Output& output, Exprs counters)
      : output_(output), dialect_(output.dialect), module_(output.module), counters_(std::move(counters)) {}

  PrintedKernel print_launch(const Step& launch) {
    for (const auto& [id, name, source] : {std::tuple{launch.variable, "bid", dialect_.block_id},
                                           std::tuple{launch.thread, "tid", dialect_.thread_id}}) {
      if (!is_constant(id)) line("const i32 {} = {};", variables_[id] = name, source);
    }
    print(launch.body);
    const std::string steps = std::exchange(text_, {});
    declare_buffers();
    return {listed(parameters_, ", ", std::identity()), text_ + steps, arguments_, shared_bytes_};
  }

  std::string print_fallback(const Fallback& fallback) {
    variables_[fallback.parameter] = "x";
    line("return {};", value_of(fallback.body));
    return fmt::format("{0}{1} rare_{2}({1} x) {{\n{3}}}\n", dialect_.function, type_name(fallback.body->dtype),
                       fallback.name, text_);
  }

 private:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    text_.append(2 * depth_, ' ');
    text_ += fmt::format(format, std::forward<Args>(args)...);
    text_ += '\n';
  }

  std::string parameter(Argument argument, const std::string& type = {}) {
    const auto known = std::ranges::find(arguments_, argument);
    const bool is_shared = known != arguments_.end() && argument.kind != Argument::Kind::number;
    const int64_t position = is_shared ? known - arguments_.begin() : std::ssize(arguments_);
    std::string name = fmt::format("p{}", position);
    if (is_shared) return name;
    if (position >= output_.most_parameters)
      fail("a kernel needs more than the {} parameters that the device allows; nest fewer loops", position);
    arguments_.push_back(argument);
    parameters_.push_back(fmt::format(fmt::runtime(type.empty() ? dialect_.number : dialect_.pointer),
                                      fmt::arg("name", name), fmt::arg("declaration", type + " " + name),
                                      fmt::arg("position", position)));
    return name;
  }

  /// The parameters for memory come first. Offsets are parameters as long as there is room, which lets layers share
  /// code.
  void declare_buffers() {
    std::vector<std::string> bases;
    for (const BufferId id : buffers_) {
      const Storage storage = module_.buffers[id].storage;
      if (storage == Storage::registers || storage == Storage::scratch) {
        bases.emplace_back("shared");
        if (storage == Storage::scratch)
          shared_bytes_ =
              std::max(shared_bytes_, plan::round_up(module_.buffers[id].position + module_.buffers[id].bytes(), 16));
        continue;
      }
      const int memory = output_.place_of(id).memory;
      const bool is_read_only = memory != kArena && !written_.contains(id);
      bases.push_back(parameter({Argument::Kind::memory, memory},
                                fmt::format("{}{}u8*{}", dialect_.global_space, is_read_only ? "const " : "",
                                            is_read_only ? dialect_.unaliased : "")));
    }
    if (shared_bytes_ > 0 && !dialect_.shared.empty())
      line("{}", fmt::format(fmt::runtime(dialect_.shared), shared_bytes_ / 16));
    for (std::size_t i = 0; i < buffers_.size(); ++i) declare_buffer(i, bases[i]);
  }

  void declare_buffer(std::size_t number, const std::string& base) {
    const BufferId id = buffers_[number];
    const Buffer& buffer = module_.buffers[id];
    const std::string_view type = stored_type_name(buffer.dtype);
    output_.uses_f64 |= buffer.dtype == f64;
    if (buffer.storage == Storage::registers) return line("{} b{}[{}];", type, number, element_count(buffer.shape));
    const bool is_shared = buffer.storage == Storage::scratch;
    const Place place = is_shared ? Place{kFirstGiven, buffer.position} : output_.place_of(id);
    const bool is_passed = place.memory < kFirstGiven && std::ssize(arguments_) < output_.most_parameters;
    line("{0}{1}{2}* const b{3} = ({0}{1}{2}*)({4} + {5});", is_shared ? dialect_.shared_space : dialect_.global_space,
         written_.contains(id) ? "" : "const ", type, number, base,
         is_passed ? parameter({Argument::Kind::number, place.offset}) : std::to_string(place.offset));
  }

  std::string element(Expr access) {
    const auto [entry, is_new] = numbers_.emplace(access->buffer(), buffers_.size());
    if (is_new) buffers_.push_back(access->buffer());
    const std::size_t number = entry->second;
    return fmt::format("b{}[{}]", number, value_of(access->operands[0]));
  }

  std::string read(Expr load) {
    const Buffer& buffer = module_.buffer_of(load);
    std::string nothing = literal(dialect_, {load->dtype, 0});
    if (buffer.bytes() == 0) return nothing;
    std::string loaded = element(load) + (load->dtype == boolean ? " != 0" : "");
    const Range inside = buffer.offsets();
    const Expr offset = load->operands[0];
    if (offset->range.within(inside.low, inside.high)) return loaded;
    const Expr is_inside = apply(Opcode::bit_and, apply(Opcode::less_equal, module_.index(inside.low), offset),
                                 apply(Opcode::less_equal, offset, module_.index(inside.high)));
    return fmt::format("{} ? {} : {}", value_of(is_inside), loaded, nothing);
  }

  std::string call_rarely(Expr e) {
    const Fallback& fallback = module_.fallbacks[e->value];
    if (output_.fallbacks.insert(e->value).second)
      output_.definitions.push_back(Printer(output_, {}).print_fallback(fallback));
    const std::vector<std::string> x = values_of(e->operands);
    return fmt::format("{} ? rare_{}({}) : {}", x[0], fallback.name, x[2], x[1]);
  }

  std::vector<std::string> values_of(const Exprs& all) {
    return mapped(all, [&](Expr e) { return value_of(e); });
  }

  std::string define(DType dtype, const std::string& value) {
    std::string name = fmt::format("v{}", names_++);
    line("const {} {} = {};", type_name(dtype), name, value);
    return name;
  }

  std::string value_of(Expr e) {
    output_.uses_f64 |= e->dtype == f64;
    if (is_constant(e))
      return literal(dialect_, held_type(e) == e->dtype ? e->scalar() : Scalar::from_int(i32, e->value));
    if (const auto known = values_.find(e); known != values_.end()) return known->second;
    if (e->kind == Kind::variable) {
      if (variables_.contains(e)) return variables_[e];
      ensure(contains(counters_, e), "a kernel's variables are its own or the host's");
      return values_[e] =
                 define(held_type(e),
                        parameter({Argument::Kind::counter, std::ranges::find(counters_, e) - counters_.begin()}));
    }
    if (e->kind == Kind::apply && needs_spelling_out(dialect_, e)) return value_of(spell_out_conversion(e));
    const std::string value = e->kind == Kind::load     ? read(e)
                              : e->kind == Kind::rarely ? call_rarely(e)
                                                        : spell(dialect_, e, values_of(e->operands));
    return values_[e] = define(held_type(e), value);
  }

  void print_stores(const Step& step) {
    for (const Expr foothold : footholds_of(step)) value_of(foothold);
    std::vector<std::pair<std::string, std::string>> stores;
    for (const Store& store : step.stores) {
      std::string value = value_of(store.value);
      if (step.action == Action::shuffle)
        value = define(u32, fmt::format(fmt::runtime(dialect_.shuffle), value, step.stride));
      stores.emplace_back(element(store.target), std::move(value));
    }
    for (const auto& [target, value] : stores) line("{} = {};", target, value);
  }

  void print_multiply(const Step& step) {
    const std::string_view type = step.factors == f32 ? "tf32" : name_of(step.factors);
    const std::string definition = fmt::format(fmt::runtime(dialect_.matrix_unit), fmt::arg("type", type),
                                               fmt::arg("depth", 32 / size_of(step.factors)));
    if (!contains(output_.definitions, definition)) output_.definitions.push_back(definition);
    const std::string sums = listed(step.stores, ", ", [&](const Store& store) { return element(store.target); });
    line("multiply_{}({}, {});", type, sums, listed(values_of(step.places), ", ", std::identity()));
  }

  void print_loop(const Step& step, const std::string& guard) {
    const Expr first = step.first ? step.first : module_.index(0);
    const int64_t limit = extent_of(step.variable);
    const std::string start = value_of(first);
    const std::string name = variables_[step.variable] = fmt::format("k{}", names_++);
    const std::string_view type = std::max(limit, first->range.high) + step.stride <= INT32_MAX ? "i32" : "i64";
    if (first->range.low + step.stride >= limit && guard.empty()) {
      line("{}{{", first->range.high < limit ? "" : fmt::format("if ({} < {}) ", start, limit));
      line("  const {} {} = {};", type, name, start);
    } else {
      if (step.unrolls) line("#pragma unroll");
      line("for ({0} {1} = {2}; {5}{1} < {3}; {1} += {4}) {{", type, name, start, limit, step.stride, under(guard));
    }
    print_inside(step.body);
    line("}}");
    print(step.last, guard);
  }

  /// To hoist its barriers, the loop makes one more pass, which does nothing else.
  void print_repeat(const Step& step, const std::string& guard) {
    line("for (;;) {{");
    ++depth_;
    const std::string goes_on = define(boolean, under(guard) + value_of(step.condition));
    const bool hoists = dialect_.hoists_barriers && has_barrier(step);
    if (hoists) print(step.body, goes_on);
    line("if (!{}) break;", goes_on);
    if (!hoists) print(step.body);
    --depth_;
    line("}}");
  }

  void print_branch(const Step& step, const std::string& guard) {
    const std::string condition = value_of(step.condition);
    if (dialect_.hoists_barriers && has_barrier(step)) {
      const std::string taken = define(boolean, under(guard) + condition);
      const std::string passed = define(boolean, under(guard) + "!" + condition);
      print(step.body, taken);
      return print(step.last, passed);
    }
    line("if ({}) {{", condition);
    print_inside(step.body);
    if (!step.last.empty()) line("}} else {{");
    print_inside(step.last);
    line("}}");
  }

  void print_inside(std::span<const Step> block) {
    ++depth_;
    print(block);
    --depth_;
  }

  /// With a `guard`, the steps take effect only if that holds, but all threads reach the barriers between them.
  void print(std::span<const Step> block, const std::string& guard = {}) {
    for (const Step& step : block) {
      if (!guard.empty() && !has_barrier(step)) {
        line("if ({}) {{", guard);
        print_inside({&step, 1});
        line("}}");
        continue;
      }
      values_.clear();
      for (const Store& store : step.stores) written_.insert(store.target->buffer());
      switch (step.action) {
        case Action::assign:
        case Action::shuffle: print_stores(step); break;
        case Action::multiply: print_multiply(step); break;
        case Action::barrier: line("{}", dialect_.barrier); break;
        case Action::loop: print_loop(step, guard); break;
        case Action::repeat: print_repeat(step, guard); break;
        case Action::branch: print_branch(step, guard); break;
        case Action::call:
        case Action::function:
        case Action::launch: bug("a kernel has a step of the host's");
      }
    }
  }

  Output& output_;
  const Dialect& dialect_;
  Module& module_;
  Exprs counters_;
  std::string text_;
  std::size_t depth_ = 1;
  int names_ = 0;
  std::unordered_map<Expr, std::string> values_;  ///< Those of the step in progress.
  std::unordered_map<Expr, std::string> variables_;
  std::vector<BufferId> buffers_;
  std::unordered_map<BufferId, std::size_t> numbers_;
  std::set<BufferId> written_;
  std::vector<std::string> parameters_;
  std::vector<Argument> arguments_;
  int64_t shared_bytes_ = 0;
};

}  // namespace

PrintedKernel print_kernel(Output& output, const kernel::Step& launch, const kernel::Exprs& counters) {
  return Printer(output, counters).print_launch(launch);
}

}  // namespace cotan::gpu

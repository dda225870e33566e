#include "backend/cpu/function.h"

#include <cstddef>

#include "backend/cpu/runtime.h"
#include "base/check.h"
#include "kernel/rewrite.h"

namespace cotan::cpu {

using kernel::Action;
using kernel::Block;
using kernel::Step;
using kernel::Storage;

namespace {

Register index_literal(int64_t value) { return literal(Scalar::from_int(i64, value)); }

/// Whether it takes so long that a user may want to stop it. A map's innermost loop ends with its array.
bool is_long(const Step& loop) {
  constexpr double kInstructions = 1e9;
  const bool is_innermost =
      std::ranges::all_of(loop.body, [](const Step& step) { return step.action == Action::assign; });
  return (loop.binding == kernel::Binding::serial || !is_innermost) && extent_of(loop.variable) >= 8 &&
         work_of(loop) > kInstructions;
}

void note_written(const Block& block, std::unordered_set<BufferId>& written) {
  for (const Step& step : block) {
    for (const kernel::Store& store : step.stores) written.insert(store.target->buffer());
    for (const Expr place : step.action == Action::call ? step.places : Exprs()) written.insert(place->buffer());
    note_written(step.body, written);
    note_written(step.last, written);
  }
}

}  // namespace

Function::Function(Output& output, std::vector<int64_t>* places)
    : output_(output), places_(places), module_(*output.plan.module), writer_(output.machine, output.declarations) {}

std::string Function::define(Output& output, const Block& block, std::vector<int64_t>* places, const Exprs& variables) {
  Function function(output, places);
  std::string parameters = "ptr %context, ptr %places, i64 %thread";
  for (const Expr variable : function.open_variables_ = variables) {
    const Register parameter{function.writer_.new_name()};
    function.bind(variable, parameter);
    parameters += ", " + parameter.typed();
  }
  function.write(block);
  return output.define("void", fmt::format("({}) #0 {}", parameters, function.finish("ret void")));
}

void Function::bind(Expr variable, Register value) { variables_[variable] = {writer_.level, std::move(value)}; }

std::string Function::hoist(const std::string& instruction) {
  std::string name = writer_.new_name();
  writer_.entry += fmt::format("  {} = {}\n", name, instruction);
  return name;
}

std::string Function::from_context(std::size_t offset) {
  return hoist("load ptr, ptr " + hoist(at_byte("%context", std::to_string(offset))));
}

std::string Function::next_place() {
  return hoist(at_byte("%places", std::to_string(places_->size() * sizeof(int64_t))));
}

std::string Function::place(int64_t offset) {
  if (places_ == nullptr) return std::to_string(offset);
  const std::string entry = next_place();
  places_->push_back(offset);
  return hoist("load i64, ptr " + entry);
}

std::string Function::base_of(BufferId id) {
  std::string& base = bases_[id];
  if (!base.empty()) return base;
  const kernel::Buffer& buffer = module_.buffers[id];
  const auto pointer_at = [&](const std::string& table, std::size_t offset) {
    return hoist("load ptr, ptr " + hoist(at_byte(table, place(static_cast<int64_t>(offset)))));
  };
  const auto in_workspace = [&](int64_t offset) {
    return hoist(at_byte(from_context(offsetof(Context, workspace)), place(offset)));
  };
  const plan::Workspace& workspace = output_.plan.workspace;
  switch (buffer.storage) {
    case Storage::input:
    case Storage::output:
      return base = pointer_at(from_context(offsetof(Context, buffers)), buffer.position * sizeof(void*));
    case Storage::constant:
      if (output_.standalone) return base = fmt::format("@constant.{}", id);
      return base = pointer_at(from_context(offsetof(Context, constants)), id * sizeof(void*));
    case Storage::registers:  // With room to pad its last vector.
      return base = hoist(fmt::format("alloca [{} x {}], align 64", 2 * element_count(buffer.shape),
                                      type_name(buffer.dtype == boolean ? u8 : buffer.dtype)));
    case Storage::arena: return base = in_workspace(buffer.position);
    case Storage::scratch: {
      const std::string own = hoist(fmt::format("mul i64 %thread, {}", workspace.scratch_bytes));
      return base = hoist(at_byte(in_workspace(workspace.shared_bytes + buffer.position), own));
    }
    case Storage::temporary: break;
  }
  bug("a buffer in use has no place");
}

void Function::write(const Block& block) {
  for (const Step& step : block) {
    switch (step.action) {
      case Action::assign: write_assignment(step); break;
      case Action::repeat: write_repeat(step); break;
      case Action::branch: write_branch(step); break;
      case Action::call: write_host_call(step); break;
      case Action::function: write_call(step); break;
      case Action::launch:
      case Action::barrier:
      case Action::shuffle:
      case Action::multiply: bug("a CPU has a step of a GPU's");
      case Action::loop:
        if (step.binding == kernel::Binding::threads) {
          write_parallel_call(step);
          break;
        }
        write_loop(step, index_literal(0), index_literal(extent_of(step.variable)));
        levels_.back().loaded.clear();
        write(step.last);
    }
    levels_.back().loaded.clear();
  }
}

void Function::nested(const Block& body, bool is_conditional, const std::function<void()>& contents) {
  const std::size_t floor = is_conditional ? levels_.size() : levels_.back().floor;
  Level& level = levels_.emplace_back(Level{.floor = floor});
  note_written(body, level.written);
  writer_.levels.emplace_back();
  ++writer_.level;
  contents();
  writer_.levels[--writer_.level] += writer_.levels.back();
  writer_.levels.pop_back();
  levels_.pop_back();
}

Register Function::test(Expr condition) {
  level_by_expr_.clear();
  Register value = value_of(condition);
  levels_.back().loaded.clear();
  return value;
}

/// Loops that end early leave wrong values, but no index that could leave its buffer.
Register Function::unless_stopped(const Register& goes_on) {
  if (output_.standalone) return goes_on;
  const Register stop = writer_.value(
      u8, 1, fmt::format("load atomic i8, ptr {} monotonic, align 1", from_context(offsetof(Context, stop))));
  return writer_.binary("and", goes_on, writer_.compare("eq", stop, literal({u8, 0})));
}

void Function::write_repeat(const Step& loop) {
  Writer& w = writer_;
  const std::string head = w.new_name();
  const std::string after = w.new_name();
  const Register enters = test(loop.condition);
  nested(loop.body, false, [&] {
    w.line(fmt::format("br {}, label {}, label {}", enters.typed(), head, after));
    w.label(head);
    write(loop.body);
    w.line(fmt::format("br {}, label {}, label {}", unless_stopped(test(loop.condition)).typed(), head, after));
    w.label(after);
  });
}

void Function::write_branch(const Step& branch) {
  Writer& w = writer_;
  const std::string then = w.new_name();
  const std::string otherwise = w.new_name();
  const std::string after = w.new_name();
  w.line(fmt::format("br {}, label {}, label {}", test(branch.condition).typed(), then, otherwise));
  for (const Block* arm : {&branch.body, &branch.last}) {
    w.label(arm == &branch.body ? then : otherwise);
    nested(*arm, true, [&] { write(*arm); });
    w.line("br label " + after);
  }
  w.label(after);
}

void Function::write_host_call(const Step& call) {
  const std::string buffers = hoist(fmt::format("alloca [{} x ptr]", call.places.size()));
  for (std::size_t i = 0; i < call.places.size(); ++i) {
    const std::string slot = write_address(writer_, i64, buffers, std::to_string(i));
    writer_.line(fmt::format("store ptr {}, ptr {}", base_of(call.places[i]->buffer()), slot));
  }
  const std::string function = from_context(offsetof(Context, host_call));
  writer_.line(fmt::format("call void {}(ptr {}, i64 {}, ptr {})", function, from_context(offsetof(Context, host)),
                           call.host_call, buffers));
}

void Function::write_assignment(const Step& step) {
  level_by_expr_.clear();
  Exprs evaluated;
  Exprs targets;
  for (const auto& [target, value] : step.stores) {
    evaluated.insert(evaluated.end(), {target->operands[0], value});
    targets.push_back(target);
  }
  loads_ = neighbourhoods_of(kernel::loads_of(evaluated));
  for (const Expr place : step.places) {
    writer_.call("void", "llvm.prefetch.p0",
                 {{"ptr", address_of(place->buffer(), place->operands[0])}, {"i32", "0"}, {"i32", "3"}, {"i32", "1"}});
  }
  for (const Expr foothold : kernel::footholds_of(step)) value_of(foothold);
  std::unordered_map<Expr, Expr> values;
  for (const auto& [target, value] : step.stores) value_of(values[target] = value, target->width);
  for (const Expr target : targets) {
    for (const Expr load : kernel::loads_of(target->operands)) value_of(load);
  }
  for (const auto& [key, neighbours] : neighbourhoods_of(targets)) write_stores(neighbours, values, step.streams);
}

/// Runs the body for [begin, end), which is not empty.
void Function::write_loop(const Step& loop, const Register& begin, const Register& end) {
  if (extent_of(loop.variable) == 1) return write(loop.body);
  Writer& w = writer_;
  const std::string before = w.new_name();
  const std::string head = w.new_name();
  const std::string latch = w.new_name();
  const std::string after = w.new_name();
  const std::string next = w.new_name();
  nested(loop.body, false, [&] {
    w.line("br label " + before);
    w.label(before);
    w.line("br label " + head);
    w.label(head);
    const Register counter =
        w.value(i64, 1, fmt::format("phi i64 [{}, {}], [{}, {}]", begin.name, before, next, latch));
    bind(loop.variable, counter);
    open_variables_.push_back(loop.variable);
    write(loop.body);
    open_variables_.pop_back();
    w.line("br label " + latch);
    w.label(latch);
    w.line(fmt::format("{} = add nuw nsw {}, 1", next, counter.typed()));
    const Register goes_on = w.compare("ne", {next}, end);
    w.line(fmt::format("br {}, label {}, label {}", (is_long(loop) ? unless_stopped(goes_on) : goes_on).typed(), head,
                       after));
    w.label(after);
  });
}

/// The callee has its own part of the table of places.
void Function::write_call(const Step& step) {
  std::vector<int64_t> places;
  const std::string name = define(output_, step.body, &places, open_variables_);
  std::string arguments = fmt::format("ptr %context, ptr {}, i64 %thread", next_place());
  places_->insert(places_->end(), places.begin(), places.end());
  for (const Expr variable : open_variables_) arguments += ", " + variables_.at(variable).second.typed();
  writer_.line(fmt::format("call void {}({})", name, arguments));
}

void Function::write_parallel_call(const Step& loop) {
  Function task(output_, places_);
  task.write_task(loop, open_variables_);
  const std::string name =
      output_.define("void", "(ptr %closure, i64 %begin, i64 %end, i64 %thread) #0 " + task.finish("ret void"));

  Writer& w = writer_;
  const std::string closure = hoist(fmt::format("alloca [{} x i64]", open_variables_.size() + 2));
  w.line("store ptr %context, ptr " + closure);
  w.line("store ptr %places, ptr " + write_address(w, i64, closure, "1"));
  for (std::size_t i = 0; i < open_variables_.size(); ++i) {
    write_store(w, variables_.at(open_variables_[i]).second, write_address(w, i64, closure, std::to_string(i + 2)));
  }
  const std::string runner = from_context(offsetof(Context, parallel_for));
  w.line(fmt::format("call void {}(ptr {}, ptr {}, i64 {}, i64 {})", runner, name, closure, loop.iterations(),
                     output_.plan.workspace.threads));
}

void Function::write_task(const Step& loop, const Exprs& captured) {
  Writer& w = writer_;
  w.entry =
      "  %context = load ptr, ptr %closure\n  %second = getelementptr ptr, ptr %closure, i64 1\n  %places = load ptr, "
      "ptr %second\n";
  for (std::size_t i = 0; i < captured.size(); ++i) {
    bind(captured[i], write_load(w, i64, 1, write_address(w, i64, "%closure", std::to_string(i + 2))));
  }
  open_variables_ = captured;
  const Register begin{"%begin"};
  const Register end{"%end"};
  const Register whole = index_literal(extent_of(loop.variable));
  // What is computed under a condition cannot be reused after it.
  const auto write_if = [&](const Register& condition, const std::function<void()>& write_body) {
    const std::string then = w.new_name();
    const std::string after = w.new_name();
    w.line(fmt::format("br {}, label {}, label {}", condition.typed(), then, after));
    w.label(then);
    write_body();
    w.line("br label " + after);
    w.label(after);
    levels_[0] = {};
  };
  write_if(w.compare("slt", begin, whole),
           [&] { write_loop(loop, begin, w.intrinsic("smin", std::array{end, whole})); });
  if (!loop.last.empty()) write_if(w.compare("sgt", end, whole), [&] { write(loop.last); });
}

std::string Function::finish(const std::string& return_instruction) {
  // Streaming stores are not ordered with the store by which a thread reports that it is done.
  if (has_streamed_ && output_.machine.is_x86()) writer_.call("void", "llvm.x86.sse.sfence", {});
  writer_.line(return_instruction);
  return fmt::format("{{\n{}{}}}\n", writer_.entry, writer_.levels[0]);
}

}  // namespace cotan::cpu

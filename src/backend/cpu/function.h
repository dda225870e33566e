// Writing one function: its loops, and each expression at the outermost level where it does not change.
#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "backend/cpu/transfer.h"
#include "backend/cpu/writer.h"
#include "plan/plan.h"

namespace cotan::cpu {

using kernel::BufferId;
using kernel::Expr;
using kernel::Exprs;

/// The module being written.
struct Output {
  const plan::Plan& plan;
  const Machine& machine;
  bool standalone = false;
  std::set<std::string> declarations;
  std::string definitions;
  /// The name of each function by its text, so that equal ones are compiled once.
  std::unordered_map<std::string, std::string> names;
  std::map<std::string, std::string> fallbacks;  ///< Their functions, by name and width.

  /// Adds an internal function, and returns its name.
  std::string define(const std::string& result, const std::string& parameters_and_body);
};

/// Defines a function and returns its name.
std::string write_fallback(Output& output, const kernel::Fallback& fallback, int width);

class Function {
 public:
  /// With `places`, the code names no buffer's position, but reads each from the table `%places`, which is made there.
  explicit Function(Output& output, std::vector<int64_t>* places = nullptr);

  // function.cpp
  /// Defines a function of the context, the places, the thread's number and `variables`, and returns its name. A block
  /// that calls functions needs `places`.
  static std::string define(Output& output, const kernel::Block& block, std::vector<int64_t>* places,
                            const Exprs& variables = {});
  void bind(Expr variable, Register value);
  /// The text from the opening brace to the closing one.
  std::string finish(const std::string& return_instruction);

  // expressions.cpp
  Register value_of(Expr e);

 private:
  /// What is known inside the function, or inside one open loop.
  struct Level {
    std::unordered_set<BufferId> written;
    std::size_t floor = 0;  ///< Nothing is hoisted above this level, since a branch may not be taken.
    std::map<std::pair<int, int>, Register> values;  ///< By expression and width; those that read no memory.
    std::map<std::pair<int, int>, Register> loaded;  ///< The others, until the level's current step ends.
    std::map<std::pair<BufferId, int>, std::string> addresses;
  };
  /// The element of a buffer from which the code counts.
  struct Origin {
    int64_t offset = 0;
    std::string address;
  };
  /// Accesses whose offsets differ by a constant alone, by that constant.
  using Neighbours = std::map<int64_t, Expr>;
  using Neighbourhoods = std::map<std::pair<BufferId, int>, Neighbours>;

  // function.cpp
  void write(const kernel::Block& block);
  /// The body of a Task for `loop`, whose closure holds the context, the places and then `captured`.
  void write_task(const kernel::Step& loop, const Exprs& captured);
  void write_call(const kernel::Step& step);
  void write_loop(const kernel::Step& loop, const Register& begin, const Register& end);
  void write_repeat(const kernel::Step& loop);
  void write_branch(const kernel::Step& branch);
  void write_host_call(const kernel::Step& call);
  Register test(Expr condition);
  Register unless_stopped(const Register& goes_on);
  /// Opens a level for `body`, writes to it with `contents` and closes it.
  void nested(const kernel::Block& body, bool is_conditional, const std::function<void()>& contents);
  std::string from_context(std::size_t offset);
  void write_parallel_call(const kernel::Step& loop);
  void write_assignment(const kernel::Step& step);
  std::string next_place();
  std::string place(int64_t offset);
  std::string base_of(BufferId id);
  /// Writes at the very start of the function.
  std::string hoist(const std::string& instruction);

  // expressions.cpp
  std::size_t level_of(Expr e);
  Register value_of(Expr e, int width);
  void remember(Expr e, const Register& value);
  Register compute(Expr e);
  Register compute_linear(Expr e, DType dtype);
  Register compute_applied(Expr e);
  Register keep_in_step(Expr e, const Register& value);
  Register hoisted_mask(Expr mask, Expr user);
  Register compute_rarely(Expr e);

  // accesses.cpp
  static Neighbourhoods neighbourhoods_of(const Exprs& accesses);
  std::string address_of(BufferId id, Expr offset);
  std::string from_origin(BufferId id, Expr offset);
  LaneAddress lane_addresses(Expr access);
  Register compute_load(Expr load);
  Register compute_guarded_load(Expr load);
  /// `values` holds what goes to each target, and all of it has been computed.
  void write_stores(const Neighbours& targets, const std::unordered_map<Expr, Expr>& values, bool streams);

  Output& output_;
  std::vector<int64_t>* places_;
  kernel::Module& module_;
  Writer writer_;
  std::vector<Level> levels_{1};
  Exprs open_variables_;
  std::unordered_map<Expr, std::size_t> level_by_expr_;
  std::unordered_map<Expr, int> links_;  ///< The multiply-adds in a row since its vectors last met.
  std::unordered_map<Expr, std::pair<std::size_t, Register>> variables_;
  std::unordered_map<BufferId, std::string> bases_;
  std::unordered_map<BufferId, Origin> origins_;
  Neighbourhoods loads_;  ///< Those of the assignment being written.
  bool has_streamed_ = false;
};

}  // namespace cotan::cpu

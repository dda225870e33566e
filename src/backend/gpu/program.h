// A plan as a GPU runs it: the source of its kernels, and the commands by which the host launches them.
#pragma once

#include <string>
#include <vector>

#include "backend/backend.h"
#include "backend/gpu/dialect.h"
#include "plan/plan.h"

namespace cotan::gpu {

// The allocations of a call. The inputs and then the outputs follow.
constexpr int kArena = 0;
constexpr int kConstants = 1;
constexpr int kFirstGiven = 2;

struct Place {
  int memory = kArena;
  int64_t offset = 0;  ///< In bytes, of element 0.
  int64_t bytes = 0;
};

struct Argument {
  enum class Kind : std::uint8_t {
    memory,   ///< The start of an allocation.
    number,   ///< An i64.
    counter,  ///< That of the loop at this depth.
  };
  Kind kind;
  int64_t value;

  bool operator==(const Argument&) const = default;
};

struct Command;
using Commands = std::vector<Command>;

struct Command {
  kernel::Action action = kernel::Action::launch;
  int64_t index = 0;  ///< Of the kernel, or the host call.
  /// The blocks of a launch, or the steps of a loop. A branch takes `body` if the i32 at its place is at most this.
  int64_t count = 0;
  std::vector<Argument> arguments;
  /// A call's operands, or the one condition. A repeat goes on while the byte there is not 0.
  std::vector<Place> places;
  std::size_t fetched = 0;  ///< How many operands a call wants on the host.
  Commands body;
  Commands otherwise;
};

struct KernelShape {
  std::string name;
  int64_t threads = 1;
  int64_t shared_bytes = 0;
};

struct Program {
  const Dialect* dialect = nullptr;
  std::string source;
  std::vector<KernelShape> kernels;
  std::vector<Commands> parts;  ///< One for each kernel of the plan.
  std::string constants;
  int64_t arena_bytes = 0;
  bool uses_f64 = false;
};

/// `limits` are the device's, and the options say whether its matrix unit may be used.
plan::Plan make_plan(const ir::Graph& graph, std::span<const Strides> strides, plan::Gpu limits,
                     const backend::Options& options, std::shared_ptr<const plan::Library> library = nullptr);

/// The kernels are called `name`_0 and so on. Equal ones are written once.
Program write_program(const plan::Plan& plan, const Dialect& dialect, int64_t most_parameters,
                      const std::string& name = "cotan");

}  // namespace cotan::gpu

// Writing the instructions of one LLVM function as text.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "backend/cpu/machine.h"
#include "base/scalar.h"

namespace cotan::cpu {

/// An LLVM value: a scalar, or a vector of any width. A bool is an i1.
struct Register {
  std::string name;
  DType dtype = i64;
  int width = 1;

  std::string type() const;
  /// As an operand is written: the type, then the name.
  std::string typed() const { return type() + " " + name; }
  /// The suffix that names an intrinsic's overload for this type.
  std::string mangled() const;
};

/// A vector that lives across blocks should have this width: LLVM breaks other widths into scalars there.
int padded_width(int width);
std::string type_name(DType dtype, int width = 1);
Register literal(Scalar value, int width = 1);
/// The vector 0, step, 2 * step, ...
Register ramp(DType dtype, int width, int64_t step);

class Writer {
 public:
  /// `declarations` collects those that the module needs.
  Writer(const Machine& machine, std::set<std::string>& declarations) : machine(machine), declarations_(declarations) {}

  const Machine& machine;
  /// The text of the function so far, and of each loop that is still open. A loop joins its parent when it closes, so
  /// what is written to an outer level meanwhile lands before it.
  std::vector<std::string> levels{1};
  std::size_t level = 0;
  std::string entry;  ///< Instructions that come first of all.

  std::string new_name();
  void line(const std::string& instruction);
  void label(const std::string& name);
  /// Call it before each load or store.
  void count_access();
  std::string pointer(const std::string& instruction);
  Register value(DType dtype, int width, const std::string& instruction);

  /// An instruction whose result has the type of its operands.
  Register binary(const char* instruction, const Register& a, const Register& b);
  Register compare(const std::string& predicate, const Register& a, const Register& b);
  Register cast(const char* instruction, const Register& a, DType dtype);
  Register select(const Register& condition, const Register& a, const Register& b);
  /// Declares and calls `name`. `arguments` are types and values.
  std::string call(const std::string& result, const std::string& name,
                   const std::vector<std::pair<std::string, std::string>>& arguments);
  /// An intrinsic overloaded on the one type of its operands and result.
  Register intrinsic(const std::string& name, std::span<const Register> operands);

  /// Elements of `a` then `b`, which have one width, by number; -1 is any value. Either side may be a scalar.
  Register shuffle(const Register& a, const Register& b, const std::vector<int>& picks);
  /// `count` elements from `first`. Those past the end are any value.
  Register slice(const Register& a, int first, int count);
  Register splat(const Register& a, int width);
  Register concatenate(std::vector<Register> parts);
  /// `a` itself, but no register of `lanes` elements is ready before all are.
  Register together(const Register& a, int lanes);

 private:
  std::set<std::string>& declarations_;
  int names_ = 0;
  int accesses_ = 0;  ///< Since the last label.
};

}  // namespace cotan::cpu

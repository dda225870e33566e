// Expressions and loops as text.
#pragma once

#include <span>
#include <string>
#include <unordered_map>

#include "kernel/loops.h"

namespace cotan::kernel {

/// "in0", "out1", "const2" or "t7".
std::string name_of(const Module& module, BufferId id);

/// Prints a group of expressions, giving names to the parts that they share.
class ExprPrinter {
 public:
  explicit ExprPrinter(std::span<const Expr> roots);

  /// One line for each shared part, each after `indent`.
  std::string definitions(const std::string& indent) const;
  std::string operator()(Expr e) const;

 private:
  std::string spell(Expr e) const;

  Exprs shared_;
  std::unordered_map<Expr, std::string> names_;
};

std::string to_string(const Module& module, std::span<const Kernel> kernels);

}  // namespace cotan::kernel

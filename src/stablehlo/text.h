// Writing StableHLO: names, types, literals and operations in the generic form.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/tensor.h"
#include "graph/graph.h"

namespace cotan::stablehlo {

/// A value in the text.
struct Name {
  std::string text;
  Type type;
};
using Names = std::vector<Name>;

std::vector<Type> types_of(const Names& names);
std::string spelling_of(const Type& type);
/// "array<i64: 1, 2>"
std::string array_of(const Shape& numbers);
std::string array_of(const Axes& axes);
/// "[1, 2]"
std::string list_of(const Axes& axes);
/// "dense<...> : tensor<...>", with every bit.
std::string literal_of(const Tensor& value);

class ModuleWriter {
 public:
  using Body = std::function<Names(const Names& parameters)>;
  struct Block {
    std::vector<Type> parameters;
    Body body;
  };

  Names operation(std::string_view name, const Names& operands, const std::vector<Type>& results,
                  const std::string& attributes = {}, const std::vector<Block>& regions = {});
  /// With one result.
  Name value(std::string_view name, const Names& operands, const Type& result, const std::string& attributes = {},
             const std::vector<Block>& regions = {});
  Name constant(const Tensor& value);
  /// Defines a function, unless it has been. That may happen in the middle of another.
  void function(const std::string& symbol, const Block& block, bool is_public = false);
  std::string finish() const;

 private:
  Names parameters(const std::vector<Type>& types, std::string& declaration);
  void line(const std::string& text);
  void region(const Block& block);

  std::map<std::string, std::string> functions_;
  std::string text_;  ///< Of the function being written.
  int depth_ = 0;
  int64_t names_ = 0;
};

}  // namespace cotan::stablehlo

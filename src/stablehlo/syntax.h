// A module as it is written, with one form for the pretty and the generic syntax. It points into the text.
#pragma once

#include <cotan/error.h>

#include <memory>
#include <string_view>
#include <vector>

#include "base/tensor.h"

namespace cotan::stablehlo {

constexpr int kMaxRank = 32;
/// Of brackets in the text, and of calls and regions together.
constexpr int kMaxNesting = 100;
/// Of regions alone, which the transforms rebuild several times at each level.
constexpr int kMaxRegionDepth = 10;
/// In the program once its calls are inlined.
constexpr int64_t kMaxOperations = int64_t{1} << 23;

struct Attribute {
  std::string_view key;   ///< Empty for a list's item, or one known by its position.
  std::string_view text;  ///< A word, a number, a symbol without its @, or a string without its quotes.
  std::vector<Attribute> items;
  std::shared_ptr<const Tensor> dense;  ///< A repeated element is stored once, under zero strides.
};

/// %name#index
struct Use {
  std::string_view name;
  int64_t index = 0;

  bool operator==(const Use&) const = default;
};

/// %name:count
struct Definition {
  std::string_view name;
  int64_t count = 1;
};

struct Operation;

/// Its last operation returns.
struct Region {
  std::vector<std::string_view> parameters;
  std::vector<Type> types;
  std::vector<Operation> operations;
};

/// A function too is one: "func.func", with a `sym_name` and a region.
struct Operation {
  std::string_view name;
  std::vector<Definition> results;
  std::vector<Use> operands;
  std::vector<Attribute> attributes;
  std::vector<Region> regions;
  std::vector<Type> types;  ///< Of the results.
  const char* place = nullptr;
};

/// An Error that says where.
struct Refusal : Error {
  using Error::Error;
};

struct Source {
  std::string_view text;
  std::string_view name;

  /// Throws "name:line:column: problem", where `place` points into the text.
  [[noreturn]] void refuse(const char* place, std::string_view problem) const;
};

/// The functions of the module.
std::vector<Operation> parse_module(const Source& source);

/// The attribute with this key, at any depth, or null.
const Attribute* find_attribute(const std::vector<Attribute>& attributes, std::string_view key);
/// "f32", "ui8", "complex<f64>"
std::string_view spelling_of(DType dtype);

}  // namespace cotan::stablehlo

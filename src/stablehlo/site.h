// One operation while it is imported: its operands as values, and its attributes, checked as they are read.
#pragma once

#include <functional>
#include <initializer_list>

#include "graph/op.h"
#include "stablehlo/syntax.h"

namespace cotan::stablehlo {

using ir::Value;
using ir::Values;

/// A region as a graph, which takes the `captured` values of the graph around it and then its own parameters.
struct Closure {
  ir::Graph graph;
  Values captured;

  std::size_t parameter_count() const { return graph.inputs.size() - captured.size(); }
};

/// An attribute's names in the pretty and the generic form.
using Keys = std::initializer_list<std::string_view>;

/// What does not fit throws Error, and the importer adds where.
struct Site {
  const Operation& op;
  ir::Builder& builder;
  Values operands;
  const std::vector<Attribute>& attributes;
  /// Imports a region. A parameter for which `fixed` has a value is that value instead.
  std::function<Closure(const Region&, const Values& fixed)> close;

  Value operator[](std::size_t operand) const;
  void require_operands(std::size_t count) const;
  /// The declared type of a result.
  const Type& type(std::size_t result = 0) const;
  Closure region(std::size_t which, const Values& fixed = {}) const;

  const Attribute* find(Keys keys) const;
  const Attribute& get(Keys keys) const;
  /// The attribute under `key`, or else the one at `position` among those without a key. It may be null.
  const Attribute* find_or_positional(std::string_view key, std::size_t position) const;
  int64_t integer(Keys keys, std::optional<int64_t> otherwise = {}) const;
  bool flag(Keys keys) const { return integer(keys, 0) != 0; }
  /// `count` of them; if the attribute is missing, that many times `otherwise`.
  Shape integers(Keys keys, std::size_t count, std::optional<int64_t> otherwise = {}) const;
  /// Distinct axes below `rank`; none if the attribute is missing.
  Axes axes(Keys keys, int rank) const;
  /// An axis of `x`, which may count from the end.
  int axis(Keys keys, Value x, std::optional<int64_t> otherwise = {}) const;
};

/// Every number in it, in order. Booleans count as 0 and 1.
Shape integers_in(const Attribute& attribute);
double real_in(const Attribute& attribute);
Axes axes_in(const Attribute& attribute, int rank);
/// Throws Error unless they are distinct axes below `rank`.
Axes checked_axes(const Shape& numbers, int rank);

using Importer = std::function<Values(const Site&)>;
struct NamedImporter {
  std::string_view name;  ///< Of an operation or a composite, or @ and the target of a custom call.
  Importer import;
};
using Importers = std::vector<NamedImporter>;

// One file each.
Importers elementwise_importers();
Importers shape_importers();
Importers indexing_importers();
Importers reduction_importers();
Importers product_importers();
Importers linalg_importers();
Importers control_importers();

}  // namespace cotan::stablehlo

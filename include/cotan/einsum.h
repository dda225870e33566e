// Contractions of any number of arrays, written with labels, and the order in which they are done.
// docs/contractions.md has the grammar.
#pragma once

#include <cotan/array.h>

namespace cotan {

/// An integer, a name such as "left", or `ellipsis`.
struct Label {
  template <std::integral T>
  Label(T number) : text(std::to_string(number)) {}
  Label(char letter) : text(1, letter) {}
  Label(const char* name) : text(name) {}
  Label(std::string name) : text(std::move(name)) {}
  Label(Ellipsis /*tag*/) : text("...") {}

  std::string text;
};
using Labels = std::vector<Label>;

/// The labels of each operand and of the result.
class Subscripts {
 public:
  /// NumPy's notation, "ab,bc->ac". Brackets hold integers and longer names: "[left,1],[1,right]->[left,right]".
  template <std::convertible_to<std::string_view> Text>
  Subscripts(const Text& text, Where where = Where::current()) : text_(std::string_view(text)), where_(where) {}
  /// The same as lists: `Subscripts({{0, 1}, {1, 2}}, {0, 2})`.
  Subscripts(const std::vector<Labels>& operands, const Labels& output, Where where = Where::current());
  /// With `none`, the result has the labels that appear once, sorted.
  Subscripts(const std::vector<Labels>& operands, std::nullopt_t output, Where where = Where::current());

  const std::string& text() const { return text_; }
  Where where() const { return where_; }

 private:
  std::string text_;
  Where where_;
};

/// An order, as NumPy writes it. Each step takes two positions out of the list of operands, and appends their product.
using ContractionPath = std::vector<std::pair<int, int>>;

struct EinsumOptions {
  ContractionPath path = {};  ///< Empty: the order with the fewest flops that a search finds.
  /// The most elements of any intermediate but the result. It is an error if no such order is found.
  std::optional<std::int64_t> memory_limit = none;
  std::optional<DType> accumulator = none;  ///< As in `ProductTypes`.
  std::optional<DType> result = none;
};

/// The product of the operands, summed over the labels that the result lacks. A label that one operand repeats takes
/// a diagonal, and an axis of extent 1 broadcasts.
Array einsum(const Subscripts& subscripts, const Arrays& operands, const EinsumOptions& options = {});
template <std::convertible_to<Array>... Rest>
Array einsum(const Subscripts& subscripts, const Array& first, const Rest&... rest) {
  return einsum(subscripts, Arrays{first, Array(rest)...});
}

struct NconOptions {
  std::vector<bool> conjugate = {};  ///< A flag for each tensor. Empty: none is conjugated.
  std::vector<int> order = {};   ///< The positive labels, as they are to be summed. Empty: a search, as in `einsum`.
  std::vector<int> output = {};  ///< The negative labels, as the result has them. Empty: -1, -2, ...
  std::optional<std::int64_t> memory_limit = none;
  std::optional<DType> accumulator = none;
  std::optional<DType> result = none;
};

/// Contracts a network in which each positive label appears twice and is summed, and each negative label appears once
/// and is kept: `ncon({a, b}, {{-1, 1}, {1, -2}})`. Nothing broadcasts.
Array ncon(const Arrays& tensors, const std::vector<std::vector<int>>& labels, const NconOptions& options = {},
           Where where = Where::current());

/// The order of a contraction, and its cost. It depends on the labels, shapes and options alone.
struct ContractionOrder {
  struct Node {
    std::string labels;
    Shape shape;
    double flops = 0;           ///< Of this step alone. An operand has some if it is summed by itself.
    int left = -1, right = -1;  ///< The nodes that it multiplies; -1 for an operand.
  };

  std::vector<Node> nodes;  ///< The operands, then the steps. The last is the result.
  ContractionPath path;
  double flops = 0;                 ///< Two for each multiply-add and one for a bare product, whatever the type.
  double largest_intermediate = 0;  ///< In elements. The result counts as one.
  bool optimal = false;             ///< Whether the search proved that no order has fewer flops.
};
/// The totals, then the tree.
std::string to_string(const ContractionOrder& order);
std::ostream& operator<<(std::ostream& stream, const ContractionOrder& order);

/// The order that `einsum` or `ncon` takes for these operands, or for any of these shapes.
ContractionOrder einsum_path(const Subscripts& subscripts, const Arrays& operands, const EinsumOptions& options = {});
ContractionOrder einsum_path(const Subscripts& subscripts, const std::vector<Shape>& shapes,
                             const EinsumOptions& options = {});
ContractionOrder ncon_path(const Arrays& tensors, const std::vector<std::vector<int>>& labels,
                           const NconOptions& options = {}, Where where = Where::current());

}  // namespace cotan

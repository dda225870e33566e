#include "stablehlo/text.h"

#include "base/check.h"
#include "base/complex.h"
#include "base/lists.h"
#include "stablehlo/syntax.h"

namespace cotan::stablehlo {
namespace {

template <class List>
std::string numbers_in(const List& list) {
  return listed(list, ", ", [](auto number) { return std::to_string(number); });
}

std::string texts_of(const Names& names) {
  return listed(names, ", ", [](const Name& name) { return name.text; });
}

std::string spellings_of(const std::vector<Type>& types) {
  return listed(types, ", ", [](const Type& type) { return spelling_of(type); });
}

/// A float is decimal where that reads back exactly, and otherwise its bits.
std::string element_of(Scalar x) {
  if (!is_float(x.dtype)) return to_string(x);
  const std::string decimal = fmt::format("{:.{}e}", x.to_double(), x.dtype == f64 ? 16 : 8);
  return decimal.find('n') == std::string::npos ? decimal : fmt::format("0x{:0{}X}", x.bits, 2 * size_of(x.dtype));
}

/// The block along `axis` and the later axes whose number, in row-major order, is `block`.
std::string nested_lists(const Tensor& value, int axis, int64_t block) {
  if (axis < value.type.rank()) {
    const int64_t extent = value.type.shape[axis];
    return "[" +
           listed(range(0, extent), ", ", [&](int i) { return nested_lists(value, axis + 1, block * extent + i); }) +
           "]";
  }
  if (!is_complex(value.type.dtype)) return element_of(value.at(block));
  return fmt::format("({}, {})", element_of(as_pairs(value).at(2 * block)),
                     element_of(as_pairs(value).at(2 * block + 1)));
}

std::string hexadecimal(const Tensor& value) {
  const Tensor compact = value.row_major();
  std::string text = "\"0x";
  for (const std::byte byte : std::span(compact.data, compact.type.bytes())) {
    for (const int shift : {4, 0}) text += "0123456789ABCDEF"[static_cast<int>(byte) >> shift & 15];
  }
  return text + '"';
}

}  // namespace

std::vector<Type> types_of(const Names& names) {
  return mapped(names, [](const Name& name) { return name.type; });
}

std::string spelling_of(const Type& type) {
  std::string text = "tensor<";
  for (const int64_t extent : type.shape) text += std::to_string(extent) + 'x';
  return text.append(spelling_of(type.dtype)) + '>';
}

std::string array_of(const Shape& numbers) {
  return numbers.empty() ? "array<i64>" : "array<i64: " + numbers_in(numbers) + ">";
}
std::string array_of(const Axes& axes) { return array_of(Shape(axes.begin(), axes.end())); }
std::string list_of(const Axes& axes) { return "[" + numbers_in(axes) + "]"; }

std::string literal_of(const Tensor& value) {
  constexpr int64_t kLongestList = 64;
  // Versions of MLIR disagree on how bools are packed.
  const bool is_list = value.type.size() <= kLongestList || value.type.dtype == boolean;
  const std::string elements = value.type.size() == 0 ? "" : is_list ? nested_lists(value, 0, 0) : hexadecimal(value);
  return "dense<" + elements + "> : " + spelling_of(value.type);
}

void ModuleWriter::line(const std::string& text) {
  text_.append(2 * static_cast<std::size_t>(depth_), ' ').append(text) += '\n';
}

Names ModuleWriter::parameters(const std::vector<Type>& types, std::string& declaration) {
  Names names = mapped(types, [&](const Type& type) { return Name{fmt::format("%arg{}", names_++), type}; });
  declaration = listed(names, ", ", [](const Name& name) { return name.text + ": " + spelling_of(name.type); });
  return names;
}

void ModuleWriter::region(const Block& block) {
  std::string declaration;
  const Names names = parameters(block.parameters, declaration);
  if (!names.empty()) line("^bb0(" + declaration + "):");
  ++depth_;
  operation("stablehlo.return", block.body(names), {});
  --depth_;
}

Names ModuleWriter::operation(std::string_view name, const Names& operands, const std::vector<Type>& results,
                              const std::string& attributes, const std::vector<Block>& regions) {
  const std::string base = results.empty() ? "" : fmt::format("%{}", names_++);
  const std::string defined = results.size() > 1 ? fmt::format("{}:{}", base, results.size()) : base;
  std::string text = fmt::format("{}{}\"{}\"({})", defined, base.empty() ? "" : " = ", name, texts_of(operands));
  for (const Block& block : regions) {
    line(&block == regions.data() ? text + " ({" : "}, {");
    region(block);
    text = "})";
  }
  if (!attributes.empty()) text += " {" + attributes + "}";
  const std::string returned = results.size() == 1 ? spelling_of(results[0]) : "(" + spellings_of(results) + ")";
  line(text + " : (" + spellings_of(types_of(operands)) + ") -> " + returned);
  return mapped(range(0, results.size()),
                [&](int i) { return Name{results.size() > 1 ? fmt::format("{}#{}", base, i) : base, results[i]}; });
}

Name ModuleWriter::value(std::string_view name, const Names& operands, const Type& result,
                         const std::string& attributes, const std::vector<Block>& regions) {
  return operation(name, operands, {result}, attributes, regions)[0];
}

Name ModuleWriter::constant(const Tensor& value) {
  return this->value("stablehlo.constant", {}, value.type, "value = " + literal_of(value));
}

void ModuleWriter::function(const std::string& symbol, const Block& block, bool is_public) {
  if (functions_.contains(symbol)) return;
  std::string interrupted = std::exchange(text_, {});
  const int depth = std::exchange(depth_, 2);
  std::string declaration;
  const Names results = block.body(parameters(block.parameters, declaration));
  operation("func.return", results, {});
  functions_[symbol] = fmt::format("  func.func {} @{}({}) -> ({}) {{\n{}  }}\n", is_public ? "public" : "private",
                                   symbol, declaration, spellings_of(types_of(results)), text_);
  text_ = std::move(interrupted);
  depth_ = depth;
}

std::string ModuleWriter::finish() const {
  std::string text = "module @cotan {\n" + functions_.at("main");
  for (const auto& [symbol, definition] : functions_) text += symbol == "main" ? "" : definition;
  return text + "}\n";
}

}  // namespace cotan::stablehlo

// One grammar for all attributes: words, strings, dense literals, and lists in any brackets whose items may have keys.
#include "stablehlo/scanner.h"

namespace cotan::stablehlo {

const Attribute* find_attribute(const std::vector<Attribute>& attributes, std::string_view key) {
  for (const Attribute& attribute : attributes) {
    if (attribute.key == key) return &attribute;
  }
  for (const Attribute& attribute : attributes) {
    // Those of a user or a framework may have any keys.
    if (attribute.key.find('.') != std::string_view::npos || attribute.key == "composite_attributes") continue;
    if (const Attribute* inner = find_attribute(attribute.items, key)) return inner;
  }
  return nullptr;
}

Attribute Scanner::attribute(bool is_enclosed) {
  Attribute first = value(is_enclosed);
  if (first.text.empty() || !accept("=")) return first;
  Attribute keyed = value(is_enclosed);
  keyed.key = first.text;
  return keyed;
}

Attribute Scanner::bracketed(std::string_view close) {
  Attribute all;
  list(close, [&] { all.items.push_back(attribute(true)); });
  return all;
}

Attribute Scanner::value(bool is_enclosed) {
  if (accept("{")) return bracketed("}");
  if (accept("<")) return bracketed(">");
  if (accept("[")) {
    Attribute first = bracketed("]");
    if (!accept_word("x")) return first;
    // Paired axes, or a convolution's three layouts.
    Attribute chain{.items = {std::move(first)}};
    do {
      expect("[");
      chain.items.push_back(bracketed("]"));
    } while (accept("->"));
    return chain;
  }
  if (peek() == '(') {  // A function's type, which its region repeats.
    skip_brackets();
    expect("->");
    if (peek() != '(') word();
    skip_brackets();
    return {};
  }
  if (!accept("#")) return atom(is_enclosed);
  const std::string_view name = word();
  if (peek() != '<') return {.text = name};
  if (name != "stablehlo" && !name.starts_with("stablehlo.")) {
    skip_brackets();
    return {};
  }
  expect("<");
  if (name == "stablehlo") word();  // The name of an enumeration.
  Attribute inner = bracketed(">");
  return inner.items.size() == 1 && inner.items[0].key.empty() ? Attribute(inner.items[0]) : inner;
}

Attribute Scanner::atom(bool is_enclosed) {
  if (accept_word("dense")) return {.dense = std::make_shared<const Tensor>(dense())};
  if (accept_word("dense_resource")) {
    refuse("this constant was left out of the text: print the module without eliding large constants");
  }
  if (accept("array<")) {
    word();
    accept(":");
    return bracketed(">");
  }
  accept("@");
  Attribute result{.text = peek() == '"' ? string() : word()};
  if (next_ != end_ && (*next_ == '<' || (is_enclosed && *next_ == '('))) skip_brackets();
  while (is_enclosed && accept(":")) {
    const Attribute after{.text = word()};
    const bool is_bound = after.text[0] >= '0' && after.text[0] <= '9';
    if (!is_bound) break;  // It was the type.
    if (result.items.empty()) result.items.push_back({.text = result.text});
    result.items.push_back(after);
  }
  return result;
}

}  // namespace cotan::stablehlo

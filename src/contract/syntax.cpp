#include "contract/syntax.h"

#include <algorithm>

#include "array/call.h"
#include "base/lists.h"

namespace cotan::contraction {
namespace {

bool is_space(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }
bool is_ascii(char c) { return (c & 0x80) == 0; }
/// Whether it is a byte of UTF-8 other than a character's first.
bool continues(char c) { return (c & 0xC0) == 0x80; }
bool is_control(char c) { return is_ascii(c) && c < ' '; }
bool ends_name(char c) { return is_space(c) || is_control(c) || c == ',' || c == '[' || c == ']'; }

std::size_t first_character_size(std::string_view text) {
  std::size_t size = 1;
  while (!is_ascii(text[0]) && size < text.size() && continues(text[size])) ++size;
  return size;
}

class Reader {
 public:
  explicit Reader(std::string_view text) : text_(text), rest_(text) {}

  Syntax read() {
    Syntax syntax;
    do syntax.operands.push_back(term());
    while (accept(","));
    if (accept("->")) syntax.output = term();
    if (rest_.empty()) return syntax;
    if (rest_.starts_with(',')) refuse_at(text_, rest_, "there can be only one output");
    if (rest_.starts_with("->")) refuse_at(text_, rest_, "there can be only one ->");
    if (rest_.starts_with('.')) refuse_at(text_, rest_, "an ellipsis has three dots");
    if (rest_.starts_with('-') || rest_.starts_with('>')) refuse_at(text_, rest_, "expected ->");
    refuse_at(text_, rest_, "a label is a letter, or a name or integer in brackets, as in [left,12]");
  }

 private:
  void skip_spaces() {
    while (!rest_.empty() && is_space(rest_[0])) rest_.remove_prefix(1);
  }

  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    take(token.size());
    return true;
  }

  void add(Term& term, std::string_view label) const {
    if (label == kEllipsis && contains(term.labels, label)) refuse_at(text_, label, "a term has at most one ellipsis");
    term.labels.push_back(label);
  }

  Term term() {
    skip_spaces();
    Term term{rest_, {}};
    for (; !rest_.empty(); skip_spaces()) {
      if (accept("[")) {
        add_names(term);
      } else if (rest_.starts_with(kEllipsis)) {
        add(term, take(kEllipsis.size()));
      } else if (const std::size_t size = first_character_size(rest_); is_letter(rest_.substr(0, size))) {
        add(term, take(size));
      } else {
        break;
      }
    }
    return term;
  }

  void add_names(Term& term) {
    if (accept("]")) return;
    do {
      skip_spaces();
      const std::string_view name = take(std::ranges::find_if(rest_, ends_name) - rest_.begin());
      if (name.empty()) refuse_at(text_, rest_, "expected a label");
      add(term, name);
    } while (accept(","));
    if (!accept("]")) refuse_at(text_, rest_, "expected a comma or ]");
  }

  std::string_view text_;
  std::string_view rest_;
};

}  // namespace

Syntax read_subscripts(std::string_view text) { return Reader(text).read(); }

bool is_letter(std::string_view name) {
  if (name.empty() || name.size() != first_character_size(name)) return false;
  const char c = name[0];
  return name.size() > 1 || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool is_name(std::string_view name) { return !name.empty() && std::ranges::none_of(name, ends_name); }

void refuse_at(std::string_view text, std::string_view place, std::string_view problem) {
  constexpr std::size_t kContext = 50;
  const std::size_t at = place.data() - text.data();
  std::size_t begin = at - std::min(at, kContext);
  std::size_t end = std::min(text.size(), at + kContext);
  while (begin > 0 && continues(text[begin])) --begin;
  while (end < text.size() && continues(text[end])) ++end;

  std::string line = begin > 0 ? "(...) " : "";
  line += text.substr(begin, at - begin);
  const std::string indent(line.size() - std::ranges::count_if(line, continues), ' ');
  line += text.substr(at, end - at);
  if (end < text.size()) line += " (...)";
  std::ranges::replace_if(line, is_control, ' ');
  detail::refuse("{}\n  {}\n  {}^", problem, line, indent);
}

}  // namespace cotan::contraction

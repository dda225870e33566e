// The grammar of einsum's subscripts.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

namespace cotan::contraction {

inline constexpr std::string_view kEllipsis = "...";

/// The labels of one operand or of the output. Each is a view of the text, and so knows its place there.
struct Term {
  std::string_view start;  ///< The text from the term on.
  std::vector<std::string_view> labels;
};

struct Syntax {
  std::vector<Term> operands;
  std::optional<Term> output;
};

Syntax read_subscripts(std::string_view text);

/// Whether `name` is a label without brackets around it: an ASCII letter, or any one character beyond ASCII.
bool is_letter(std::string_view name);
/// Whether it is a label between brackets.
bool is_name(std::string_view name);

/// Throws Error with `problem`, and below it `text` with a mark under `place`, which is a view of it.
[[noreturn]] void refuse_at(std::string_view text, std::string_view place, std::string_view problem);

}  // namespace cotan::contraction

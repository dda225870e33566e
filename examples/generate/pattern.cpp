#include "generate/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <stdexcept>

namespace generate {
namespace {

std::string message_of(int error) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(error, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

/// Tokenizers mean Unicode's white space by \s, and PCRE2 would add U+180E.
std::string with_unicode_spaces(std::string_view expression) {
  std::string result;
  while (!expression.empty()) {
    const std::string_view part = expression.substr(0, expression[0] == '\\' ? 2 : 1);
    result += part == "\\s" ? "\\p{White_Space}" : part == "\\S" ? "\\P{White_Space}" : part;
    expression.remove_prefix(part.size());
  }
  return result;
}

PCRE2_SPTR units(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.data()); }

}  // namespace

Pattern::Pattern(std::string_view expression) {
  const std::string source = with_unicode_spaces(expression);
  int error = 0;
  PCRE2_SIZE offset = 0;
  code_.reset(pcre2_compile(units(source), source.size(), PCRE2_UTF | PCRE2_UCP, &error, &offset, nullptr),
              pcre2_code_free);
  if (!code_) throw std::invalid_argument("the pattern " + std::string(expression) + " is wrong: " + message_of(error));
}

std::vector<std::string> Pattern::cut(std::string_view text) const {
  const std::shared_ptr<pcre2_match_data> match(pcre2_match_data_create_from_pattern(code_.get(), nullptr),
                                                pcre2_match_data_free);
  std::vector<std::string> pieces;
  std::size_t done = 0;
  const auto cut_at = [&](std::size_t end) {
    if (end > done) pieces.emplace_back(text.substr(done, end - done));
    done = end;
  };
  while (done < text.size()) {
    const int status = pcre2_match(code_.get(), units(text), text.size(), done, PCRE2_NOTEMPTY | PCRE2_NO_UTF_CHECK,
                                   match.get(), nullptr);
    if (status == PCRE2_ERROR_NOMATCH) break;
    if (status < 0) throw std::runtime_error("cannot split the text into words: " + message_of(status));
    const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(match.get());
    cut_at(bounds[0]);
    cut_at(bounds[1]);
  }
  cut_at(text.size());
  return pieces;
}

}  // namespace generate

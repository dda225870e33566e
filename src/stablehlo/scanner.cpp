#include "stablehlo/scanner.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "base/check.h"
#include "base/printable.h"

namespace cotan::stablehlo {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_in_word(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '.' || c == '$'; }

}  // namespace

void Source::refuse(const char* place, std::string_view problem) const {
  const std::string_view before = text.substr(0, place - text.data());
  throw Refusal(fmt::format("{}:{}:{}: {}", name, 1 + std::ranges::count(before, '\n'),
                            before.size() - before.rfind('\n'), printable(problem)));
}

std::string_view spelling_of(DType dtype) {
  constexpr std::array kSpellings{"i1",   "i8",  "i16",  "i32", "i64", "ui8",          "ui16",        "ui32",
                                  "ui64", "f16", "bf16", "f32", "f64", "complex<f32>", "complex<f64>"};
  return kSpellings[static_cast<std::size_t>(dtype)];
}

Scanner::Nested::Nested(Scanner& scanner) : scanner_(scanner) {
  if (scanner.depth_ == kMaxNesting) scanner.refuse(fmt::format("brackets nest more than {} deep", kMaxNesting));
  ++scanner.depth_;
}

const char* Scanner::place() {
  while (next_ != end_) {
    if (*next_ == ' ' || *next_ == '\n' || *next_ == '\t' || *next_ == '\r') {
      ++next_;
    } else if (*next_ == '/' && next_ + 1 != end_ && next_[1] == '/') {
      next_ = std::find(next_, end_, '\n');
    } else {
      break;
    }
  }
  return next_;
}

bool Scanner::accept(std::string_view token) {
  if (!std::string_view(place(), end_).starts_with(token)) return false;
  next_ += token.size();
  return true;
}

bool Scanner::accept_word(std::string_view keyword) {
  const std::string_view rest(place(), end_);
  return (rest.size() <= keyword.size() || !is_in_word(rest[keyword.size()])) && accept(keyword);
}

void Scanner::expect(std::string_view token) {
  if (!accept(token)) expected(fmt::format("'{}'", token));
}

void Scanner::expected(std::string_view what) {
  constexpr std::size_t kShown = 24;
  if (at_end()) refuse(fmt::format("expected {}, but the text ends", what));
  const std::string_view found = std::string_view(next_, end_).substr(0, kShown);
  refuse(fmt::format("expected {}, but found '{}'", what, found.substr(0, found.find_first_of("\r\n"))));
}

std::string_view Scanner::word() {
  const char* const start = place();
  if (next_ != end_ && *next_ == '-') ++next_;
  const bool is_number = next_ != end_ && is_digit(*next_);
  const auto signs_exponent = [&] { return is_number && (*next_ == '+' || *next_ == '-') && (next_[-1] | ' ') == 'e'; };
  while (next_ != end_ && (is_in_word(*next_) || signs_exponent())) ++next_;
  if (next_ == start) expected("a name or a number");
  return {start, next_};
}

std::string_view Scanner::string() {
  expect("\"");
  const char* const start = next_;
  for (;;) {
    const auto* quote = static_cast<const char*>(std::memchr(next_, '"', end_ - next_));
    if (quote == nullptr) source_.refuse(start - 1, "this string does not end");
    next_ = quote + 1;
    const std::string_view text(start, quote);
    // An odd number of backslashes escapes the quote.
    if ((text.size() - (text.find_last_not_of('\\') + 1)) % 2 == 0) return text;
  }
}

int64_t Scanner::integer() {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(place(), end_, number);
  if (error != std::errc() || number < 0) expected("a whole number below 2^63");
  next_ = end;
  return number;
}

void Scanner::skip_brackets() {
  const char* const start = place();
  int64_t open = 0;
  do {
    if (at_end()) source_.refuse(start, "this bracket is not closed");
    if (*next_ == '"') {
      string();
    } else if (!accept("->")) {
      const char c = *next_++;
      open += c == '(' || c == '[' || c == '{' || c == '<' ? 1 : c == ')' || c == ']' || c == '}' || c == '>' ? -1 : 0;
    }
  } while (open > 0);
}

void Scanner::skip_location() {
  if (accept_word("loc")) skip_brackets();
}

DType Scanner::element_type() {
  for (int i = 0; i <= static_cast<int>(c128); ++i) {
    if (accept_word(spelling_of(static_cast<DType>(i)))) return static_cast<DType>(i);
  }
  if (accept_word("index")) return i64;  // In the layouts of custom calls.
  const char* const start = place();
  if (peek() == '!') refuse("quantised types are not supported");
  source_.refuse(start, fmt::format("the element type {} is not supported", word()));
}

Type Scanner::type() {
  const char* const start = place();
  if (accept("!stablehlo.token")) source_.refuse(start, "tokens are not supported: lower a function without effects");
  if (accept_word("tuple")) source_.refuse(start, "tuples are not supported: pass their elements separately");
  if (!accept("tensor<")) expected("a tensor type");
  Type type;
  for (; is_digit(peek()) || peek() == '?' || peek() == '*'; expect("x")) {
    if (!is_digit(peek())) refuse("dynamic shapes are not supported: lower the function with concrete shapes");
    if (type.rank() == kMaxRank) source_.refuse(start, fmt::format("this type has more than {} axes", kMaxRank));
    type.shape.push_back(integer());
  }
  type.dtype = element_type();
  if (peek() == ',') refuse("encodings and bounds on tensor types are not supported");
  expect(">");
  try {
    element_count(type.shape);
  } catch (const Error& error) {
    source_.refuse(start, error.what());
  }
  return type;
}

}  // namespace cotan::stablehlo

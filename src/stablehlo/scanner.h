// Reading MLIR's tokens, types and attributes. Each function first skips spaces and comments.
#pragma once

#include "stablehlo/syntax.h"

namespace cotan::stablehlo {

class Scanner {
 public:
  explicit Scanner(const Source& source)
      : source_(source), next_(source.text.data()), end_(next_ + source.text.size()) {}

  // scanner.cpp
  const char* place();
  /// The next character, or 0 at the end.
  char peek() { return place() == end_ ? '\0' : *next_; }
  bool at_end() { return place() == end_; }
  bool accept(std::string_view token);
  /// The same for a whole word.
  bool accept_word(std::string_view keyword);
  void expect(std::string_view token);
  /// A run of letters, digits and "_.$", or a number.
  std::string_view word();
  std::string_view string();
  int64_t integer();
  /// Passes a bracket and all up to its partner.
  void skip_brackets();
  void skip_location();
  Type type();
  [[noreturn]] void refuse(std::string_view problem) { source_.refuse(place(), problem); }
  [[noreturn]] void expected(std::string_view what);

  /// Calls `item` for each of a list that has been opened, up to `close`.
  template <class F>
  void list(std::string_view close, const F& item) {
    if (accept(close)) return;
    const Nested nested(*this);
    do {
      item();
    } while (accept(","));
    expect(close);
  }

  // attributes.cpp
  /// A value, with its key if it has one. Inside brackets it may be followed by its type.
  Attribute attribute(bool is_enclosed);

  /// Counts a level of nesting while it lives.
  class Nested {
   public:
    explicit Nested(Scanner& scanner);
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --scanner_.depth_; }

   private:
    Scanner& scanner_;
  };

 private:
  DType element_type();

  // attributes.cpp
  Attribute value(bool is_enclosed);
  Attribute bracketed(std::string_view close);
  Attribute atom(bool is_enclosed);

  // dense.cpp
  Tensor dense();
  Tensor hexadecimal(const Type& type);
  void elements(const Type& type, int axis, std::byte*& out);
  void element(DType dtype, std::byte*& out);

  const Source& source_;
  const char* next_;
  const char* end_;
  int depth_ = 0;
};

}  // namespace cotan::stablehlo

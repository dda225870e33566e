// Reading a text file as a run of numbers whose meaning the reader knows.
#pragma once

#include <cotan/array.h>

#include "files/text.h"

namespace files {

/// Each function takes the next fields. It throws BadFile, saying `what` they should have been, if they are not that.
class Numbers {
 public:
  explicit Numbers(const Text& text, char delimiter = ' ');

  /// Finite numbers as an f64 array.
  cotan::Array array(const cotan::Shape& shape, std::string_view what);
  /// A whole number from `lowest` to `highest`.
  std::int64_t integer(std::int64_t lowest, std::int64_t highest, std::string_view what);
  std::int64_t count(std::string_view what) { return integer(1, INT32_MAX, what); }
  void skip(std::string_view what) { take(what); }
  /// Requires that no field is left in the file, or on the line of the last one taken.
  void end_file() const;
  void end_line() const;

  std::int64_t left() const { return std::ssize(fields_) - next_; }
  /// Throws BadFile for the line of the last field taken.
  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  const std::string& take(std::string_view what);

  Text source_;  ///< Only its path.
  std::vector<Line> fields_;
  std::int64_t next_ = 0;
};

}  // namespace files

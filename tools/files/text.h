// A text file as lines, fields and numbers, whichever program saved it.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace files {

/// Its message gives the file, the line if there is one, and the cause.
class BadFile : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Line {
  int number;
  std::string text;  ///< UTF-8.
};

struct Text {
  std::string path;
  std::vector<Line> lines;  ///< Without blank lines and # comments.

  [[noreturn]] void refuse(int line, std::string_view cause) const;
};

/// Takes UTF-8, UTF-16 behind a byte order mark, or else Latin-1, with LF, CRLF or CR line ends.
Text decode(const std::string& path, std::string_view bytes);
/// The same from a file. Throws BadFile if it cannot be read.
Text read_text(const std::string& path);

/// The fields between delimiters, trimmed and unquoted, less any empty ones at the end. ' ' stands for any run of
/// blanks.
std::vector<std::string> split_fields(std::string_view line, char delimiter);

/// With a decimal point or comma, before which thousands may be separated. The result may be infinite or NaN.
std::optional<double> parse_number(std::string field);

}  // namespace files

#include "files/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <limits>

#include "files/whole.h"

namespace files {
namespace {

/// For a code point below 2^16.
void append_utf8(unsigned code, std::string& text) {
  if (code >= 0x800) {
    text += {static_cast<char>(0xe0 | code >> 12), static_cast<char>(0x80 | (code >> 6 & 0x3f))};
  } else if (code >= 0x80) {
    text += static_cast<char>(0xc0 | code >> 6);
  }
  text += static_cast<char>(code < 0x80 ? code : 0x80 | (code & 0x3f));
}

bool is_utf8(std::string_view bytes) {
  int pending = 0;
  for (const char byte : bytes) {
    const int ones = std::countl_one(static_cast<unsigned char>(byte));
    if ((ones == 1) != (pending > 0) || ones > 4) return false;
    pending = ones == 1 ? pending - 1 : std::max(ones - 1, 0);
  }
  return pending == 0;
}

std::string to_utf8(std::string_view bytes) {
  const auto byte = [&](std::size_t i) -> unsigned { return static_cast<unsigned char>(bytes[i]); };
  std::string text;
  if (const bool little = bytes.starts_with("\xff\xfe"); little || bytes.starts_with("\xfe\xff")) {
    for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
      const unsigned unit = little ? byte(i) | byte(i + 1) << 8 : byte(i) << 8 | byte(i + 1);
      const bool surrogate = unit >= 0xd800 && unit < 0xe000;  // Such characters can only be in names.
      append_utf8(surrogate ? '?' : unit, text);
    }
  } else if (is_utf8(bytes)) {
    text = bytes;
  } else {
    for (std::size_t i = 0; i < bytes.size(); ++i) append_utf8(byte(i), text);
  }
  return text;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

/// "1,234.5", "1.234,5" or "1 234,5" without its thousands separators. Anything else comes back as it is.
std::string ungrouped(const std::string& field) {
  const std::size_t mark = field.find_last_of(".,");
  if (mark == std::string::npos) return field;
  std::string result = field;
  for (std::size_t end = mark; end > 4 && field[end - 4] == field[mark - 4]; end -= 4) {
    const char separator = field[end - 4];
    if (separator == field[mark] || std::string_view("., '").find(separator) == std::string::npos) break;
    result.erase(end - 4, 1);
  }
  return result;
}

}  // namespace

void Text::refuse(int line, std::string_view cause) const {
  throw BadFile(fmt::format("{}:{}: {}", path, line, cause));
}

Text decode(const std::string& path, std::string_view bytes) {
  std::string plain = to_utf8(bytes);
  // A byte order mark, a no-break space, a typeset minus, the DOS end-of-file mark, and line ends.
  for (const auto& [from, to] : {std::pair{"\ufeff", ""},
                                 {"\u00a0", " "},
                                 {"\u2212", "-"},
                                 {"\x1a", ""},
                                 {"\r\r\n", "\n"},
                                 {"\r\n", "\n"},
                                 {"\r", "\n"}}) {
    plain = replace_all(plain, from, to);
  }
  Text text{.path = path};
  std::string_view rest = plain;
  for (int number = 1; !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (std::ranges::any_of(line, [](unsigned char c) { return c < ' ' && c != '\t'; })) {
      text.refuse(number, "this is not a text file; save it as CSV or plain text");
    }
    // A spreadsheet's error values, such as #N/A, are no comments.
    const std::string_view content = trimmed(line);
    const bool comment = content.starts_with('#') && (content.size() == 1 || content[1] < 'A' || content[1] > 'Z');
    if (!content.empty() && !comment) text.lines.push_back({number, std::string(line)});
  }
  return text;
}

Text read_text(const std::string& path) { return decode(path, read_bytes(path)); }

std::vector<std::string> split_fields(std::string_view line, char delimiter) {
  std::vector<std::string> fields(1);
  bool quoted = false;
  for (const char c : line) {
    if (c == '"') {
      quoted = !quoted;
    } else if (quoted || (c != delimiter && (delimiter != ' ' || c != '\t'))) {
      fields.back() += c;
    } else if (delimiter != ' ' || !fields.back().empty()) {
      fields.emplace_back();
    }
  }
  for (std::string& field : fields) field = std::string(trimmed(field));
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return fields;
}

std::optional<double> parse_number(std::string field) {
  if (field.ends_with(',')) return std::nullopt;
  field = ungrouped(field);
  std::ranges::replace(field, ',', '.');
  const char* const end = field.data() + field.size();
  const bool plus = field.starts_with('+') && !field.starts_with("+-");
  double value = 0;
  const auto [stop, error] = std::from_chars(field.data() + (plus ? 1 : 0), end, value);
  if (error == std::errc::invalid_argument || stop != end) return std::nullopt;
  return error == std::errc::result_out_of_range ? std::numeric_limits<double>::infinity() : value;
}

}  // namespace files

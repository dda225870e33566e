#include "mixture/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

namespace mixture {
namespace {

using namespace files;

/// Enough lines to tell the delimiter by.
constexpr std::size_t kSampleLines = 200;
constexpr std::string_view kDigits = "0123456789";

struct Row {
  int line;
  std::vector<std::string> fields;

  std::string field(std::size_t column) const { return column < fields.size() ? fields[column] : ""; }
};

bool is_number(const std::string& field) { return parse_number(field).has_value(); }

bool is_digits(std::string_view text) { return !text.empty() && text.find_first_not_of(kDigits) == std::string::npos; }

std::string_view unsigned_part(std::string_view field) { return field.substr(field.starts_with('-') ? 1 : 0); }

/// Whether the field is a number, or several behind another delimiter than the file's.
bool is_all_numbers(const std::string& field) {
  return std::ranges::any_of(std::string_view(";,| "), [&](char delimiter) {
    const std::vector<std::string> parts = split_fields(field, delimiter);
    return !parts.empty() && std::ranges::all_of(parts, is_number);
  });
}

std::vector<Row> split_rows(std::span<const Line> lines, char delimiter) {
  std::vector<Row> rows;
  for (const Line& line : lines) {
    Row row{line.number, split_fields(line.text, delimiter)};
    if (!row.fields.empty()) rows.push_back(std::move(row));
  }
  return rows;
}

/// The numbers that a delimiter yields, less the fields in which it leaves digits stranded.
int yield_of(char delimiter, std::span<const Line> lines) {
  int yield = 0;
  for (const Row& row : split_rows(lines, delimiter)) {
    for (const std::string& field : row.fields) {
      if (field.find_first_of(kDigits) != std::string::npos) yield += is_number(field) ? 1 : -1;
    }
  }
  return yield;
}

char find_delimiter(const Text& text) {
  const auto sample = std::span(text.lines).last(std::min(text.lines.size(), kSampleLines));
  // Commas and spaces also occur within numbers and labels, so the others come first.
  const auto holds_number = [](const Row& row) {
    return row.fields.size() > 1 && std::ranges::any_of(row.fields, is_number);
  };
  const auto has_digits = [](const Line& line) { return line.text.find_first_of(kDigits) != std::string::npos; };
  for (const char delimiter : {';', '\t', '|'}) {
    const auto split_lines = std::ranges::count_if(split_rows(sample, delimiter), holds_number);
    if (2 * split_lines > std::ranges::count_if(sample, has_digits)) return delimiter;
  }
  return std::ranges::max({',', ';', ' '}, {}, [&](char delimiter) { return yield_of(delimiter, sample); });
}

class Table {
 public:
  Table(const Text& text, char delimiter)
      : text_(text), delimiter_(delimiter), rows_(split_rows(text.lines, delimiter)) {
    find_columns();
    const auto first = std::ranges::find_if(rows_, [&](const Row& row) { return is_data(row); });
    preamble_.assign(rows_.begin(), first);
    rows_.erase(rows_.begin(), first);

    const auto header = std::ranges::find(preamble_.rbegin(), preamble_.rend(), width_,
                                          [](const Row& row) { return row.fields.size(); });
    if (header != preamble_.rend()) header_ = *header;
  }

  /// Whether the lines are like "3,14", and no header says that this is two columns.
  bool may_be_one_column() const {
    const auto is_split_decimal = [](const Row& row) {
      return row.fields.size() <= 2 && is_digits(unsigned_part(row.field(0))) &&
             (row.fields.size() == 1 || is_digits(row.field(1)));
    };
    return delimiter_ == ',' && width_ == 2 && !header_ && std::ranges::all_of(rows_, is_split_decimal);
  }

  void require_preamble() const {
    if (!preamble_.empty()) return;
    text_.refuse(rows_.front().line,
                 "this could be two columns, or one with a decimal comma; add a first line that names the columns");
  }

  Points read() const {
    Points points;
    std::vector<std::size_t> used;
    for (std::size_t column = 0; column < width_; ++column) {
      if (is_coordinate(column)) {
        used.push_back(column);
        points.names.push_back(name_of(column));
      } else if (std::ranges::any_of(rows_, [&](const Row& row) { return !row.field(column).empty(); })) {
        points.notes.push_back(fmt::format("left out the labels in '{}'", name_of(column)));
      }
    }
    for (const Row& row : rows_) {
      if (row.fields.size() > width_) {
        text_.refuse(row.line, fmt::format("there are {} fields, but {} on most lines", row.fields.size(), width_));
      }
      for (const std::size_t column : used) points.values.push_back(value_at(row, column));
    }
    check_decimal_marks(used);
    return points;
  }

 private:
  /// The commonest arrangement of numbers among the rows gives the width and the numeric columns.
  void find_columns() {
    std::map<std::vector<bool>, int> counts;
    for (const Row& row : rows_) {
      std::vector<bool> pattern;
      for (const std::string& field : row.fields) pattern.push_back(is_number(field));
      if (std::ranges::count(pattern, true) > 0) ++counts[pattern];
    }
    if (counts.empty()) text_.refuse(rows_.empty() ? 1 : rows_.back().line, "the file ends without a line of numbers");
    numeric_ = std::ranges::max_element(counts, {}, [](const auto& entry) {
                 return std::pair(entry.second, std::ranges::count(entry.first, true));
               })->first;
    width_ = numeric_.size();
  }

  /// A first row with a slip in it must be refused, not taken for a header.
  bool is_data(const Row& row) const {
    if (row.fields.size() != width_) return is_all_numbers(row.fields.front()) && numeric_.front();
    for (std::size_t column = 0; column < width_; ++column) {
      if (numeric_[column] && is_number(row.fields[column])) return true;
    }
    return false;
  }

  /// Data frames save their row numbers in a first column without a name. A column with any number is not labels.
  bool is_coordinate(std::size_t column) const {
    const bool row_numbers =
        column == 0 && header_ && header_->field(0).empty() && std::ranges::count(numeric_, true) > 1;
    return !row_numbers && std::ranges::any_of(rows_, [&](const Row& row) { return is_number(row.field(column)); });
  }

  std::string name_of(std::size_t column) const {
    return header_ && !header_->field(column).empty() ? header_->field(column) : fmt::format("column {}", column + 1);
  }

  double value_at(const Row& row, std::size_t column) const {
    const std::string field = row.field(column);
    const std::optional<double> value = parse_number(field);
    if (value && std::isfinite(*value)) return *value;
    if (field.empty()) text_.refuse(row.line, fmt::format("'{}' has no value", name_of(column)));
    text_.refuse(row.line,
                 fmt::format("'{}' in '{}' is not a {} number", field, name_of(column), value ? "finite" : "plain"));
  }

  /// Refuses numbers whose points or commas may be separating thousands.
  void check_decimal_marks(const std::vector<std::size_t>& columns) const {
    const char usual = delimiter_ == ';' ? ',' : '.';
    std::optional<Row> first;  // With the first marked number as its only field.
    char mark = usual;
    bool settled = false;
    for (const Row& row : rows_) {
      for (const std::size_t column : columns) {
        const std::string_view digits = unsigned_part(row.fields[column]);
        const std::size_t at = digits.find_last_of(".,");
        if (at == std::string_view::npos) continue;
        if (!first) std::tie(first, mark) = std::pair(Row{row.line, {row.fields[column]}}, digits[at]);
        if (digits[at] != mark) {
          text_.refuse(row.line, fmt::format("'{}' and '{}' on line {} have different decimal marks",
                                             row.fields[column], first->field(0), first->line));
        }
        settled = settled || at == 0 || at > 3 || digits.front() == '0' || digits.size() != at + 4;
      }
    }
    if (!first || settled || mark == usual) return;
    text_.refuse(first->line,
                 fmt::format("the '{}' in '{}' could mark decimals or thousands; write decimals with '{}', and "
                             "no thousands separators",
                             mark, first->field(0), usual));
  }

  const Text& text_;
  char delimiter_;
  std::vector<Row> rows_;
  std::vector<Row> preamble_;  ///< Titles and the header.
  std::optional<Row> header_;
  std::vector<bool> numeric_;
  std::size_t width_ = 0;
};

}  // namespace

Points read_table(const Text& text) {
  const Table table(text, find_delimiter(text));
  if (!table.may_be_one_column()) return table.read();
  // A header of one field settles it.
  table.require_preamble();
  return Table(text, ';').read();
}

}  // namespace mixture

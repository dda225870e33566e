#include "contract/expression.h"

#include <charconv>
#include <map>
#include <tuple>

#include "base/check.h"
#include "base/lists.h"
#include "base/type.h"
#include "contract/syntax.h"

namespace cotan::contraction {
namespace {

std::string counted(std::size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

/// The order of an implicit output: integers by value, then names by their characters' codes.
std::tuple<bool, int64_t, std::string_view> sort_key(std::string_view name) {
  int64_t value = 0;
  const char* const end = name.data() + name.size();
  const auto read = std::from_chars(std::to_address(name.begin()), end, value);
  const bool is_integer = read.ec == std::errc() && read.ptr == end;
  return {!is_integer, is_integer ? value : 0, name};
}

/// Gives each axis its label, and each label its extent.
class Binder {
 public:
  Binder(std::string_view text, std::span<const Shape> shapes, Broadcasting broadcasting)
      : text_(text), shapes_(shapes), broadcasting_(broadcasting) {}

  Expression bind() && {
    const Syntax syntax = read_subscripts(text_);
    if (const std::size_t count = syntax.operands.size(); count != shapes_.size()) {
      refuse(count > shapes_.size() ? syntax.operands[shapes_.size()].start : syntax.operands.back().start,
             "the subscripts are for {}, but got {}", counted(count, "operand", "operands"), shapes_.size());
    }
    for (const Term& term : syntax.operands) bind_operand(term);
    expression_.output = syntax.output ? written_output(*syntax.output) : implicit_output();
    return std::move(expression_);
  }

 private:
  struct Uses {
    int count = 0;
    std::size_t operand = 0;  ///< The one that gave the label its extent.
  };

  template <class... Args>
  [[noreturn]] void refuse(std::string_view place, fmt::format_string<Args...> format, Args&&... args) const {
    refuse_at(text_, place, fmt::format(format, std::forward<Args>(args)...));
  }

  std::string describe(std::size_t operand) const {
    return fmt::format("operand {} of shape {}", operand, to_string(shapes_[operand]));
  }

  int new_label(std::string name) {
    expression_.names.push_back(std::move(name));
    expression_.extents.push_back(0);
    uses_.emplace_back();
    return static_cast<int>(uses_.size()) - 1;
  }

  int label_named(std::string_view name) {
    if (!numbers_.contains(name)) numbers_[name] = new_label(std::string(name));
    return numbers_[name];
  }

  void bind_operand(const Term& term) {
    const std::size_t operand = expression_.operands.size();
    const std::size_t rank = shapes_[operand].size();
    const bool has_ellipsis = contains(term.labels, kEllipsis);
    const std::size_t named = term.labels.size() - (has_ellipsis ? 1 : 0);
    if (has_ellipsis ? named > rank : named != rank) {
      refuse(term.start, "{} has {}, but {}", describe(operand), counted(rank, "axis", "axes"),
             counted(named, "label", "labels"));
    }
    expression_.operands.emplace_back();
    for (const std::string_view name : term.labels) {
      if (name != kEllipsis) {
        bind_axis(label_named(name), name);
        continue;
      }
      // Ellipses line up at their last axes.
      while (unnamed_.size() < rank - named) {
        unnamed_.insert(unnamed_.begin(), new_label(fmt::format("...{}", unnamed_.size())));
      }
      for (const int label : sublist(unnamed_, unnamed_.size() - (rank - named))) bind_axis(label, name);
    }
  }

  /// Gives `label` to the next axis of the last operand.
  void bind_axis(int label, std::string_view place) {
    const std::size_t operand = expression_.operands.size() - 1;
    LabelList& labels = expression_.operands.back();
    const int64_t own = shapes_[operand][labels.size()];
    if (own < 0) refuse(place, "{} has a negative extent", describe(operand));
    if (const auto earlier = std::ranges::find(labels, label); earlier != labels.end()) {
      const int64_t other = shapes_[operand][earlier - labels.begin()];
      if (own != other) refuse(place, "{} has no diagonal along {}: {} != {}", describe(operand), place, other, own);
    }
    labels.push_back(label);

    int64_t& extent = expression_.extents[label];
    const bool stretches = broadcasting_ == Broadcasting::yes;
    if (uses_[label].count++ == 0 || (stretches && extent == 1)) {
      extent = own;
      uses_[label].operand = operand;
    } else if (own != extent && !(stretches && own == 1)) {
      refuse(place, "{} has extent {} in {}, but {} in {}",
             place == kEllipsis ? "an axis of the ellipsis" : fmt::format("label {}", place), extent,
             describe(uses_[label].operand), own, describe(operand));
    }
  }

  LabelList written_output(const Term& term) const {
    if (!unnamed_.empty() && !contains(term.labels, kEllipsis)) {
      refuse(term.start, "the output needs an ellipsis, since the operands' stands for {}",
             counted(unnamed_.size(), "axis", "axes"));
    }
    LabelList output;
    for (const std::string_view name : term.labels) {
      if (name == kEllipsis) {
        output = joined(output, unnamed_);
        continue;
      }
      const auto known = numbers_.find(name);
      if (known == numbers_.end()) refuse(name, "the output has label {}, but no operand does", name);
      if (contains(output, known->second)) refuse(name, "the output has label {} twice", name);
      output.push_back(known->second);
    }
    return output;
  }

  LabelList implicit_output() const {
    LabelList once;
    for (const auto& [name, label] : numbers_) {
      if (uses_[label].count == 1) once.push_back(label);
    }
    std::ranges::sort(once, {}, [&](int label) { return sort_key(expression_.names[label]); });
    return joined(unnamed_, once);
  }

  std::string_view text_;
  std::span<const Shape> shapes_;
  Broadcasting broadcasting_;
  Expression expression_;
  std::map<std::string_view, int> numbers_;
  std::vector<Uses> uses_;
  LabelList unnamed_;  ///< The axes of the longest ellipsis.
};

}  // namespace

Expression parse(std::string_view text, std::span<const Shape> shapes, Broadcasting broadcasting) {
  return Binder(text, shapes, broadcasting).bind();
}

std::string text_of(const Expression& expression, const LabelList& labels) {
  const auto name = [&](int label) { return expression.names[label]; };
  if (!labels.empty() && std::ranges::all_of(expression.names, is_letter)) return listed(labels, "", name);
  return "[" + listed(labels, ",", name) + "]";
}

}  // namespace cotan::contraction

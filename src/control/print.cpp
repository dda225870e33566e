#include "control/print.h"

#include <cstdio>

#include "base/complex.h"
#include "control/regions.h"
#include "ops/support.h"

namespace cotan::ir {
namespace {

/// The text before, between and after the placeholders.
std::vector<std::string> pieces_of(std::string_view format) {
  std::vector<std::string> pieces(1);
  for (std::size_t i = 0; i < format.size(); ++i) {
    if (format[i] != '{' && format[i] != '}') {
      pieces.back() += format[i];
      continue;
    }
    const std::string_view pair = format.substr(i++, 2);
    if (pair == "{}") {
      pieces.emplace_back();
    } else if (pair == "{{" || pair == "}}") {
      pieces.back() += pair[0];
    } else {
      fail(
          "debug_print: in \"{}\", write {{}} for an array and {{{{ or }}}} for a brace: format specs such as {{:.3f}} "
          "are not supported",
          format);
    }
  }
  return pieces;
}

}  // namespace

Types Print::infer(std::span<const Type> operands) const {
  if (const std::size_t places = pieces_of(format).size() - 1; places != operands.size()) {
    fail("debug_print: \"{}\" has {} places for the arrays ({})", format, places, to_string(operands));
  }
  return {};
}

Tensors Print::evaluate(std::span<const Tensor> operands) const {
  print(operands);
  return {};
}

Batches Print::batch(std::span<const Batch> operands, int64_t size) const {
  return lane_by_lane(*this, operands, size);
}

void Print::print(std::span<const Tensor> operands) const {
  const std::vector<std::string> pieces = pieces_of(format);
  std::string line(pieces.front());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const bool is_paired = !paired.empty() && paired[i];
    line.append(to_string(is_paired ? as_complex(operands[i].row_major()) : operands[i])).append(pieces[i + 1]);
  }
  line += '\n';
  std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace cotan::ir

// A Unicode regular expression, by which text is cut into pieces.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct pcre2_real_code_8;

namespace generate {

class Pattern {
 public:
  /// Throws std::invalid_argument.
  explicit Pattern(std::string_view expression);

  /// The matches and the stretches between them, in order. `text` must be well-formed UTF-8.
  std::vector<std::string> cut(std::string_view text) const;

 private:
  std::shared_ptr<pcre2_real_code_8> code_;
};

}  // namespace generate

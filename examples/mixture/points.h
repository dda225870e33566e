// The data that the demo fits: built in, or read from the user's file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "files/text.h"

namespace mixture {

using files::BadFile;

struct Points {
  std::vector<std::string> names;  ///< Of each coordinate.
  std::vector<double> values;      ///< Point after point.
  std::optional<int> components;   ///< If the source says how many to fit.
  std::vector<std::string> notes;  ///< What the reader left out.

  std::int64_t dimension() const { return std::ssize(names); }
  std::int64_t count() const { return std::ssize(values) / dimension(); }
};

/// Seeded points in the plane, from three Gaussians with weights 0.5, 0.3 and 0.2.
Points sample_points();

/// Reads a table with a point on each line, or a .txt file in ADBench's gmm format. Throws BadFile.
Points read_points(const std::string& path);
/// The same for the `bytes` of the file at `path`.
Points parse_points(const files::Text& text);

}  // namespace mixture

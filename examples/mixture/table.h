// Reading points from CSV and its relatives.
#pragma once

#include "files/text.h"
#include "mixture/points.h"

namespace mixture {

/// Finds the delimiter, the decimal mark and the header for itself, and skips titles and columns of labels. Throws
/// BadFile where a value is missing or unreadable, and where the numbers could be read in two ways.
Points read_table(const files::Text& text);

}  // namespace mixture

// Reading points from the gmm files of the ADBench suite.
#pragma once

#include "files/text.h"
#include "mixture/points.h"

namespace mixture {

/// Whether it starts with three counts, and is not just a table of three columns.
bool looks_like_adbench(const files::Text& text);

/// Only the points and the number of components are kept. Throws BadFile.
Points read_adbench(const files::Text& text);

}  // namespace mixture

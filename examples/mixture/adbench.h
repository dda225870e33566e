// Reading points from the gmm files of the ADBench suite.
#pragma once

#include "mixture/points.h"
#include "mixture/text.h"

namespace mixture {

/// Whether it starts with three counts, and is not just a table of three columns.
bool looks_like_adbench(const Text& text);

/// The numbers are `d k n`, the parameters of k components, n points or one that stands for all, and two for the prior.
/// Only the points and k are kept. Throws BadFile.
Points read_adbench(const Text& text);

}  // namespace mixture

// Drawing a fitted mixture over its points.
#pragma once

#include "mixture/fit.h"
#include "mixture/points.h"

namespace mixture {

/// An SVG of the first two coordinates, with each point in the colour of its entry in `labels` and each component's
/// ellipses at one and two deviations. Points with one coordinate are drawn under the components' densities.
std::string plot(const Points& points, const Mixture& mixture, const std::vector<int>& labels);

}  // namespace mixture

// Timing rivals side by side on a machine whose speed drifts.
#pragma once

#include <functional>
#include <vector>

namespace bench {

/// Seconds for one call.
struct Timing {
  double median;
  double spread;  ///< The interquartile range, as a share of the median.
};

/// Seconds for all the calls.
double time_of(const std::function<void()>& rival, int calls);

/// Warms each rival up, then lets them take turns for about `seconds` in all.
std::vector<Timing> take_turns(const std::vector<std::function<void()>>& rivals, double seconds);

}  // namespace bench

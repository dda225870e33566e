// Timing rivals side by side on a machine whose speed drifts.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace bench {

/// Seconds for one call.
struct Timing {
  double median;
  double spread;  ///< The interquartile range, as a share of the median.
};

/// Seconds for all the calls.
double time_of(const std::function<void()>& rival, int calls);

/// Answers each line "RIVAL CALLS" of standard input with the seconds that those took.
void serve_turns(const std::map<std::string, std::function<void()>>& rivals);

/// Warms each rival up, then lets them take turns for about `seconds` in all.
std::vector<Timing> take_turns(const std::vector<std::function<void()>>& rivals, double seconds);

}  // namespace bench

#include "timing.h"

#include <algorithm>
#include <chrono>
#include <iostream>

namespace bench {
double time_of(const std::function<void()>& rival, int calls) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) rival();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void serve_turns(const std::map<std::string, std::function<void()>>& rivals) {
  std::string name;
  for (int calls = 0; std::cin >> name >> calls;) std::cout << time_of(rivals.at(name), calls) << '\n' << std::flush;
}

std::vector<Timing> take_turns(const std::vector<std::function<void()>>& rivals, double seconds) {
  constexpr double kTurnSeconds = 0.01;
  constexpr std::size_t kFewestTurns = 5;
  std::vector<int> calls;
  for (const auto& rival : rivals) {
    rival();
    int count = 1;
    while (time_of(rival, count) < kTurnSeconds) count *= 2;
    calls.push_back(count);
  }
  std::vector<std::vector<double>> samples(rivals.size());
  for (double spent = 0; spent < seconds || samples[0].size() < kFewestTurns;) {
    for (std::size_t i = 0; i < rivals.size(); ++i) {
      const double turn = time_of(rivals[i], calls[i]);
      samples[i].push_back(turn / calls[i]);
      spent += turn;
    }
  }
  std::vector<Timing> timings;
  for (std::vector<double>& times : samples) {
    std::ranges::sort(times);
    const double median = times[times.size() / 2];
    timings.push_back({median, (times[times.size() * 3 / 4] - times[times.size() / 4]) / median});
  }
  return timings;
}

}  // namespace bench

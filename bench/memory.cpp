// The rate at which memory can be read, which limits a product with a vector.
#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "benchmarks.h"
#include "timing.h"

namespace bench {
namespace {

constexpr std::size_t kWords = std::size_t{64} << 20;
constexpr std::size_t kWordsInLine = 8;

/// Touches each cache line once, in several streams side by side, which the processor prefetches best.
void read_lines(const volatile std::uint64_t* words, std::size_t count, std::size_t streams) {
  const std::size_t length = count / streams - 17 * kWordsInLine;  // So that the streams fall into different sets.
  for (std::size_t at = 0; at < length; at += kWordsInLine) {
    for (std::size_t stream = 0; stream < streams; ++stream) static_cast<void>(+words[stream * length + at]);
  }
}

}  // namespace

void memory(int threads, double seconds) {
  const std::vector<std::uint64_t> words(kWords, 1);
  const std::size_t share = kWords / threads;
  std::vector<std::function<void()>> rivals;
  for (const std::size_t streams : {1, 2, 4, 8}) {
    rivals.emplace_back([&, streams] {
      std::vector<std::jthread> readers;
      readers.reserve(threads);
      for (int i = 0; i < threads; ++i) readers.emplace_back(read_lines, &words[i * share], share, streams);
    });
  }
  const double fastest = std::ranges::min(take_turns(rivals, seconds), {}, &Timing::median).median;
  fmt::print("{:.1f}\n", 1e-9 * sizeof(std::uint64_t) * kWords / fastest);
}

}  // namespace bench

// A quick, seeded stand-in for `make fuzz`.
#include <gtest/gtest.h>

#include "fuzz/readers.h"
#include "support/random_data.h"

namespace cotan::test {
namespace {

std::string damaged(Random& random, std::string bytes) {
  const auto position = [&] { return random_integer(random, 0, std::ssize(bytes) - 1); };
  const int64_t at = position();
  switch (random_integer(random, 0, 3)) {
    case 0: return bytes.substr(0, at);
    case 1: return bytes.erase(at, random_integer(random, 1, 4));
    case 2: return bytes.insert(at, bytes.substr(position(), 6));
    default: return bytes.replace(at, 1, 1, static_cast<char>(random()));
  }
}

TEST(Readers, AcceptTheirSamplesAndReadOrRefuseDamagedOnes) {
  Random random(1);  // NOLINT(bugprone-random-generator-seed): a run must repeat.
  for (const Reader& reader : readers()) {
    SCOPED_TRACE(reader.name);
    const std::vector<std::string> samples = reader.samples();
    for (const std::string& sample : samples) EXPECT_NO_THROW(reader.read(sample)) << sample;
    int refused = 0;
    for (int trial = 0; trial < 1000; ++trial) {
      const std::string bytes = damaged(random, one_of(random, samples));
      EXPECT_NO_THROW(refused += reader.accepts(bytes) ? 0 : 1) << bytes;
    }
    EXPECT_GT(refused, 100);
  }
}

}  // namespace
}  // namespace cotan::test

// Sets of columns, and colourings, against plain definitions.
#include "sparse/compression.h"

#include <gtest/gtest.h>

#include <map>
#include <numeric>
#include <set>

#include "sparse/supports.h"
#include "support/random_data.h"

namespace cotan::test {
namespace {

using namespace sparse;

Pattern pattern_from(Index rows, Index columns, const std::function<Indices(Index)>& row) {
  Pattern pattern{columns};
  for (Index i = 0; i < rows; ++i) {
    Indices given = row(i);
    std::erase_if(given, [&](Index j) { return j < 0 || j >= columns; });
    const std::set<Index> sorted(given.begin(), given.end());
    pattern.indices.insert(pattern.indices.end(), sorted.begin(), sorted.end());
    pattern.end_row();
  }
  return pattern;
}

/// With a few full rows and columns now and then.
Pattern random_pattern(Random& random, Index rows, Index columns) {
  const int rarity = static_cast<int>(random_integer(random, 1, 30));
  const int64_t full_columns = random_integer(random, -2, 2);
  return pattern_from(rows, columns, [&](Index /*i*/) {
    const bool full = one_in(random, 40);
    Indices row;
    for (Index j = 0; j < columns; ++j) {
      if (full || j < full_columns || one_in(random, rarity)) row.push_back(j);
    }
    return row;
  });
}

/// Runs the passes on a matrix of distinct integers, and expects to read each entry back.
void expect_recovers(const Pattern& pattern, const Compression& compression) {
  const auto entry = [](int64_t i, int64_t j) { return (i + 1) * (j + 1) + 1000 * (i + j); };
  const int64_t forward = int64_t{compression.forward.count} * pattern.rows();
  std::vector<int64_t> results(forward + int64_t{compression.reverse.count} * pattern.columns);
  for (Index i = 0; i < pattern.rows(); ++i) {
    for (const Index j : pattern.row(i)) {
      if (const Index c = compression.forward.of[j]; c != kNoColour) results[c * pattern.rows() + i] += entry(i, j);
      if (const Index c = compression.reverse.of[i]; c != kNoColour) {
        results[forward + c * pattern.columns + j] += entry(i, j);
      }
    }
  }
  auto position = compression.positions.begin();
  for (Index i = 0; i < pattern.rows(); ++i) {
    for (const Index j : pattern.row(i)) ASSERT_EQ(results.at(*position++), entry(i, j)) << i << ", " << j;
  }
}

TEST(Supports, AreTheSetsOfTheirUnionsAndEqualSetsHaveOneName) {
  Random random(1);  // NOLINT(bugprone-random-generator-seed): a run must repeat.
  Supports sets;
  std::vector<std::pair<Support, std::set<Index>>> made;
  std::map<std::set<Index>, Support> names;
  for (int i = 0; i < 60; ++i) {
    const auto column = static_cast<Index>(random_integer(random, 0, one_in(random, 2) ? 300 : INT32_MAX - 1));
    if (const std::set one{column}; !names.contains(one)) made.emplace_back(names[one] = sets.only(column), one);
  }
  for (int i = 0; i < 3000; ++i) {
    auto [name, columns] = one_of(random, made);
    const auto [other, more] = one_of(random, made);
    name = sets.either(name, other);
    columns.insert(more.begin(), more.end());
    Indices listed;
    sets.append_columns(name, listed);
    ASSERT_EQ(listed, Indices(columns.begin(), columns.end()));
    ASSERT_EQ(sets.size(name), std::ssize(columns));
    ASSERT_EQ(names.emplace(columns, name).first->second, name);
    made.emplace_back(name, columns);
  }
}

TEST(Compression, RecoversRandomMatrices) {
  int mixed = 0;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto rows = static_cast<Index>(random_integer(random, 0, 90));
    const Pattern pattern = random_pattern(random, rows, static_cast<Index>(random_integer(random, 0, 90)));
    const Compression compression = compress(pattern);
    expect_recovers(pattern, compression);
    EXPECT_LE(compression.passes(), std::min(pattern.rows(), pattern.columns));
    mixed += compression.forward.count > 0 && compression.reverse.count > 0 ? 1 : 0;
    const Pattern square = symmetrised(random_pattern(random, rows, rows));
    expect_recovers(square, compress_symmetric(square));
  }
  EXPECT_GT(mixed, 20);
}

TEST(Compression, TakesAsManyPassesAsABandOrAStencilIsWide) {
  const Pattern band = pattern_from(500, 500, [](Index i) { return Indices{i - 2, i - 1, i, i + 1, i + 2}; });
  EXPECT_EQ(compress(band).passes(), 5);
  EXPECT_EQ(compress_symmetric(band).passes(), 5);
  for (const Index n : {10, 31, 64}) {
    const Pattern grid = pattern_from(n * n, n * n, [&](Index i) {
      return Indices{i - n, i % n > 0 ? i - 1 : i, i, i % n < n - 1 ? i + 1 : i, i + n};
    });
    EXPECT_EQ(compress(grid).passes(), 5) << n;
    EXPECT_EQ(compress_symmetric(grid).passes(), 5) << n;
  }
}

TEST(Compression, SetsTheDenseRowsOfAnArrowheadApart) {
  constexpr Index kSize = 50000;
  Indices all(kSize);
  std::iota(all.begin(), all.end(), 0);
  const Pattern arrow =
      pattern_from(kSize, kSize, [&](Index i) { return i == 7 || i == 900 ? all : Indices{7, 900, i}; });
  const Compression general = compress(arrow);
  EXPECT_EQ(general.passes(), 5);
  expect_recovers(arrow, general);
  const Compression symmetric = compress_symmetric(arrow);
  EXPECT_EQ(symmetric.passes(), 3);
  expect_recovers(arrow, symmetric);
}

}  // namespace
}  // namespace cotan::test

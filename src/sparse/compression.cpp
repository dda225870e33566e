#include "sparse/compression.h"

#include <algorithm>
#include <limits>

namespace cotan::sparse {
namespace {

using std::int64_t;

/// Using both modes makes a larger program, so it must save more passes than this.
constexpr int64_t kPriceOfBothModes = 1;
/// Stars are tried while they visit at most this many entries for each nonzero.
constexpr int64_t kStarEffort = 256;

/// The longest rows, set apart to be found by passes of their own.
struct LongRows {
  std::vector<bool> has;
  /// No fewer passes will do: the most of them that meet in a column, plus the length of the longest other row.
  int64_t bound;
};

LongRows find_long_rows(const Pattern& pattern) {
  const Indices order = longest_first(pattern);
  Indices in_column(pattern.columns);
  Index most_in_column = 0;
  Index best = 0;
  int64_t bound = std::numeric_limits<int64_t>::max();
  for (Index count = 0; count < pattern.rows(); ++count) {
    if (const int64_t passes = int64_t{most_in_column} + pattern.length(order[count]); passes < bound) {
      bound = passes;
      best = count;
    }
    for (const Index j : pattern.row(order[count])) most_in_column = std::max(most_in_column, ++in_column[j]);
  }
  LongRows rows{std::vector<bool>(pattern.rows()), order.empty() ? 0 : bound};
  for (const Index i : std::span(order).first(best)) rows.has[i] = true;
  return rows;
}

/// One way to share the entries between the modes. It gives whole rows or whole columns to each.
struct Division {
  EntryTest by_reverse;
  int64_t bound;
  int64_t price = 0;
};

template <class Position>
std::vector<int64_t> positions_of(const Pattern& pattern, Position position) {
  std::vector<int64_t> positions;
  positions.reserve(pattern.indices.size());
  for (Index i = 0; i < pattern.rows(); ++i) {
    for (const Index j : pattern.row(i)) positions.push_back(position(i, j));
  }
  return positions;
}

Colouring colour_symmetric(const Pattern& pattern) {
  Colouring plain = colour_columns(pattern);
  int64_t visits = 0;
  for (Index i = 0; i < pattern.rows(); ++i) visits += int64_t{pattern.length(i)} * pattern.length(i);
  if (visits > kStarEffort * pattern.nonzeros()) return plain;
  Colouring stars = colour_stars(pattern);
  return stars.count < plain.count ? std::move(stars) : std::move(plain);
}

}  // namespace

Compression compress(const Pattern& pattern) {
  const Pattern mirror = transposed(pattern);
  const LongRows rows = find_long_rows(pattern);
  const LongRows columns = find_long_rows(mirror);
  std::vector<Division> divisions{
      {[](Index /*i*/, Index /*j*/) { return false; }, longest_row(pattern)},
      {[](Index /*i*/, Index /*j*/) { return true; }, longest_row(mirror)},
      {[&](Index i, Index /*j*/) { return rows.has[i]; }, rows.bound, kPriceOfBothModes},
      {[&](Index /*i*/, Index j) { return !columns.has[j]; }, columns.bound, kPriceOfBothModes},
  };
  // The bounds spare us the hopeless ones, which are also the slow ones to colour.
  std::ranges::stable_sort(divisions, {}, [](const Division& division) { return division.bound + division.price; });
  Compression best;
  const Division* chosen = nullptr;
  for (const Division& division : divisions) {
    const int64_t to_beat = chosen == nullptr ? std::numeric_limits<int64_t>::max() : best.passes() + chosen->price;
    if (division.bound + division.price >= to_beat) break;
    Compression candidate{
        colour_columns(entries_where(pattern, [&](Index i, Index j) { return !division.by_reverse(i, j); })),
        colour_columns(entries_where(mirror, [&](Index j, Index i) { return division.by_reverse(i, j); }))};
    if (candidate.passes() + division.price >= to_beat) continue;
    best = std::move(candidate);
    chosen = &division;
  }
  const int64_t forward_results = int64_t{best.forward.count} * pattern.rows();
  best.positions = positions_of(pattern, [&](Index i, Index j) {
    return chosen->by_reverse(i, j) ? forward_results + int64_t{best.reverse.of[i]} * pattern.columns + j
                                    : int64_t{best.forward.of[j]} * pattern.rows() + i;
  });
  return best;
}

Compression compress_symmetric(const Pattern& pattern) {
  // The long columns take the lowest colours and are read whole, which gives the long rows too.
  const std::vector<bool> is_long = find_long_rows(pattern).has;
  Colouring colours = colour_columns(entries_where(pattern, [&](Index /*i*/, Index j) { return is_long[j]; }));
  const Colouring rest =
      colour_symmetric(entries_where(pattern, [&](Index i, Index j) { return !is_long[i] && !is_long[j]; }));
  for (Index j = 0; j < pattern.columns; ++j) {
    if (rest.of[j] != kNoColour) colours.of[j] = colours.count + rest.of[j];
  }
  colours.count += rest.count;

  const auto rank = [&](Index j) { return std::pair(colours.of[j] == kNoColour ? colours.count : colours.of[j], j); };
  std::vector<int64_t> positions = positions_of(pattern, [&](Index i, Index j) {
    if (rank(i) < rank(j)) std::swap(i, j);
    return int64_t{colours.of[j]} * pattern.rows() + i;
  });
  return {std::move(colours), {Indices(pattern.rows(), kNoColour)}, std::move(positions)};
}

}  // namespace cotan::sparse

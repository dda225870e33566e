// Both questions ask whether multiples of the strides, each within its extent, can add up to a given distance.
#include "array/overlap.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace cotan::detail {
namespace {

/// Any multiple of `step` from 0 to `most` times.
struct Term {
  int64_t step;
  int64_t most;
};

/// By decreasing step, each step once.
class Terms {
 public:
  void add_axes(const Tensor& x, int64_t unit) {
    for (int d = 0; d < x.type.rank(); ++d) add({std::abs(x.strides[d]) * unit, x.type.shape[d] - 1});
  }

  std::span<Term> all() { return {terms_.data(), count_}; }

 private:
  void add(Term term) {
    if (term.step == 0 || term.most == 0) return;
    Term* const end = terms_.data() + count_;
    Term* const place = std::find_if(terms_.data(), end, [&](Term other) { return other.step <= term.step; });
    if (place != end && place->step == term.step) {
      place->most += term.most;
      return;
    }
    std::copy_backward(place, end, end + 1);
    *place = term;
    ++count_;
  }

  /// The size of an array has 63 bits, so no more of its axes can be longer than 1.
  std::array<Term, std::size_t{2} * 63> terms_;
  std::size_t count_ = 0;
};

int64_t reach_of(std::span<const Term> terms) {
  int64_t reach = 0;
  for (const Term term : terms) reach += term.step * term.most;
  return reach;
}

/// Whether the terms can add up to `distance`, or to at most `slack` less. Each try spends one of `budget`.
Overlap search(std::span<const Term> terms, int64_t distance, int64_t slack, int& budget) {
  if (distance < 0) return Overlap::none;
  if (terms.empty()) return distance <= slack ? Overlap::certain : Overlap::none;
  int64_t divisor = 0;
  for (const Term term : terms) divisor = std::gcd(divisor, term.step);
  if (distance % divisor > slack) return Overlap::none;
  const int64_t step = terms[0].step;
  const int64_t rest = reach_of(terms.subspan(1)) + slack;
  for (int64_t times = std::min(terms[0].most, distance / step); times >= 0 && distance - times * step <= rest;
       --times) {
    if (--budget < 0) return Overlap::undecided;
    const Overlap found = search(terms.subspan(1), distance - times * step, slack, budget);
    if (found != Overlap::none) return found;
  }
  return Overlap::none;
}

}  // namespace

/// Steps up from the first byte of `a` and down from the last of `b` must meet.
Overlap overlap_between(const ArrayData& a, const ArrayData& b) {
  if (!spans_meet(a, b)) return Overlap::none;
  const int64_t a_bytes = size_of(a.tensor.type.dtype);
  const int64_t b_bytes = size_of(b.tensor.type.dtype);
  Terms terms;
  terms.add_axes(a.tensor, a_bytes);
  terms.add_axes(b.tensor, b_bytes);
  int budget = 1 << 12;  // Every call of an executable pays for this search.
  return search(terms.all(), static_cast<int64_t>(b.end - 1 - a.begin), a_bytes + b_bytes - 2, budget);
}

/// Some steps forward along one axis must be undone by steps, either way, along those with smaller strides.
Overlap overlap_within(const Tensor& x) {
  if (x.type.size() == 0) return Overlap::none;
  Terms sorted;
  sorted.add_axes(x, 1);
  std::span<Term> terms = sorted.all();
  // An axis is missing if its stride is 0 or another's.
  if (std::ssize(terms) < std::ranges::count_if(x.type.shape, [](int64_t extent) { return extent > 1; })) {
    return Overlap::certain;
  }
  for (Term& term : terms) term.most *= 2;
  int budget = 1 << 20;
  for (; !terms.empty(); terms = terms.subspan(1)) {
    terms[0].most = terms[0].most / 2 - 1;
    const Overlap found = search(terms, reach_of(terms.subspan(1)) / 2 - terms[0].step, 0, budget);
    if (found != Overlap::none) return found;
  }
  return Overlap::none;
}

}  // namespace cotan::detail

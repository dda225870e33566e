// Seeded operations on strided memory, against a naive loop. All values are small whole numbers, so every order of
// summation and every type gives the exact answer, and one rounding to the destination's type remains.
#include <algorithm>
#include <complex>
#include <numeric>
#include <random>

#include "base/lists.h"
#include "support/arrays.h"

namespace cotan::test {
namespace {

using Number = std::complex<double>;
using Ints = std::vector<int>;

enum class Kind : std::uint8_t { add, trace, contract, product, notation };

/// A view, with its labels and all the memory around it.
struct Strided {
  Ints labels;
  Array memory;
  Array view;
  std::function<Array(const Array&)> view_of;
};

struct Case {
  Kind kind{};
  Shape extents;  ///< Of each label.
  Strided c;
  std::vector<Strided> operands;
  TensorUpdate update;
  AxisPairs pairs;
  Ints permutation;
};

bool has_two_parts(DType dtype) { return dtype == c64 || dtype == c128; }
int position_of(const Ints& list, int item) { return static_cast<int>(std::ranges::find(list, item) - list.begin()); }

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  Case draw(Kind kind) {
    Case drawn{kind};
    const bool is_binary = kind != Kind::add && kind != Kind::trace;
    const Ints batch = new_labels(kind == Kind::notation ? below(2) : 0);
    const Ints summed = new_labels(kind == Kind::add || kind == Kind::product ? 0 : 1 + below(2), kind == Kind::trace);
    std::vector<Ints> labels{
        shuffled(joined(batch, summed, is_binary ? Ints{} : summed, new_labels(below(is_binary ? 3 : 4))))};
    if (is_binary) labels.push_back(shuffled(joined(batch, summed, new_labels(below(3)))));

    Ints kept;
    for (const int label : joined(labels[0], is_binary ? labels[1] : Ints{})) {
      if (!contains(summed, label) && !contains(kept, label)) kept.push_back(label);
    }
    for (const int label : summed) {
      const Ints& last = labels.back();
      drawn.pairs.a.push_back(position_of(labels[0], label));
      drawn.pairs.b.push_back(-1 - position_of({last.rbegin(), last.rend()}, label));
    }
    drawn.permutation = shuffled(range(0, kept.size()));
    draw_arrays(drawn, labels, picked(kept, drawn.permutation));
    return drawn;
  }

 private:
  int below(std::size_t count) { return static_cast<int>(random_() % count); }

  template <class T>
  T one_of(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

  Ints shuffled(Ints list) {
    for (std::size_t i = list.size(); i > 1; --i) std::swap(list[i - 1], list[below(i)]);
    return list;
  }

  /// A few are long enough for a register tile, within a budget for the naive loop.
  Ints new_labels(int count, bool repeated = false) {
    const Ints labels = range(extents_.size(), extents_.size() + count);
    const auto weight = [&](int64_t extent) { return std::max<int64_t>(repeated ? extent * extent : extent, 1); };
    for (int i = 0; i < count; ++i) {
      const int64_t extent = below(40) == 0 ? 0 : one_of<int64_t>({1, 2, 3, 5, 17, 21, 40});
      extents_.push_back(terms_ * weight(extent) <= 10'000 ? extent : 2);
      terms_ *= weight(extents_.back());
    }
    return labels;
  }

  void draw_arrays(Case& drawn, const std::vector<Ints>& labels, const Ints& kept) {
    const DType dtype = one_of<DType>({i32, i64, f16, bf16, f32, f64, c64, c128, c64, c128});
    std::vector<DType> admitted{i8, i32};
    if (dtype != i32 && dtype != i64) admitted.insert(admitted.end(), {f16, bf16, f32, f64});
    if (has_two_parts(dtype)) admitted.insert(admitted.end(), {c64, c128, c64, c128});
    for (const Ints& own : labels) drawn.operands.push_back(strided(own, below(2) == 0 ? dtype : one_of(admitted)));
    drawn.c = strided(kept, dtype);
    drawn.extents = extents_;
    std::vector<Array> scalars{0, 1, -2, array(3, dtype)};
    if (has_two_parts(dtype)) scalars.insert(scalars.end(), {Number(0, 0), Number(2, -1)});
    drawn.update = {below(8) == 0 ? scalars[0] : one_of(sublist(scalars, 1)), one_of(scalars), below(2) == 0,
                    labels.size() == 2 && below(2) == 0};
  }

  /// Its axes lie in memory in any order, forwards or backwards, and some with gaps.
  Strided strided(const Ints& labels, DType dtype) {
    const Ints order = shuffled(range(0, labels.size()));
    Shape whole;
    std::vector<Index> window;
    for (const int axis : order) {
      const int64_t extent = extents_[labels[axis]];
      const int layout = extent == 0 ? 0 : below(8);
      whole.push_back(layout == 5 ? extent + 3 : layout == 6 ? 2 * extent : extent);
      window.emplace_back(layout == 5 ? slice(1, extent + 1)
                                      : slice(none, none,
                                              layout == 6   ? 2
                                              : layout == 7 ? -1
                                                            : 1));
    }
    const Ints back = mapped(range(0, order.size()), [&](int axis) { return position_of(order, axis); });
    const auto view_of = [=](const Array& memory) { return transpose(memory[std::span(window)], back); };
    const auto part = [&] { return round(random_array(whole, random_(), -3, 3)) + 0.0; };
    const Array re = part();
    const Array memory = copy(astype(has_two_parts(dtype) ? complex(re, part()) : re, dtype));
    return {labels, memory, view_of(memory), view_of};
  }

  std::mt19937 random_;
  Shape extents_;
  int64_t terms_ = 1;
};

/// The new contents of all the destination's memory.
std::vector<Number> naive(const Case& drawn) {
  Shape index(drawn.extents.size());
  const auto offset = [&](const Ints& labels) {
    int64_t position = 0;
    for (const int label : labels) position = position * drawn.extents[label] + index[label];
    return position;
  };
  const auto values = mapped(drawn.operands, [](const Strided& x) { return x.view.to_vector<Number>(); });
  std::vector<Number> sums(drawn.c.view.size());
  const int64_t terms = std::accumulate(drawn.extents.begin(), drawn.extents.end(), int64_t{1}, std::multiplies());
  for (int64_t term = 0; term < terms; ++term) {
    Number product = 1;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Number x = values[i][offset(drawn.operands[i].labels)];
      product *= (i == 0 ? drawn.update.conj_a : drawn.update.conj_b) ? std::conj(x) : x;
    }
    sums[offset(drawn.c.labels)] += product;
    for (std::size_t label = 0; label < index.size() && ++index[label] == drawn.extents[label]; ++label)
      index[label] = 0;
  }
  std::vector<Number> memory = drawn.c.memory.to_vector<Number>();
  const auto places = drawn.c.view_of(counting(drawn.c.memory.shape())).to_vector<int64_t>();
  const auto alpha = drawn.update.alpha.item<Number>();
  const auto beta = drawn.update.beta.item<Number>();
  for (std::size_t i = 0; i < sums.size(); ++i) memory[places[i]] = beta * memory[places[i]] + alpha * sums[i];
  return memory;
}

void apply(const Case& drawn, const Array& c, const InPlaceOptions& options) {
  const Array& a = drawn.operands[0].view;
  const Array& b = drawn.operands.back().view;
  const TensorUpdate& update = drawn.update;
  switch (drawn.kind) {
    case Kind::add: return tensor_add(c, a, drawn.permutation, update, options);
    case Kind::trace: return tensor_trace(c, a, drawn.pairs, drawn.permutation, update, options);
    case Kind::contract: return tensor_contract(c, a, b, drawn.pairs, drawn.permutation, update, options);
    case Kind::product: return tensor_product(c, a, b, drawn.permutation, update, options);
    case Kind::notation: break;
  }
  const auto text = [](const Strided& x) { return listed(x.labels, ",", [](int i) { return std::to_string(i); }); };
  const auto factor = [&](const Strided& x, bool conjugated) -> IndexExpression {
    return conjugated ? conj(x.view(text(x))) : x.view(text(x));
  };
  const IndexedArray target = c(text(drawn.c));
  target.with(options) = update.beta * target + update.alpha * factor(drawn.operands[0], update.conj_a) *
                                                    factor(drawn.operands[1], update.conj_b);
}

Array applied(const Case& drawn) {
  const Array& a = drawn.operands[0].view;
  const Array& b = drawn.operands.back().view;
  const Array& c = drawn.c.view;
  if (drawn.kind == Kind::add) return functional::tensor_add(c, a, drawn.permutation, drawn.update);
  if (drawn.kind == Kind::trace) return functional::tensor_trace(c, a, drawn.pairs, drawn.permutation, drawn.update);
  if (drawn.kind == Kind::product) return functional::tensor_product(c, a, b, drawn.permutation, drawn.update);
  return functional::tensor_contract(c, a, b, drawn.pairs, drawn.permutation, drawn.update);
}

/// Each ready backend, under Fast if it has nothing to offer Exact.
std::vector<CompileOptions> every_way_to_compile() {
  std::vector<CompileOptions> ways;
  for (const BackendInfo& backend : backends()) {
    if (backend.status != "ready" || backend.kind == "translated") continue;
    const bool is_exact = std::ranges::count(backend.coverage, Fidelity::bit_identical, &Coverage::fidelity) > 0;
    ways.push_back({.backend = backend.name, .numerics = is_exact ? Numerics::Exact : Numerics::Fast});
  }
  return ways;
}

TEST(RandomOperations, AgreeWithANaiveLoopAndLeaveEverythingElseUnchanged) {
  const std::vector<CompileOptions> ways = every_way_to_compile();
  ASSERT_GE(ways.size(), 2);
  const char* const samples = std::getenv("COTAN_TEST_SAMPLES");
  for (int seed = 0; seed < (samples != nullptr ? std::stoi(samples) : 100); ++seed) {
    const Case drawn = Generator(seed).draw(static_cast<Kind>(seed % 5));
    const Array expected = reshape(array(naive(drawn), drawn.c.memory.dtype()), drawn.c.memory.shape());
    const Arrays before = mapped(drawn.operands, [](const Strided& x) { return copy(x.memory); });
    for (const CompileOptions& way : ways) {
      SCOPED_TRACE("seed " + std::to_string(seed) + " on " + way.backend);
      const Array memory = copy(drawn.c.memory);
      apply(drawn, drawn.c.view_of(memory), {way});
      ASSERT_TRUE(close(astype(memory, c128), astype(expected, c128), 0));
      for (std::size_t i = 0; i < before.size(); ++i) ASSERT_TRUE(identical(drawn.operands[i].memory, before[i]));
      if (drawn.kind == Kind::notation || way.numerics != Numerics::Exact) continue;
      ASSERT_TRUE(identical(applied(drawn), drawn.c.view_of(memory)));
    }
  }
}

}  // namespace
}  // namespace cotan::test

#include <cotan/nn.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "support/refusals.h"

namespace cotan::test {
namespace {

double distance(const Array& a, const Array& b) {
  EXPECT_EQ(a.shape(), b.shape());
  return max(abs(astype(a, f64) - astype(b, f64))).item();
}

nn::Cell cell_named(const std::string& name) {
  if (name == "elman") return nn::elman_cell();
  if (name == "lstm") return nn::lstm_cell();
  return name == "gru" ? nn::gru_cell() : nn::slstm_cell();
}

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

/// One unit's (h, c, n) by the equations. The sLSTM's is without its stabiliser, which cancels from h.
std::array<double, 3> unit_step(const std::string& name, std::array<double, 3> last, const std::vector<double>& x,
                                const std::vector<double>& w, const std::vector<double>& b) {
  const auto [h, c, n] = last;
  const auto a = [&, h = h](int g) { return x[g] + w[g] * h + b[g]; };
  if (name == "elman") return {std::tanh(a(0))};
  if (name == "gru") {
    const double z = logistic(x[1] + w[2] * h + b[2]);
    return {z * h + (1 - z) * std::tanh(x[2] + b[3] + logistic(x[0] + w[1] * h + b[1]) * (w[0] * h + b[0]))};
  }
  const double input = name == "lstm" ? logistic(a(0)) : std::exp(a(0));
  const double next_c = logistic(a(1)) * c + input * std::tanh(a(2));
  const double next_n = logistic(a(1)) * n + input;
  return {logistic(a(3)) * (name == "lstm" ? std::tanh(next_c) : next_c / next_n), next_c, next_n};
}

class Cells : public testing::TestWithParam<std::string> {
 protected:
  nn::Cell cell = cell_named(GetParam());

  /// Inputs, weight and bias.
  Arrays operands(std::int64_t batch, std::int64_t time, std::int64_t heads, std::int64_t size) const {
    return {random_array({batch, time, cell.gates, heads, size}, 1), random_array({heads, size, cell.gates, size}, 2),
            random_array({cell.bias_gates.value_or(cell.gates), heads, size}, 3)};
  }
  nn::Recurrence run(const Arrays& x, const nn::RecurrenceOptions& options = {}) const {
    return nn::recurrence(cell, x[0], x[1], x[2], options);
  }
  void expect_reference(const NamedArrays& file, bool starts_on_a_tie) const;
};

void Cells::expect_reference(const NamedArrays& file, bool starts_on_a_tie) const {
  const auto states_of = [&](const Array& x, const Array& weight, const Array& bias, const Array& first) {
    return run({x, transpose(weight, {1, 3, 0, 2}), bias}, {.initial = unstack(squeeze(first, 2))});
  };
  const auto loss = [&](const Arrays& x, const Array& cotangent) {
    const nn::Recurrence result = states_of(x[0], x[1], x[2], x[3]);
    return std::pair(sum(stack(result.states) * cotangent), result);
  };
  const auto compiled = jit(grad(loss, has_aux));
  const std::vector<std::string> names{"Wx", "R", "b", "s0"};
  const Arrays inputs{file.at("Wx"), file.at("R"), file.at("b"), file.at("s0")};
  const Array state_number = reshape(arange(cell.states), {-1, 1, 1, 1, 1});
  for (const std::string suffix : {"", "_h"}) {
    const auto [gradients, result] = compiled(inputs, where(suffix.empty() | (state_number == 0), file.at("ct"), 0));
    EXPECT_LT(distance(stack(result.states), file.at("states")), 1e-12);
    EXPECT_LT(distance(expand_dims(stack(result.last), 2), file.at("last")), 1e-12);
    for (std::size_t i = 0; i < names.size(); ++i) {
      const std::string name = std::string("d").append(names[i]).append(suffix);
      // There the function has no derivative by the first n.
      const Array defined = starts_on_a_tie && names[i] == "s0" ? state_number != 2 : Array(true);
      EXPECT_LT(distance(gradients[i] * defined, file.at(name) * defined), 1e-11) << name;
    }
  }
}

TEST_P(Cells, MatchTheReferenceFiles) {
  const char* folder = std::getenv("COTAN_RNN_DATA");
  if (folder == nullptr || !std::filesystem::exists(folder)) GTEST_SKIP() << "COTAN_RNN_DATA names no folder";
  const std::string stem = std::string(folder) + "/" + GetParam();
  expect_reference(load_npz(stem + "_1.npz"), GetParam() == "slstm");
  expect_reference(load_npz(stem + "_2.npz"), false);
}

TEST_P(Cells, FollowTheirEquations) {
  const Arrays x = operands(1, 6, 1, 1);
  const std::vector<double> outputs = run(x).states[0].to_vector();
  std::array<double, 3> state{};
  for (int t = 0; t < 6; ++t) {
    state = unit_step(GetParam(), state, x[0][{0, t}].to_vector(), x[1].to_vector(), x[2].to_vector());
    EXPECT_NEAR(outputs[t], state[0], 1e-14);
  }
}

TEST_P(Cells, HaveTheDerivativesOfFiniteDifferences) {
  check_grad([&](const Arrays& x) { return run(x, {.lengths = array({3, 2})}).states[0]; }, operands(2, 3, 2, 2));
}

TEST_P(Cells, GiveEachRowAndHeadTheBitsThatItHasAlone) {
  Arrays x = operands(2, 5, 2, 3);
  const Array alone = flip(x[0][{slice(1, 2), slice(0, 3), slice(), slice(1, 2)}], 1);
  const nn::Recurrence expected = run({alone, x[1][slice(1, 2)], x[2][{slice(), slice(1, 2)}]});
  x[0] = where(reshape(arange(10), {2, 5, 1, 1, 1}) < 8, x[0], kNan);
  const auto loss = [&](const Arrays& given) {
    const nn::Recurrence result = run(given, {.lengths = array({5, 3}), .reverse = true});
    return std::pair(sum(result.states[0]), result);
  };
  const auto [gradients, result] = jit(grad(loss, has_aux))(x);
  EXPECT_TRUE(identical(result.states[0][{1, slice(), 1}],
                        pad(flip(expected.states[0][{0, slice(), 0}], 0), {{0, 2}, {0, 0}})));
  EXPECT_TRUE(identical(result.last.back()[{1, 1}], expected.last.back()[{0, 0}]));
  for (const Array& gradient : gradients) EXPECT_TRUE(all(isfinite(gradient)).item<bool>());
}

TEST_P(Cells, StoreBf16AndStayNearF64) {
  const Arrays narrow = tree_map([](const Array& x) { return astype(x * 0.5, bf16); }, operands(2, 300, 2, 4));
  const auto both = jit(value_and_grad([&](const Arrays& x) { return sum(astype(run(x).states[0], f64)); }));
  const Arrays gradients = both(narrow).second;
  const Arrays wide = tree_map([](const Array& x) { return astype(x, f64); }, narrow);
  const Arrays exact = both(wide).second;
  EXPECT_EQ(run(narrow).states[0].dtype(), bf16);
  EXPECT_LT(distance(run(narrow).states[0], run(wide).states[0]), 0x1p-7);
  for (int i = 0; i < 3; ++i) EXPECT_LT(distance(gradients[i], exact[i]), max(abs(exact[i])).item() * 0x1p-6) << i;
}

TEST_P(Cells, KeepTheirStatesOverNoSteps) {
  const Arrays first(cell.states, random_array({2, 1, 3}, 5));
  const nn::Recurrence result = run(operands(2, 0, 1, 3), {.initial = first});
  EXPECT_EQ(result.states[0].shape(), (Shape{2, 0, 1, 3}));
  EXPECT_TRUE(identical(result.last[0], first[0]));
}

INSTANTIATE_TEST_SUITE_P(Recurrent, Cells, testing::Values("elman", "lstm", "gru", "slstm"));

nn::Cell linear_cell() {
  return {.states = 1, .step = [](const Arrays& /*states*/, const nn::Gates& gates) { return Arrays{gates.sum(0)}; }};
}

TEST(Recurrence, ClipsTheGradientAtEachStepOfAUsersCell) {
  const auto slopes = [](std::optional<double> limit) {
    const auto last = [&](const Array& x) {
      return sum(nn::recurrence(linear_cell(), x, full({1, 1, 1, 1}, 3.0), zeros({1, 1, 1}), {.gradient_clip = limit})
                     .last[0]);
    };
    return jit(grad(last))(ones({1, 4, 1, 1, 1})).to_vector();
  };
  EXPECT_THAT(slopes(none), testing::ElementsAre(27, 9, 3, 1));
  EXPECT_THAT(slopes(5), testing::ElementsAre(5, 5, 3, 1));
  EXPECT_THAT(slopes(0), testing::ElementsAre(0, 0, 0, 1));
}

TEST(Recurrence, KeepsAnSlstmFiniteAtExtremeInputGates) {
  const Array x = reshape(array({{-800, 0, 1, 0}, {800, 0, -1, 0}}, f32), {1, 2, 4, 1, 1});
  const Array h = nn::recurrence(nn::slstm_cell(), x, zeros({1, 1, 4, 1}, f32), zeros({4, 1, 1}, f32)).states[0];
  EXPECT_TRUE(close(ravel(h), array({std::tanh(1.0) / 2, -std::tanh(1.0) / 2}, f32)));
}

TEST(Recurrent, ResumesFromItsLastStates) {
  const nn::Recurrent layer{.cell = nn::lstm_cell(), .features = 6, .heads = 2, .layers = 2};
  const Array x = astype(random_array({2, 7, 3}, 1), f32);
  const nn::Scope scope = nn::init(random::key(0), layer, x);
  const Arrays parts = split(x, {4}, 1);
  const nn::RecurrentResult first = layer.run(scope, parts[0]);
  const Array rest = layer.run(scope, parts[1], {.initial = first.last}).output;
  EXPECT_TRUE(identical(concatenate({first.output, rest}, 1), layer(scope, x)));
}

TEST(Recurrent, PutsTheBackwardDirectionSecond) {
  const auto one = nn::initializers::ones();
  const nn::Recurrent layer{.cell = linear_cell(),
                            .features = 1,
                            .bidirectional = true,
                            .weight_init = one,
                            .recurrent_init = one,
                            .bias_init = nn::initializers::zeros()};
  const Array x = array({{{1}, {2}, {4}, {8}}}, f32);
  const nn::RecurrentResult result = layer.run(nn::init(random::key(0), layer, x), x, {.lengths = array({3})});
  EXPECT_TRUE(identical(result.output, array({{{1, 7}, {3, 6}, {7, 4}, {0, 0}}}, f32)));
}

TEST(Recurrence, NamesTheLineOfAMistake) {
  const Array x = zeros({2, 3, 4, 1, 5});
  const Array w = zeros({1, 5, 4, 5});
  const Array b = zeros({4, 1, 5});
  EXPECT_REFUSED(nn::recurrence(nn::gru_cell(), x, w, b), "nn::recurrence: the inputs must be floats [batch, time,");
  EXPECT_REFUSED(nn::recurrence(nn::lstm_cell(), x, w, b, {{b}}), "nn::recurrence: the cell carries 2 states");
  nn::Cell cell = nn::lstm_cell();
  const auto with = [&](const auto& step) {
    cell.step = step;
    nn::recurrence(cell, x, w, b);
  };
  EXPECT_REFUSED(with([&](const Arrays& s, const nn::Gates&) { return Arrays{s[0] + w[{0, 0, 0, slice(0, 2)}]}; }),
                 "add");
}

}  // namespace
}  // namespace cotan::test

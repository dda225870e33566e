// The GradBench tool, through its protocol, on inputs small enough to work out by hand.
#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>
#include <sstream>

#include "gradbench/protocol.h"

namespace gradbench {
namespace {

using nlohmann::json;
using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;

std::vector<json> answers_to(const std::string& messages) {
  std::istringstream in(messages);
  std::stringstream out;
  serve(in, out, {.threads = 1});
  std::vector<json> answers;
  for (std::string line; std::getline(out, line);) answers.push_back(json::parse(line));
  return answers;
}

json evaluate(const std::string& eval, const std::string& function, const json& input) {
  const json message{{"id", 1}, {"kind", "evaluate"}, {"module", eval}, {"function", function}, {"input", input}};
  return answers_to(message.dump()).at(0);
}

json output_of(const std::string& eval, const std::string& function, const json& input) {
  const json answer = evaluate(eval, function, input);
  EXPECT_EQ(answer.at("success"), true) << answer;
  return answer.at("output");
}

void expect_near(const json& actual, const std::vector<double>& expected) {
  EXPECT_THAT(actual.get<std::vector<double>>(), Pointwise(DoubleNear(1e-12), expected));
}

TEST(Protocol, AnswersEachLineAndCarriesOnAfterAFailure) {
  const std::vector<json> answers = answers_to(
      "{\"id\": 0, \"kind\": \"start\"}\n\n"
      "{\"id\": 1, \"kind\": \"define\", \"module\": \"nothing\"}\n"
      "not json \xff\n"
      "{\"id\": 2, \"kind\": \"define\", \"module\": \"hello\"}\r\n");
  ASSERT_EQ(answers.size(), 4);
  EXPECT_EQ(answers[0], (json{{"id", 0}}));
  EXPECT_EQ(answers[1].at("success"), false);
  EXPECT_THAT(answers[1].at("error"), HasSubstr("no eval 'nothing'"));
  EXPECT_EQ(answers[2].at("success"), false);
  EXPECT_EQ(answers[3], (json{{"id", 2}, {"success", true}}));
}

TEST(Protocol, TimesThePreparationOnceAndEveryRun) {
  const json timings = evaluate("lse", "primal", {{"x", {1, 2}}, {"min_runs", 3}, {"min_seconds", 0}}).at("timings");
  ASSERT_EQ(timings.size(), 4);
  EXPECT_EQ(timings[0].at("name"), "prepare");
  EXPECT_EQ(timings[3].at("name"), "evaluate");

  std::int64_t total = 0;
  const json timed = evaluate("lse", "primal", {{"x", {1, 2}}, {"min_runs", 1}, {"min_seconds", 1e-4}});
  for (const json& run : timed.at("timings"))
    total += run.at("name") == "evaluate" ? run.at("nanoseconds").get<int>() : 0;
  EXPECT_GE(total, 99'999);
}

TEST(Protocol, NamesTheFieldThatIsWrong) {
  EXPECT_THAT(evaluate("lse", "hessian", 1).at("error"), HasSubstr("no function 'hessian'"));
  EXPECT_THAT(evaluate("lse", "primal", {{"y", 1}}).at("error"), HasSubstr("no input field 'x'"));
  EXPECT_THAT(evaluate("lse", "primal", {{"x", 1}}).at("error"), HasSubstr("'x' has shape [], not [any]"));
  EXPECT_THAT(evaluate("lse", "primal", json::parse(R"({"x": [[1], 2]})")).at("error"), HasSubstr("rectangular"));
  EXPECT_THAT(evaluate("llsq", "primal", {{"x", {1}}, {"n", 2.5}}).at("error"),
              HasSubstr("'n' must be a whole number"));
}

TEST(Evals, HelloSquaresAndDoubles) {
  EXPECT_EQ(output_of("hello", "square", 3), 9);
  EXPECT_EQ(output_of("hello", "double", 3), 6);
}

TEST(Evals, LseHasTheSoftmaxAsItsGradient) {
  const json input{{"x", {0, std::log(3)}}};
  EXPECT_NEAR(output_of("lse", "primal", input), std::log(4), 1e-15);
  expect_near(output_of("lse", "gradient", input), {0.25, 0.75});
}

TEST(Evals, LlsqFitsTheSignFunction) {
  // 1 + 2t + 3t^2 misses the sign at t = -1, 0, 1 by 3, 1 and 5.
  const json input{{"x", {1, 2, 3}}, {"n", 3}};
  EXPECT_EQ(output_of("llsq", "primal", input), 17.5);
  expect_near(output_of("llsq", "gradient", input), {9, 2, 8});
}

TEST(Evals, KmeansStepsEachCentroidToItsMean) {
  const json input = json::parse(R"({"points": [[0, 0], [2, 0], [9, 9]], "centroids": [[0, 1], [7, 9]]})");
  EXPECT_EQ(output_of("kmeans", "cost", input), 10);
  EXPECT_EQ(output_of("kmeans", "dir", input), json::parse("[[-1, 1], [-2, 0]]"));
}

TEST(Evals, GmmOfOneComponentIsANormalTimesAGammaDensity) {
  const json input = json::parse(R"({"d": 1, "k": 1, "n": 1, "x": [[3]], "m": 2, "gamma": 2,
                                     "alpha": [0.5], "mu": [[1]], "q": [[0]], "l": [[]]})");
  // The prior on the precision t is Gamma with shape 2 and rate 2: 4 t exp(-2t).
  EXPECT_NEAR(output_of("gmm", "objective", input), -2 - std::log(2 * std::numbers::pi) / 2 + std::log(4) - 2, 1e-13);
  const json gradient = output_of("gmm", "jacobian", input);
  expect_near({gradient["alpha"][0], gradient["mu"][0][0], gradient["q"][0][0]}, {0, 2, (1 - 4) + (2 - 4)});
}

TEST(Evals, BaGivesCompressedRowsAtZeroRotation) {
  const json input = json::parse(R"({"n": 2, "m": 3, "p": 2, "cam": [0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0],
                                     "x": [1, 2, 1], "w": 2, "feat": [0, 1]})");
  EXPECT_EQ(output_of("ba", "objective", input), json::parse(R"({"reproj_error": {"elements": [2, 2], "repeated": 2},
                                                                 "w_err": {"element": -3, "repeated": 2}})"));
  const json csr = output_of("ba", "jacobian", input);
  EXPECT_EQ(csr["rows"], json::parse("[0, 15, 30, 45, 60, 61, 62, 62]"));
  expect_near({csr["cols"][10], csr["cols"][11], csr["cols"][14], csr["cols"][15], csr["cols"][30]},
              {10, 22, 31, 0, 32});
  expect_near(json(csr["vals"].begin(), csr["vals"].begin() + 15), {-4, 4, -4, -2, 0, 2, 2, 2, 0, 10, 50, 2, 0, -2, 1});
  EXPECT_EQ(csr["vals"][30], -4);
}

TEST(Evals, DetHasTheCofactorsAsItsGradient) {
  const json input{{"A", {2, 0, 1, 1, 3, 2, 1, 1, 4}}, {"ell", 3}};
  EXPECT_EQ(output_of("det", "primal", input), 18);
  expect_near(output_of("det", "gradient", input), {10, -2, -2, 1, 7, -2, -3, -3, 6});
}

TEST(Evals, DetOfALargeMatrixFollowsTheMatrixDeterminantLemma) {
  // The identity plus all ones has determinant n + 1, and its inverse is the identity less 1 / (n + 1).
  constexpr int kSize = 8;
  std::vector<double> matrix(kSize * kSize, 1);
  std::vector<double> cofactors(kSize * kSize, -1);
  for (int i = 0; i < kSize * kSize; i += kSize + 1) matrix[i] = 2, cofactors[i] = kSize;
  EXPECT_EQ(output_of("det", "primal", {{"A", matrix}, {"ell", kSize}}), kSize + 1);
  expect_near(output_of("det", "gradient", {{"A", matrix}, {"ell", kSize}}), cofactors);
}

TEST(Evals, OdeIsExactOnACubic) {
  // Component i is x0 ... xi t^(i+1) / (i+1)!, at t = 2.
  const json input{{"x", {1, 2, 3}}, {"s", 2}};
  expect_near(output_of("ode", "primal", input), {2, 4, 8});
  expect_near(output_of("ode", "gradient", input), {8, 4, 8.0 / 3});
}

TEST(Evals, LstmWithZeroWeightsHalvesItsCell) {
  const json input = json::parse(R"({"main_params": [[0, 0, 0, 0], [0, 0, 0, 0]], "extra_params": [[1], [2], [0]],
                                     "state": [[0], [2]], "sequence": [[0], [1]]})");
  const double score = std::tanh(1);
  EXPECT_NEAR(output_of("lstm", "objective", input), std::log(std::exp(score) + 2) - score, 1e-15);
  const json gradient = output_of("lstm", "jacobian", input);
  ASSERT_EQ(gradient.size(), 11);
  const double by_score = -2 / (std::exp(score) + 2);
  expect_near({gradient[6], gradient[9], gradient[10]}, {by_score * score / 2, by_score * score / 2, by_score});
}

/// A triangle on the first finger's knuckle, with every bone at the origin, and one point observed there.
json hand_input() {
  constexpr int kBones = 21;
  const json frames(kBones, json::parse("[[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]"));
  std::vector weights(kBones, 0);
  weights[2] = 1;
  json input = json::parse(R"({"us": [[0.5, 0.25]], "data": {"correspondences": [0], "points": [[0, 0, 0]], "model": {
    "bone_names": ["wrist"], "base_positions": [[4, 0, 0, 1], [0, 4, 0, 1], [0, 0, 4, 1]], "triangles": [[0, 1, 2]],
    "is_mirrored": false}}})");
  input["theta"] = std::vector(26, 0);
  input["data"]["model"].update({{"bone_count", kBones},
                                 {"parents", std::vector(kBones, -1)},
                                 {"base_relatives", frames},
                                 {"inverse_base_absolutes", frames},
                                 {"weights", std::vector(3, weights)}});
  return input;
}

TEST(Evals, HtPutsTheBarycentricColumnsBeforeThoseOfThePose) {
  json input = hand_input();
  expect_near(output_of("ht", "objective", input), {-2, -1, -1});
  const json row = output_of("ht", "jacobian", input).at(1);
  ASSERT_EQ(row.size(), 28);
  expect_near(json(row.begin(), row.begin() + 11), {0, -4, 0, 0, 0, 0, -1, 0, 1, -2, 0});

  input["us"] = json::array();
  input["data"]["model"]["is_mirrored"] = true;
  expect_near(output_of("ht", "objective", input), {4, 0, 0});
  input["data"]["correspondences"][0] = 3;
  EXPECT_THAT(evaluate("ht", "objective", input).at("error"), HasSubstr("whole numbers from 0 to 2"));
}

TEST(Evals, NestedDescentsAgreeInEveryPairOfModes) {
  const double aim = output_of("particle", "ff", {{"w", 0}});
  EXPECT_NEAR(aim, 0.20719, 1e-5);
  for (const char* modes : {"ff", "fr", "rf", "rr"}) {
    EXPECT_NEAR(output_of("particle", modes, {{"w", 0}}), aim, 1e-12);
    EXPECT_THAT(output_of("saddle", modes, {{"start", {1, -2}}}).get<std::vector<double>>(),
                testing::Each(DoubleNear(0, 1e-4)));
  }
}

}  // namespace
}  // namespace gradbench

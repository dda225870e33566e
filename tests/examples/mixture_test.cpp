// The demo: reading files as people save them, and finding a known mixture.
#include <gmock/gmock.h>

#include "files/text.h"
#include "mixture/plot.h"

namespace mixture {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;

Points points_in(const std::string& path, const std::string& bytes) { return parse_points(files::decode(path, bytes)); }

std::string refusal(const std::string& path, const std::string& bytes) {
  try {
    points_in(path, bytes);
  } catch (const BadFile& error) {
    return error.what();
  }
  return "";
}

std::string as_utf16(std::string_view ascii) {
  std::string bytes = "\xff\xfe";
  for (const char c : ascii) bytes += {c, '\0'};
  return bytes;
}

TEST(Table, GivesTheSamePointsHoweverItWasSaved) {
  for (const std::string& file : std::vector<std::string>{
           "1.5,-2\n3,0.25",
           "x,y\n1.5,-2\n3,0.25\n",
           "\ufeff1.5,-2\r\n\r\n3,0.25\r\n",
           "x,y\r1.5,-2\r3,0.25\r",
           "Survey, first site, 2024\n\nx;y\n1,5;-2\n;\n3;0,25\n",
           "sep=;\nx;y;\n1.5;-2;\n3;0.25;\n",
           "# made by hand\nx\ty\n1,5\t\u22122\n+3\t2,5E-1\n",
           "\"x\",\"y\"\n\"1,5\",\"-2\"\n\"3\",\"0,25\"\n",
           "  1.5   -2\n  3 \t .25\n",
           "1.5, -2\n3, 0.25\n",
           "x,kind,y\n1.5,\"oak, red\",-2\n3,elm,0.25\n",
           ",x,y\n0,1.5,-2\n1,3,0.25\n",
           as_utf16("x\ty\r\n1.5\t-2\r\n3\t0.25\r\n"),
       }) {
    const Points points = points_in("p.csv", file);
    EXPECT_EQ(points.dimension(), 2) << file;
    EXPECT_THAT(points.values, ElementsAre(1.5, -2, 3, 0.25)) << file;
  }
}

TEST(Table, KeepsNamesAndSaysWhatItLeftOut) {
  const Points points = points_in("p.csv", "Trees\nh\xf6he;kind\n1,5;oak\n");
  EXPECT_THAT(points.names, ElementsAre("h\u00f6he"));
  EXPECT_THAT(points.notes, ElementsAre(HasSubstr("'kind'")));
}

TEST(Table, LetsTheHeaderSayWhatACommaBetweenDigitsIs) {
  EXPECT_THAT(points_in("p.csv", "x,y\n1,5\n2,25\n").values, ElementsAre(1, 5, 2, 25));
  EXPECT_THAT(points_in("p.csv", "x\n1,5\n2,25\n").values, ElementsAre(1.5, 2.25));
  EXPECT_THAT(refusal("p.csv", "1,5\n2,25\n"), HasSubstr("p.csv:1: this could be two columns"));
}

TEST(Table, ReadsThousandsSeparatorsBeforeADecimalMark) {
  EXPECT_THAT(points_in("p.csv", "x;y\n1.234.567,5;-1 000,25\n").values, ElementsAre(1234567.5, -1000.25));
  EXPECT_THAT(points_in("p.csv", "x,y\n\"1,234.5\",2\n").values, ElementsAre(1234.5, 2));
}

TEST(Table, RefusesWithFileLineAndCause) {
  for (const auto& [file, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "p.csv:1: the file ends without a line of numbers"},
           {"x,y\n1.5,2\n\n3,oops\n", "p.csv:4: 'oops' in 'y' is not a plain number"},
           {"1.5,2o\n3,4\n5,6\n", "p.csv:1: '2o' in 'column 2' is not a plain number"},
           {"x,y\n1.5,2\n#N/A,4\n", "p.csv:3: '#N/A' in 'x'"},
           {"x,y\n1.5,2\n3,\n", "p.csv:3: 'y' has no value"},
           {"x,y\n1.5,2\n3,4\n5,6,7\n", "p.csv:4: there are 3 fields, but 2 on most lines"},
           {"x,y\n1.5,nan\n", "p.csv:2: 'nan' in 'y' is not a finite number"},
           {"x,y\n1.5,1e999\n", "p.csv:2: '1e999' in 'y' is not a finite number"},
           {"x;y\n1,5;2\n3.5;4\n", "p.csv:3: '3.5' and '1,5' on line 2 have different decimal marks"},
           {"x\ty\n1,500\t2\n", "p.csv:2: the ',' in '1,500' could mark decimals or thousands"},
           {"1 2\n3;4\n5;6\n", "p.csv:1: '1 2' in 'column 1' is not a plain number"},
           {"PK\x03\x04", "p.csv:1: this is not a text file"},
       }) {
    EXPECT_THAT(refusal("p.csv", file), HasSubstr(message));
  }
  EXPECT_THROW(read_points("no such file.csv"), BadFile);
}

TEST(Adbench, GivesItsPointsAndComponentCount) {
  const std::string parameters = "0.1 \n0.2 0.3\n\n0.4 0.5 0.6\n";
  const Points points = points_in("g.txt", "2 1 3\n" + parameters + "1 2\n3 4\n5 6\n1 0\n");
  EXPECT_THAT(points.values, ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_EQ(points.components, 1);
  EXPECT_THAT(points_in("g.txt", "2 1 9000\n" + parameters + "1 2\n1 0\n").notes, ElementsAre(HasSubstr("9000")));
  EXPECT_THAT(refusal("g.txt", "2 1 3\n" + parameters + "1 2\n3 4\n5\n"),
              HasSubstr("g.txt:8: the file ends too soon, in the points"));
  EXPECT_THAT(refusal("g.txt", "2 1 3\n0.1\nx\n"), HasSubstr("g.txt:3: 'x' is not a finite number"));
  EXPECT_EQ(points_in("table.txt", "2 1 3\n4 5 6\n").count(), 2);
}

struct Fitted {
  Mixture mixture;
  std::string svg;
};

Fitted fit(const Points& points, int components) {
  const Standardised data = standardise(ct::view(points.values.data(), {points.count(), points.dimension()}));
  State state = initial_state(data.x, components);
  const auto step = ct::jit(descend);
  for (int i = 0; i < 300; ++i) state = step(state, data.x).first;
  const Mixture mixture = describe(state.model, data);
  return {mixture, plot(points, mixture, assign(state.model, data.x).to_vector<int>())};
}

TEST(Fit, RecoversTheMixtureThatThePointsCameFrom) {
  const Mixture mixture = fit(sample_points(), 3).mixture;
  const ct::Array largest = ct::argmax(mixture.weights);
  const ct::Array smallest = ct::argmin(mixture.weights);
  EXPECT_NEAR(mixture.weights[largest].item(), 0.5, 0.01);
  EXPECT_NEAR(mixture.weights[smallest].item(), 0.2, 0.01);
  EXPECT_THAT(mixture.means[largest].to_vector(), Pointwise(DoubleNear(0.08), {-2.0, 0.0}));
  EXPECT_THAT(mixture.covariances[smallest].to_vector(), Pointwise(DoubleNear(0.05), {0.36, 0.0, 0.0, 0.36}));
}

TEST(Fit, GivesOneComponentTheMeanAndCovarianceOfTheData) {
  const Mixture mixture = fit({.names = {"x", "y"}, .values = {100, 0, 102, 0, 102, 4, 104, 4}}, 1).mixture;
  EXPECT_THAT(mixture.means.to_vector(), Pointwise(DoubleNear(0.01), {102.0, 2.0}));
  EXPECT_THAT(mixture.covariances.to_vector(), Pointwise(DoubleNear(0.01), {2.0, 2.0, 2.0, 4.0}));
}

TEST(Plot, StaysFiniteOnASinglePointAndEscapesNames) {
  const std::string svg = fit({.names = {"a<b"}, .values = {7}}, 2).svg;
  EXPECT_THAT(svg, HasSubstr("a&#60;b"));
  EXPECT_THAT(svg, testing::Not(testing::ContainsRegex("nan|inf")));
}

}  // namespace
}  // namespace mixture

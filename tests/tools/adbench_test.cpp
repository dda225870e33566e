// ADBench's file formats, on inputs small enough to work out by hand.
#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <numbers>
#include <sstream>

#include "adbench/problems.h"
#include "files/text.h"
#include "support/arrays.h"

namespace adbench {
namespace {

namespace ct = cotan;
using ct::test::close;
using testing::EndsWith;
using testing::HasSubstr;

std::string repeated(const std::string& text, int count) { return count == 0 ? "" : text + repeated(text, count - 1); }

ct::Arrays results_of(const gradbench::Workload& work) { return ct::compile(work.trace())(work.inputs); }

class AdbenchFiles : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
    std::filesystem::create_directory(folder_ + "/model");
    file(repeated("bone:-1" + repeated(":1:0:0:0:0:1:0:0:0:0:1:0:0:0:0:1", 2) + "\n", 21), "model/bones.txt");
    file("4:0:0:0:0:0:0:0:1:2:1\n0:4:0:0:0:0:0:0:2:0:0.5:2:0.5\n0:0:4:0:0:0:0:0:1:2:1\n", "model/vertices.txt");
    file("0:1:2\n", "model/triangles.txt");
  }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::string file(const std::string& content, const std::string& name = "in.txt") {
    std::string path = folder_ + "/" + name;
    std::ofstream(path) << content;
    return path;
  }

  std::string refusal(Problem (*read)(const std::string&), const std::string& content) {
    try {
      read(file(content));
    } catch (const files::BadFile& error) {
      return error.what();
    }
    return "";
  }

  const std::string pose = repeated("0\n", 26);

 private:
  std::string folder_ = testing::TempDir() + "cotan-adbench-XXXXXX";
};

TEST_F(AdbenchFiles, GmmSubtractsItsPriorAndMayRepeatOnePoint) {
  const Problem problem = read_gmm(file("1 1 3 \r\n0.5\r\n1\r\n\r\n0\r\n3\r\n2.0 2\r\n"));
  EXPECT_THAT(problem.note, HasSubstr("3 equal ones"));
  // The prior on the precision t is 4 t exp(-2t).
  const double expected = 3 * (-2 - std::log(2 * std::numbers::pi) / 2) - (std::log(4) - 2);
  EXPECT_TRUE(close(results_of(problem.objective)[0], ct::array(expected), 1e-13));
  EXPECT_TRUE(close(problem.layout(results_of(problem.jacobian))[0], ct::array({0., 6., 3. * (1 - 4) - (2 - 4)})));
}

TEST_F(AdbenchFiles, BaWritesTheWholeSparseJacobian) {
  const Problem problem = read_ba(file("1 1 1\n0 0 0 0 0 0 1 0 0 0 0\n1 2 1\n2\n0 1\n"));
  std::ostringstream text;
  write_rows(text, problem.layout(results_of(problem.jacobian)));
  EXPECT_THAT(text.str(), testing::StartsWith("0 15 30 31\n0 1 2 "));
  EXPECT_THAT(text.str(), EndsWith(" -4\n"));
}

TEST_F(AdbenchFiles, HandMatchesVerticesOrTriangles) {
  EXPECT_TRUE(close(results_of(read_hand(file("1 26\n1 1 1 1\n" + pose)).objective)[0], ct::array({1., -3., 1.})));
  const Problem complicated = read_hand(file("1 26\n0 0 0 0\n0.5 0.25\n" + pose));
  EXPECT_TRUE(close(results_of(complicated.objective)[0], ct::array({-2., -1., -1.})));
  EXPECT_EQ(results_of(complicated.jacobian)[0].shape(), (ct::Shape{3, 28}));
}

TEST_F(AdbenchFiles, LstmReadsParametersThenStatesThenTheSequence) {
  const Problem problem = read_lstm(file("1 2 1\n\n0 0 0 0\n0 0 0 0\n\n1\n2\n0\n\n0\n2\n\n0\n1\n"));
  EXPECT_TRUE(close(results_of(problem.objective)[0], ct::array(std::log(std::exp(std::tanh(1)) + 2) - std::tanh(1))));
}

TEST_F(AdbenchFiles, AreRefusedWithFileLineAndCause) {
  EXPECT_THAT(refusal(read_ba, ""), EndsWith("in.txt:1: the file ends too soon, in the number of cameras"));
  EXPECT_THAT(refusal(read_ba, "1 1 1\n\n0 0 0\n"), EndsWith("in.txt:3: the file ends too soon, in the camera"));
  EXPECT_THAT(refusal(read_ba, "1,000 1 1\n"), HasSubstr("in.txt:1: the number of cameras must be a whole number"));
  EXPECT_THAT(refusal(read_ba, "1 1\n2000000000\n"),
              EndsWith("in.txt:2: the Jacobian is too large for 32-bit indices"));
  EXPECT_THAT(refusal(read_gmm, "1 1 1\nnan\n"), EndsWith("in.txt:2: 'nan' is not a finite number, in the weights"));
  EXPECT_THAT(refusal(read_gmm, "1 1 1\n0\n0\n0\n0\n1 0\n7\n"), HasSubstr("in.txt:7: '7' lies beyond"));
  EXPECT_THAT(refusal(read_lstm, "2000000000 2 2000000000\n1\n"), HasSubstr("in.txt:2: the file ends too soon"));
  EXPECT_THAT(refusal(read_hand, "1 26\n1 0 0 0\n0 0\n" + pose),
              EndsWith("in.txt:2: a point's triangle must be a whole number from 0 to 0, not '1'"));
  // What is left has as many numbers as a simple file.
  EXPECT_THAT(refusal(read_hand, "1 26\n0 0 0 0\n0 0\n" + repeated("0\n", 24)), EndsWith("too soon, in the pose"));
  file("0:1:2:0\n", "model/triangles.txt");
  EXPECT_THAT(refusal(read_hand, "1 26\n"), HasSubstr("triangles.txt:1: this line has too many fields"));
}

}  // namespace
}  // namespace adbench

// `cotan check` can fail. No backend disagrees on purpose, so its comparison is fed by hand.
#include "cotan/compare.h"

#include <cotan/creation.h>
#include <gtest/gtest.h>

#include <cmath>
#include <complex>

namespace command {
namespace {

using cotan::array;

std::string differences(const cotan::Array& expected, const cotan::Array& actual) {
  return compare({expected}, {actual}).differences;
}

TEST(Compare, SeesTheLastBitOfEveryKindOfElement) {
  constexpr std::int64_t kBeyondDoubles = std::int64_t{1} << 60;
  EXPECT_EQ(differences(array({1.0, 0.0, 0.0}), array({1.0, -0.0, 2.0})),
            "  result 0 differs in 2 of 3; element 1 is -0, not 0\n");
  EXPECT_NE(differences(array(1.0F), array(std::nextafter(1.0F, 2.0F))), "");
  EXPECT_NE(differences(array(1.0, cotan::bf16), array(1.0 + 0x1p-7, cotan::bf16)), "");
  EXPECT_NE(differences(array(kBeyondDoubles), array(kBeyondDoubles + 1)), "");
  EXPECT_NE(differences(array(UINT64_MAX), array(UINT64_MAX - 1)), "");
  EXPECT_NE(differences(array(std::complex(1.0, 0.0)), array(std::complex(1.0, -0.0))), "");
  EXPECT_NE(differences(array(true), array(false)), "");
}

TEST(Compare, TakesAnyNanForAnyOtherAndForNothingElse) {
  EXPECT_EQ(differences(array(NAN), array(-NAN)), "");
  EXPECT_NE(differences(array(NAN), array(INFINITY)), "");
  EXPECT_NE(differences(array(0.0F), array(NAN)), "");
}

TEST(Compare, AdmitsWhatIsWithinTheEnvelopeAndNoMore) {
  const Comparison comparison =
      compare({array({1.0, 1.0, 1.0, 1.0, 1.0})}, {array({1.0, 1.25, 1.75, double{NAN}, 9.0})},
              {array({0.0, 0.5, 0.5, 0.5, double{INFINITY}})});
  EXPECT_EQ(comparison.differences, "  result 0 differs in 2 of 5; element 2 is 1.75, not 1 within 0.5\n");
  EXPECT_EQ(comparison.inexact, 2);
  EXPECT_EQ(comparison.unbounded, 1);
}

}  // namespace
}  // namespace command

#include "base/tensor.h"

#include <cotan/error.h>
#include <gmock/gmock.h>

#include <cmath>

#include "support/tensors.h"

namespace cotan::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Shape, RefusesNegativeExtentsAndCountsThatOverflow) {
  constexpr int64_t kBig = int64_t{1} << 32;
  EXPECT_EQ(element_count({}), 1);
  EXPECT_EQ(element_count({kBig, 3}), 3 * kBig);
  EXPECT_EQ(element_count({kBig, 0}), 0);
  EXPECT_THAT([] { element_count({2, -1}); }, ThrowsMessage<Error>("shape [2,-1] has a negative extent"));
  EXPECT_THAT([] { element_count({kBig, kBig}); }, ThrowsMessage<Error>(HasSubstr("too many elements")));
  EXPECT_THROW(element_count({0, kBig, kBig}), Error);
}

TEST(Scalar, TellsMinusZeroFromZeroAndPrintsTheShortestDigits) {
  EXPECT_NE(Scalar::from_double(f32, -0.0), Scalar::from_double(f32, 0.0));
  EXPECT_EQ(to_string(Scalar::from_double(f32, 1.0 / 3)), "0.33333334");
  EXPECT_EQ(to_string(Scalar::from_int(i8, 255)), "-1");
  EXPECT_EQ(to_string(Scalar::from_int(u64, -1)), "18446744073709551615");
  EXPECT_EQ(to_string(Scalar::from_double(boolean, NAN)), "true");
  EXPECT_EQ(Scalar::from_int(i8, -1).bits, 0xffU);
  EXPECT_EQ(Scalar::from_int(u8, -1).to_int(), 255);
}

TEST(Tensor, IsAlignedToACacheLine) {
  for (const int64_t n : {0, 1, 7, 1000}) {
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(Tensor::allocate({u8, {n}}).data) % 64, 0U);
  }
}

TEST(Tensor, CopiesOnlyAViewThatIsNotRowMajor) {
  const Tensor x = tensor({i16, {2, 3}}, {0, 1, 2, 3, 4, 5});
  EXPECT_EQ(x.row_major().data, x.data);
  EXPECT_TRUE(x.view({1, 3}, {77, 1}).is_row_major());
  const Tensor turned = x.view({3, 2, 2}, {-1, 0, 3}, 2).row_major();
  EXPECT_TRUE(turned.is_row_major());
  EXPECT_THAT(doubles(turned), ElementsAre(2, 5, 2, 5, 1, 4, 1, 4, 0, 3, 0, 3));
}

TEST(FirstDifference, ComparesBitsButNotNaNs) {
  const Type pair{f32, {2}};
  EXPECT_EQ(first_difference(tensor(pair, {NAN, 1}), tensor(pair, {-NAN, 1})), "");
  EXPECT_EQ(first_difference(tensor(pair, {1, 0.0}), tensor(pair, {1, -0.0})),
            "element 1 of f32[2]: expected 0 (0x0), but got -0 (0x80000000)");
  EXPECT_EQ(first_difference(tensor(pair, {1, 2}), tensor({f64, {2}}, {1, 2})), "expected f32[2], but got f64[2]");
}

}  // namespace
}  // namespace cotan::test

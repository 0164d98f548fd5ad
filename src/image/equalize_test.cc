#include "image/equalize.h"

#include "testing/testing.h"

namespace pomona {
namespace {

TEST(Equalize, MovesEachLevelToItsMiddleRankAndKeepsTheColour) {
  const Image dim = (Image(1, 4) << cv::Vec3b(10, 10, 10), cv::Vec3b(20, 20, 20),
                     cv::Vec3b(20, 20, 20), cv::Vec3b(60, 30, 20));
  const Image equalized = Equalized(dim);
  EXPECT_EQ(equalized(0), cv::Vec3b::all(32));   // 255 / 8
  EXPECT_EQ(equalized(1), cv::Vec3b::all(128));  // 255 / 2
  EXPECT_EQ(LumaOf(equalized(3)), 223);
  EXPECT_EQ(equalized(3)[0] - equalized(3)[1], 30);
}

}  // namespace
}  // namespace pomona

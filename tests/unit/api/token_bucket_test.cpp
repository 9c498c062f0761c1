#include "kube/base/token_bucket.hpp"

#include <gmock/gmock.h>

namespace plumb::kube {
namespace {

constexpr Uptime some_uptime{1000h};

TEST(TokenBuckets, StartFullAndNeverHoldMoreThanTheBurst) {
  TokenBucket bucket{2, 3};
  EXPECT_EQ(bucket.take(9, some_uptime), 3);
  EXPECT_EQ(bucket.take(9, some_uptime + 499ms), 0);
  EXPECT_EQ(bucket.take(9, some_uptime + 1001ms), 2);
  EXPECT_EQ(bucket.take(9, some_uptime + 1h), 3);
  bucket.give_back(9);
  EXPECT_EQ(bucket.take(9, some_uptime + 1h), 3);
}

TEST(TokenBuckets, FillFromWhenTheyWereEmptied) {
  TokenBucket bucket{0.5, 10};
  bucket.empty_at(Uptime{100s});
  EXPECT_EQ(bucket.take(10, Uptime{101s}), 0);
  EXPECT_EQ(bucket.take(10, Uptime{106s}), 3);
}

TEST(TokenBuckets, HaveNoLimitWithoutAPositiveRate) {
  for (const double rate : {0.0, -1.0}) {
    TokenBucket bucket{rate, 1};
    EXPECT_EQ(bucket.take(1000, some_uptime), 1000);
    EXPECT_LE(bucket.next_token_at(), some_uptime);
  }
}

TEST(TokenBuckets, HaveATokenAtTheTimeTheyNameAndNotMuchEarlier) {
  for (const double rate : {0.0001, 0.003, 0.1, 1.0 / 3, 7.0, 1000.0}) {
    TokenBucket bucket{rate, 1};
    bucket.take(1, some_uptime);
    for (int i = 0; i < 100; ++i) {
      const auto at = bucket.next_token_at();
      ASSERT_EQ(bucket.take(1, at - 1us), 0) << rate;
      ASSERT_EQ(bucket.take(1, at), 1) << rate;
    }
  }
}

}  // namespace
}  // namespace plumb::kube

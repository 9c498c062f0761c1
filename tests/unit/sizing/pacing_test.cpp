#include "sizing/pacing.hpp"

#include <gmock/gmock.h>

namespace plumb::sizing {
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

TEST(FairQueues, ServeTheUrgentFirstAndNamespacesInRotationAndEachVpaOnce) {
  FairQueue queue;
  const auto push = [&](std::string_view ns, std::string_view name, bool is_urgent) {
    queue.push({Name{ns}, Name{name}}, is_urgent);
  };
  for (const auto* name : {"a", "b", "c", "a"}) push("big", name, false);
  push("lone", "a", false);
  push("small", "a", false);
  for (const bool is_urgent : {true, true, false}) push("lone", "a", is_urgent);
  EXPECT_EQ(queue.size(), 5);
  std::vector<std::string> served;
  while (!queue.empty()) served.push_back(fmt::format("{}", queue.pop()));
  EXPECT_THAT(served, testing::ElementsAre("lone/a", "big/a", "small/a", "big/b", "big/c"));
}

TEST(FairQueues, KeepEveryOtherTurnForNamespacesWithNothingUrgent) {
  FairQueue queue;
  queue.push({Name{"loud"}, Name{"routine"}}, false);
  for (const auto* ns : {"calm", "quiet"}) queue.push({Name{ns}, Name{"a"}}, false);
  std::vector<std::string> served;
  while (served.size() < 6) {
    queue.push({Name{"loud"}, Name{"killed"}}, true);
    served.push_back(fmt::format("{}", queue.pop()));
  }
  EXPECT_THAT(served, testing::ElementsAre("loud/killed", "calm/a", "loud/killed", "quiet/a",
                                           "loud/killed", "loud/killed"));
}

}  // namespace
}  // namespace plumb::sizing

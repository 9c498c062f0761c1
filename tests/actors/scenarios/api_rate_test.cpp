#include "actors/cluster/api_rate.hpp"

#include <gtest/gtest.h>

namespace plumb::actors {
namespace {

/// A client that always has more to send.
class ApiRates : public testing::Test {
 protected:
  /// The server answers in `latency`, and refuses whatever is above `capacity`.
  void send_for(Duration span) {
    for (const auto end = now + span; now < end;) {
      now += from_seconds(1 / rate.per_second());
      rate.note_wait();
      if (rate.per_second() > capacity) {
        ++refused;
        rate.note_too_many_requests(now - latency, now);
      } else {
        ++served;
        rate.note_reply(now - latency, now);
      }
    }
  }

  ApiRate rate{{.may_rise = true}};
  Uptime now{1h};
  Duration latency = 5ms;
  double capacity = 1e9;
  int served = 0;
  int refused = 0;
};

TEST_F(ApiRates, RiseWithinSecondsWhileTheServerKeepsUp) {
  send_for(4s);
  EXPECT_GT(rate.per_second(), 1000);
}

TEST_F(ApiRates, DoNotRiseUnlessRequestsWait) {
  for (int each = 0; each < 1000; ++each) {
    now += 100ms;
    rate.note_reply(now - latency, now);
  }
  EXPECT_EQ(rate.per_second(), 50);
}

TEST_F(ApiRates, UseMostOfAnyCapacityAndAreSeldomRefused) {
  for (const double real : {20, 130, 800}) {
    rate = ApiRate{{.may_rise = true}};
    capacity = real;
    served = refused = 0;
    send_for(5min);
    EXPECT_GT(served, 0.75 * capacity * 300) << capacity;
    EXPECT_LT(refused, served / 50) << capacity;
  }
}

TEST_F(ApiRates, HalveAtTheFirst429AndOnlyOnceForThoseThatWereInFlight) {
  send_for(2s);
  const double before = rate.per_second();
  rate.note_too_many_requests(now - latency, now);
  const double after = rate.per_second();
  EXPECT_LE(after, before / 2);
  rate.note_too_many_requests(now - latency, now + 1ms);
  EXPECT_EQ(rate.per_second(), after);
}

TEST_F(ApiRates, FallWithinASecondOfSlowRepliesAndRecoverAfterThem) {
  send_for(2s);
  const double before = rate.per_second();
  latency = 400ms;
  send_for(1s);
  EXPECT_LT(rate.per_second(), 0.75 * before);
  send_for(30s);
  EXPECT_EQ(rate.per_second(), 50);
  latency = 5ms;
  send_for(15s);
  EXPECT_GT(rate.per_second(), before);
}

TEST_F(ApiRates, RiseOnAServerThatIsFarAway) {
  latency = 300ms;
  send_for(10s);
  EXPECT_GT(rate.per_second(), 500);
}

TEST_F(ApiRates, IgnoreOneSlowReply) {
  send_for(2s);
  const double before = rate.per_second();
  rate.note_reply(now - 10s, now);
  send_for(1s);
  EXPECT_GT(rate.per_second(), before);
}

TEST_F(ApiRates, NeverExceedAGivenLimit) {
  for (const double limit : {2, 50, 300}) {
    rate = ApiRate{{.requests_per_second = limit}};
    rate.note_too_many_requests(now, now);
    EXPECT_LE(rate.per_second(), limit);
    send_for(2min);
    EXPECT_EQ(rate.per_second(), limit);
  }
}

}  // namespace
}  // namespace plumb::actors

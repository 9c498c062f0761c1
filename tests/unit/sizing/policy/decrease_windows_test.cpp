#include "sizing/settings/decrease_windows.hpp"

#include <gmock/gmock.h>

#include "tests/unit/results.hpp"

namespace plumb::sizing {
namespace {

/// Both times are in UTC. `open` if it is open now.
std::string next_opening(std::string_view windows, std::string_view now) {
  const auto time = results::must(kube::parse_time(fmt::format("{}:00Z", now))).value();
  const auto next = results::must(DecreaseWindows::parse(windows)).next_open(time).value();
  return next == time ? "open" : kube::format_time(next).substr(0, now.size());
}

// 2027-01-01 is a Friday.
TEST(DecreaseWindows, OverMidnightBelongToTheDayOnWhichTheyOpen) {
  constexpr auto weekdays = "Mon-Fri 22:00-05:00 UTC";
  EXPECT_EQ(next_opening(weekdays, "2027-01-01T21:59"), "2027-01-01T22:00");
  EXPECT_EQ(next_opening(weekdays, "2027-01-01T22:00"), "open");
  EXPECT_EQ(next_opening(weekdays, "2027-01-02T04:59"), "open");
  EXPECT_EQ(next_opening(weekdays, "2027-01-02T05:00"), "2027-01-04T22:00");
  EXPECT_EQ(next_opening(weekdays, "2027-01-04T01:00"), "2027-01-04T22:00");
}

TEST(DecreaseWindows, AreOpenIfAnyOneIs) {
  constexpr auto both = "22:00-05:00 Europe/Berlin; Sat-Sun 00:00-24:00 UTC";
  EXPECT_EQ(next_opening(both, "2027-01-01T12:00"), "2027-01-01T21:00");
  EXPECT_EQ(next_opening(both, "2027-01-03T12:00"), "open");
  EXPECT_EQ(next_opening(both, "2027-01-04T04:00"), "2027-01-04T21:00");
  EXPECT_EQ(next_opening("Sun-Mon,Wed 9:00-10:00 Pacific/Auckland\r\n", "2027-01-01T00:00"),
            "2027-01-02T20:00");
}

// In Berlin the clocks skip 02:00 to 03:00 on 2027-03-28, and repeat it on 2027-10-31.
TEST(DecreaseWindows, FollowTheLocalClockThroughDaylightSavingChanges) {
  constexpr auto night = "22:00-05:00 Europe/Berlin";
  EXPECT_EQ(next_opening(night, "2027-03-27T12:00"), "2027-03-27T21:00");
  EXPECT_EQ(next_opening(night, "2027-03-28T02:59"), "open");
  EXPECT_EQ(next_opening(night, "2027-03-28T03:00"), "2027-03-28T20:00");
  EXPECT_EQ(next_opening(night, "2027-10-31T03:59"), "open");
  EXPECT_EQ(next_opening(night, "2027-10-31T04:00"), "2027-10-31T21:00");

  EXPECT_EQ(next_opening("02:30-04:00 Europe/Berlin", "2027-03-28T00:00"), "2027-03-28T01:00");
  EXPECT_EQ(next_opening("Sun 02:00-03:00 Europe/Berlin", "2027-03-22T00:00"), "2027-04-04T00:00");
  EXPECT_EQ(next_opening("02:00-03:00 Europe/Berlin", "2027-10-31T00:00"), "open");
  EXPECT_EQ(next_opening("02:00-03:00 Europe/Berlin", "2027-10-31T01:59"), "open");
}

TEST(DecreaseWindows, ThatCannotBeReadSayWhy) {
  for (const auto& [text, words] : {std::pair{"22:00-05:00", "is not [DAYS] FROM-TO ZONE"},
                                    {"Monday 22:00-05:00 UTC", "is not days"},
                                    {"22-05 UTC", "is not two times"},
                                    {"22:00-24:01 UTC", "is not two times"},
                                    {"05:00-05:00 UTC", "has no length"},
                                    {"22:00-05:00 Europe/Berln", "is not a time zone"},
                                    {"22:00-05:00 /etc/localtime", "is not a time zone"},
                                    {"22:00-05:00 Europe/../UTC", "is not a time zone"},
                                    {"22:00-05:00 Europe", "is not a time zone"}}) {
    EXPECT_THAT(results::error_of(DecreaseWindows::parse(text)), testing::HasSubstr(words));
  }
}

}  // namespace
}  // namespace plumb::sizing

#include "kube/api/pin.hpp"

#include <gmock/gmock.h>

#include "kube/api/change_log.hpp"
#include "kube/api/pause.hpp"

namespace plumb::kube {
namespace {

constexpr Time asked_at{1'800'000'000s};

TEST(Pin, IsReadAsItWasWritten) {
  Pin pin{.until = asked_at + 48h,
          .asked = {Name{"undo"}, Name{"oncall"}, asked_at, Name{"a \"quoted\"\nreason"}}};
  pin.containers[Name{"app"}] = {Allocation{{587}}, Allocation{{628'694'953}, {1 << 30}}};
  pin.containers[Name{"proxy"}].cpu = Allocation{};
  EXPECT_EQ(parse_pin(encode_pin(pin)).value(), pin);
  EXPECT_TRUE(pin.lasts_at(asked_at + 47h));
  EXPECT_FALSE(pin.lasts_at(asked_at + 48h));
}

TEST(Pin, AMistakeIsRefusedWithItsCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({})", "1 to 128 containers"},
      {R"({"version": 2})", "version"},
      {R"({"untill": "2030-01-01T00:00:00Z"})", "untill"},
      {R"({"containers": {"app": {"cpu": "1"}}})", "not one of requests, limits"},
      {R"({"containers": {"app": {"requests": {"mem": "1Gi"}}}})", "not one of cpu, memory"},
      {R"({"containers": {"app": {"requests": {"cpu": "-1"}}}})", "negative"},
      {R"({"containers": {"app": {"requests": {"memory": "1Ei"}}}})", "too large"},
      {R"({"containers": {"app": {"limits": {"cpu": "1"}}}})", "needs a request"},
      {R"({"containers": {"app": {"requests": {"cpu": 2}, "limits": {"cpu": 1}}}})", "above"}};
  for (const auto& [text, words] : cases) {
    const auto parsed = parse_pin(text);
    ASSERT_FALSE(parsed) << text;
    EXPECT_THAT(parsed.error().message, testing::HasSubstr(words));
  }
}

TEST(Pause, EndsOnlyByItsOwnValue) {
  const auto pause_with = [](std::string_view value, std::string_view record = "{") {
    return decode_pause({{pause_keys.paused, value}, {pause_keys.record, record}},
                        Pause::Cause::vpa);
  };
  EXPECT_FALSE(pause_with("false"));
  EXPECT_EQ(pause_with(encode_pause_value(asked_at)).value().until, asked_at);
  for (const auto* const value : {"true", "yes", "until=soon", "2020-01-01T00:00:00Z"})
    EXPECT_TRUE(pause_with(value).value().lasts_at(asked_at)) << value;
  const auto long_reason = fmt::format(R"({{"reason": "{}é{}"}})", std::string(199, 'x'), "more");
  EXPECT_EQ(pause_with("true", long_reason).value().asked.reason, std::string(199, 'x'));
}

TEST(ChangeLog, StaysSmallForManyContainersAndSkipsWhatItCannotRead) {
  SizeChange change{.at = asked_at, .cause = SizeChange::Cause::oom_kill, .detail = "why"};
  for (int index = 0; index < 128; ++index)
    change.before[Name{fmt::format("container-{}", index)}] = {{{1000}}, {{1 << 30}, {1 << 30}}};
  change.after = change.before;
  std::vector changes(32, change);
  changes.back().number = 32;
  const ChangeLog log{changes};
  EXPECT_LE(log.stored().size(), 32 << 10);
  EXPECT_EQ(log.changes().back(), changes.back());
  const auto mixed =
      ChangeLog::from_stored(R"([[1,5,{},{},"Later","",""],7,[2,6,{},{},"Pin","",""]])");
  ASSERT_THAT(mixed.changes(), testing::SizeIs(1));
  EXPECT_EQ(mixed.changes().front().number, 2);
}

}  // namespace
}  // namespace plumb::kube

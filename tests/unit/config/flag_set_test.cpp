#include "config/flags/flag_set.hpp"

#include <gmock/gmock.h>

#include "tests/unit/client/files.hpp"

namespace plumb::loopback {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using Words = std::vector<std::string>;

/// A flag of every kind.
struct Command {
  Command() {
    set.group("Election");
    set.add("leader-elect", elect, "Whether to elect.").letter('e');
    set.add("lease-duration", lease, "How long a lease lasts.").above(0s);
    set.group("Other");
    set.add("v", verbosity, "Verbosity.");
    set.add("burst", burst, "Burst.").at_least(1);
    set.add("percentile", percentile, "Percentile.").above(0).at_most(1);
    set.add("name", name, "Name.");
    set.add("storage", storage, "Storage.").one_of({"", "checkpoint"});
    set.add("max-cpu", max_cpu, "Most CPU.").above(kube::Quantity{});
    set.add("password", password, "Password.").one_of({"default-pw"}).secret();
    set.add("pin", pin, "PIN.").secret();
    set.add_custom("gates", "GATES", "none", "Gates.", [this](std::string_view text) -> Result<> {
      if (text == "bad") return fail("no such gate");
      gates.emplace_back(text);
      return {};
    });
    set.add_ignored("log_dir", "", false, "logs go to standard error");
    set.add_ignored("logtostderr", "true", true, "logs go to standard error");
  }

  flags::FlagSet::Parsed parse(const Words& words) { return must(set.parse(words)); }

  flags::FlagSet set;
  bool elect = false;
  Duration lease = 15s;
  std::int64_t verbosity = 4;
  std::int64_t burst = 100;
  std::int64_t pin = 0;
  double percentile = 0.9;
  std::string name = "default";
  std::string storage;
  std::string password = "default-pw";
  std::optional<kube::Quantity> max_cpu;
  Words gates;
};

template <class T>
void expect_values(T Command::* variable, const std::vector<std::pair<Words, T>>& cases) {
  for (const auto& [words, expected] : cases) {
    Command command;
    SCOPED_TRACE(::testing::PrintToString(words));
    EXPECT_THAT(command.parse(words).positionals, IsEmpty());
    EXPECT_EQ(command.*variable, expected);
  }
}

TEST(Flags, TakeAnyTextAfterAnEqualsSignOrAsTheNextWord) {
  expect_values(&Command::name, {{{}, "default"},
                                 {{"--name=a=b_c"}, "a=b_c"},
                                 {{"--name", "a b,c"}, "a b,c"},
                                 {{"--name=", "--v=1"}, ""},
                                 {{"--name", ""}, ""},
                                 {{"--name", "--v=1"}, "--v=1"},
                                 {{"--name", "--"}, "--"},
                                 {{"--name", "--help"}, "--help"},
                                 {{"--name=[a,b]"}, "[a,b]"},
                                 {{"--name={}"}, "{}"},
                                 {{"--name=%%"}, "%%"},
                                 {{"--name=a", "--name=b"}, "b"}});
}

TEST(Flags, ReadIntegersAndSingleLettersAsGoDoes) {
  expect_values(&Command::verbosity, {{{"-v=5"}, 5},
                                      {{"-v", "5"}, 5},
                                      {{"-v5"}, 5},
                                      {{"-ev5"}, 5},
                                      {{"--v", "-5"}, -5},
                                      {{"--v=+5"}, 5},
                                      {{"--v=0"}, 0},
                                      {{"--v=0x1F"}, 31},
                                      {{"--v=010"}, 8},
                                      {{"--v=-0b11"}, -3},
                                      {{"--v=1_000"}, 1000},
                                      {{"--v=-9223372036854775808"}, INT64_MIN}});
}

TEST(Flags, ReadBooleansNumbersDurationsAndQuantities) {
  expect_values(&Command::elect, {{{"--leader-elect"}, true},
                                  {{"--leader_elect=T"}, true},
                                  {{"-e"}, true},
                                  {{"-e", "-e=0"}, false},
                                  {{"--leader-elect", "--leader-elect=False"}, false}});
  expect_values(&Command::percentile, {{{"--percentile=.5"}, 0.5}, {{"--percentile=+1e0"}, 1}});
  expect_values(&Command::lease, {{{"--lease_duration", "1h30m"}, 90min}});
  expect_values(&Command::max_cpu, {{{"--max-cpu=1.5"}, kube::Quantity::from_milli(1500)},
                                    {{"--max-cpu=1", "--max-cpu="}, std::nullopt}});
  expect_values(&Command::burst, {{{"--burst=0", "--burst=1"}, 1}});
  expect_values(&Command::gates, {{{"--gates=A=true,B=false", "--gates", "", "--gates=C=true"},
                                   {"A=true,B=false", "", "C=true"}}});
}

TEST(Flags, LeaveTheWordAfterABooleanAndAllAfterTwoDashes) {
  Command command;
  EXPECT_THAT(command.parse({"a", "--leader-elect", "false", "-", "--", "--v=1", "--"}).positionals,
              ElementsAre("a", "false", "-", "--v=1", "--"));
  EXPECT_TRUE(command.elect);
  EXPECT_TRUE(command.set.was_set("leader_elect"));
  EXPECT_FALSE(command.set.was_set("v"));
}

TEST(Flags, ThatAreWrongGetOneLineThatNamesThem) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"--leader-elec", "unknown flag --leader-elec; did you mean --leader-elect?"},
      {"--pasword=s3cret", "unknown flag --pasword; did you mean --password?"},
      {"-storage=x", "unknown flag -storage; did you mean --storage?"},
      {"--zzz\nzzz", "unknown flag --zzz\\nzzz; see --help"},
      {"---", "unknown flag ---; see --help"},
      {"--name", "--name: needs a value"},
      {"-v", "--v: needs a value"},
      {"--leader-elect=yes", R"(--leader-elect: "yes" is not true or false)"},
      {"--leader-elect=", R"(--leader-elect: "" is not true or false)"},
      {"--logtostderr=no", R"(--logtostderr: "no" is not true or false)"},
      {"--v=1\n", R"(--v: "1\n" is not a 64-bit integer)"},
      {"--lease-duration=1d", R"(--lease-duration: "1d" is not a duration, such as 90s or 1h30m)"},
      {"--max-cpu=1x", R"(--max-cpu: "1x" is not a quantity, such as 500m or 2Gi)"},
      {"--burst=0", R"(--burst: must be at least 1, not "0")"},
      {"--percentile=0", R"(--percentile: must be above 0, not "0")"},
      {"--percentile=1.01", R"(--percentile: must be at most 1, not "1.01")"},
      {"--lease-duration=0", R"(--lease-duration: must be above 0s, not "0")"},
      {"--max-cpu=-1", R"(--max-cpu: must be above 0, not "-1")"},
      {"--storage=disk", R"(--storage: must be one of "", "checkpoint", not "disk")"},
      {"--gates=bad", "--gates: no such gate"},
      {"--password=s3cret", R"(--password: must be one of "default-pw")"},
      {"--pin=s3cret", "--pin: not a valid value of the form INTEGER"}};
  for (const auto& [word, expected] : cases) {
    EXPECT_EQ(error_of(Command{}.set.parse(Words{word})), expected);
  }
}

TEST(Flags, ReportAnUnknownFlagBeforeTheFirstBadValue) {
  EXPECT_THAT(error_of(Command{}.set.parse(Words{"--v=x", "--burst=y"})), HasSubstr("--v:"));
  EXPECT_THAT(error_of(Command{}.set.parse(Words{"--v=x", "--zzz"})), HasSubstr("--zzz"));
}

TEST(Flags, CanRefuseAFlagAsTheValueOfAnother) {
  constexpr auto refuse = flags::FlagSet::DashedValue::refuse;
  EXPECT_THAT(error_of(Command{}.set.parse(Words{"--max_cpu", "--v=1"}, refuse)),
              HasSubstr("--max-cpu has no value"));
  EXPECT_TRUE(Command{}.set.parse(Words{"--name=--v", "--leader-elect", "--v", "-1"}, refuse));
}

TEST(Flags, RefuseNumbersThatAreMalformedOrNotFinite) {
  for (const std::string text :
       {"", "08", "0x", "1.0", "_1", "1_", "+-1", "0x-1", " 1", "9223372036854775808"}) {
    EXPECT_THAT(error_of(Command{}.set.parse(Words{"--v", text})), HasSubstr("integer")) << text;
  }
  for (const std::string text : {"", "NaN", "inf", "-Infinity", "1e999", "0.5x", "+-1"}) {
    EXPECT_THAT(error_of(Command{}.set.parse(Words{"--percentile", text})), HasSubstr("finite"))
        << text;
  }
}

TEST(Flags, WithoutEffectSaySoOnceUnlessLeftAtTheirDefault) {
  EXPECT_THAT(Command{}.parse({"--log_dir=", "--logtostderr=1"}).notices, IsEmpty());
  EXPECT_THAT(Command{}.parse({"--log_dir=a", "--log-dir=b", "--logtostderr=false"}).notices,
              ElementsAre("--log-dir has no effect: logs go to standard error",
                          "--logtostderr has no effect: logs go to standard error"));
}

TEST(Flags, StopAtARequestForHelp) {
  EXPECT_FALSE(Command{}.parse({}).help);
  EXPECT_TRUE(Command{}.parse({"--burst=0", "--help", "--unknown"}).help);
  EXPECT_TRUE(Command{}.parse({"--burst=many", "--help"}).help);
  EXPECT_TRUE(Command{}.parse({"-h"}).help);
}

TEST(Flags, DescribeThemselvesWithTheirDefaultsButNoSecret) {
  Command command;
  command.parse({"--lease-duration=1m"});
  EXPECT_THAT(command.set.help(),
              AllOf(HasSubstr("Election:\n"
                              "  -e,--leader-elect BOOL (default false)\n"
                              "        Whether to elect.\n"
                              "  --lease-duration DURATION (default 15s)\n"
                              "        How long a lease lasts.\n\n\n"
                              "Other:\n"),
                    HasSubstr("  --password TEXT\n"), Not(HasSubstr("default-pw"))));
  EXPECT_THAT(command.set.describe().at(4),
              ::testing::FieldsAre("percentile", "NUMBER", "0.9", "Percentile.", "Other", '\0',
                                   ::testing::IsEmpty(), false));
}

TEST(Flags, CannotBeAddedTwice) {
  Command command;
  EXPECT_THROW(command.set.add("leader_elect", command.elect, ""), std::logic_error);
}

}  // namespace
}  // namespace plumb::loopback

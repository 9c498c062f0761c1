#include "cli/common/console.hpp"

#include <sstream>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "cli/common/human.hpp"
#include "cli/common/table.hpp"
#include "kube/base/text.hpp"

namespace plumb::cli {
namespace {

TEST(Printable, SpellsOutWhatATerminalWouldObey) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", ""},
      {R"(say "hi" \ \\n)", R"(say "hi" \ \\n)"},
      {"na\u00efve \u65e5\u672c \u2588", "na\u00efve \u65e5\u672c \u2588"},
      {"\x1b[2J\a", R"(\x1b[2J\x07)"},
      {"a\r\nb\t\x7f", R"(a\r\nb\t\x7f)"},
      {std::string{"a\0b", 3}, R"(a\x00b)"},
      {"\xc2\x9bm", R"(\x9bm)"},
      {"\x9bm", R"(\x9bm)"},
      {"\xe2\x1b[m", R"(\xe2\x1b[m)"},
      {"cut \xe2\x80", R"(cut \xe2\x80)"},
      {{'\xe2', '\x80', '\xae'}, R"(\u202e)"},
      {{'\xe2', '\x81', '\xa6'}, R"(\u2066)"},
      {"\xe2\x80\x8f\xe2\x80\xa8", R"(\u200f\u2028)"},
  };
  for (const auto& [text, shown] : cases) EXPECT_EQ(printable(text), shown);
}

TEST(Console, ColoursOnlyAScreenThatHasColour) {
  for (const bool has_colour : {false, true}) {
    std::ostringstream out;
    Console{out, out, {.has_colour = has_colour}}.line({{"held", Style::warning}, " \x1b[1m "});
    EXPECT_EQ(out.str(), has_colour ? "\x1b[33mheld\x1b[0m \\x1b[1m\n" : "held \\x1b[1m\n");
  }
}

TEST(Console, ShowsProgressOnlyOnATerminalAndErasesIt) {
  for (const bool shows_progress : {false, true}) {
    std::ostringstream out;
    std::ostringstream err;
    Console console{out, err, {.shows_progress = shows_progress}};
    console.progress("Reading pods", 7);
    console.print("done");
    EXPECT_EQ(out.str(), "done\n");
    EXPECT_EQ(err.str(), shows_progress ? "\r\x1b[KReading pods (7)\r\x1b[K" : "");
  }
}

TEST(Console, ShowsNoMoreProgressOnceAPipeHasOutput) {
  std::ostringstream out;
  std::ostringstream err;
  Console console{out, err, {.shows_progress = true, .is_piped = true}};
  console.complain("note");
  console.progress("Before");
  console.print("passed");
  console.progress("After");
  EXPECT_EQ(err.str(), "plumb: note\n\r\x1b[KBefore\r\x1b[K");
}

TEST(Console, WritesJsonInAscii) {
  std::ostringstream out;
  Console{out, out}.json("\x1b\xc2\x9b\xff");
  EXPECT_EQ(out.str(), "\"\\u001b\\u009b\\ufffd\"\n");
}

TEST(Table, AlignsCellsByWhatIsPrinted) {
  Table table{{{"NAME"}, {"CPU", Table::Align::right}, {"NOTE"}}};
  table.add({"caf\u00e9", "1250m", "ok"});
  table.add({"a\nlong", "5m"});
  std::ostringstream out;
  Console console{out, out};
  table.print(console, 1);
  EXPECT_EQ(out.str(),
            " NAME        CPU   NOTE\n"
            " caf\u00e9      1250m   ok\n"
            " a\\nlong      5m\n");
}

TEST(Wrap, BreaksAtSpacesAndKeepsALongWordWhole) {
  EXPECT_EQ(kube::wrap("set the field spec.updatePolicy to 1", 9),
            (std::vector<std::string>{"set the", "field", "spec.updatePolicy", "to 1"}));
}

TEST(Hanging, TextGoesUnderItsLeadOnANarrowScreen) {
  const auto printed = [](std::size_t columns, const char* lead) {
    std::ostringstream out;
    Console console{out, out, {.columns = columns}};
    print_hanging(console, {lead}, "one replica, but minReplicas is two");
    return out.str();
  };
  EXPECT_EQ(printed(40, "Cause: "), "Cause: one replica, but minReplicas is\n       two\n");
  EXPECT_EQ(printed(30, "Cause: "), "Cause:\n      one replica, but\n      minReplicas is two\n");
  EXPECT_EQ(printed(1, "       "), "      one replica, but\n      minReplicas is two\n");
}

TEST(Human, RoundsAmountsAndSpans) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {human(Resource::cpu, {0}), "0"},
      {human(Resource::cpu, {587}), "587m"},
      {human(Resource::cpu, {-587}), "-587m"},
      {human(Resource::cpu, {1000}), "1"},
      {human(Resource::cpu, {1254}), "1.25"},
      {human(Resource::cpu, {99'990}), "100"},
      {human(Resource::cpu, {12'345'678}), "12346"},
      {human(Resource::memory, {1000}), "1000"},
      {human(Resource::memory, {262'144'000}), "250Mi"},
      {human(Resource::memory, {(1 << 30) - 1}), "1Gi"},
      {human(Resource::memory, {1'288'490'189}), "1.2Gi"},
      {human(Resource::memory, {INT64_MAX}), "8Ei"},
      {human(-5s), "0s"},
      {human(119s), "119s"},
      {human(12min + 5s), "12m"},
      {human(3h + 20min), "3h20m"},
      {human(30h + 20min), "30h"},
      {human(50h), "2d2h"},
      {human(200h), "8d"},
  };
  for (const auto& [printed, expected] : cases) EXPECT_EQ(printed, expected);
}

}  // namespace
}  // namespace plumb::cli

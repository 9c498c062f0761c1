#include <thread>

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "kube/base/name.hpp"
#include "kube/base/time.hpp"
#include "tests/unit/api/objects.hpp"

namespace plumb::kube {
namespace {

using objects::error_of;
using objects::must;
using objects::quantity;
using testing::HasSubstr;

TEST(Quantity, ReadsAndPrintsEveryRecordedCaseAsKubernetesDoes) {
  const auto cases = objects::recorded_cases("quantities.jsonl");
  ASSERT_EQ(cases.size(), 73);
  for (const auto& recorded : cases) {
    SCOPED_TRACE(recorded.dump());
    const auto parsed = Quantity::parse(recorded["text"].get<std::string>());
    ASSERT_EQ(parsed.has_value(), recorded["valid"].get<bool>());
    if (!parsed) continue;
    EXPECT_EQ(parsed->str(), recorded["canonical"].get<std::string>());
    EXPECT_EQ(std::to_string(parsed->units()), recorded["value"].get<std::string>());
    if (recorded.contains("milli")) {
      EXPECT_EQ(std::to_string(parsed->milli()), recorded["milli"].get<std::string>());
    }
  }
}

RC_GTEST_PROP(Quantity, ParsesBackFromItsSpelling, (std::int64_t count, bool in_milli)) {
  const auto notation = *rc::gen::element(Notation::decimal, Notation::binary, Notation::exponent);
  count = std::max(count, -INT64_MAX);
  const auto value =
      in_milli ? Quantity::from_milli(count, notation) : Quantity::from_units(count, notation);
  const auto back = quantity(value.str());
  RC_ASSERT((in_milli ? back.milli() : back.units()) == count);
  RC_ASSERT(back.str() == quantity(back.str()).str());
}

TEST(Quantity, ComparesByValueWhateverTheNotation) {
  EXPECT_EQ(quantity("250Mi"), quantity("262144k"));
  EXPECT_LT(quantity("1G"), quantity("1Gi"));
  EXPECT_LT(quantity("-1Ki"), quantity("-1e3"));
}

TEST(Quantity, StopsAtTheEndsOfItsRange) {
  EXPECT_EQ(quantity("100Ei").units(), INT64_MAX);
  EXPECT_EQ(quantity("-1e20").milli(), -INT64_MAX);
  EXPECT_EQ(quantity("1e-4000000000").str(), "1e-9");
  EXPECT_THAT(error_of(Quantity::parse("1e4000000000")), HasSubstr("too large"));
  EXPECT_THAT(error_of(Quantity::parse(std::string(200, '1'))), HasSubstr("longer than"));
}

RC_GTEST_PROP(Duration, ParsesBackFromItsSpelling, (std::int64_t nanos)) {
  const Duration span{std::max(nanos, -INT64_MAX)};
  RC_ASSERT(must(parse_duration(format_duration(span))).count() == span.count());
}

TEST(Duration, IsReadAndPrintedAsInGo) {
  const std::map<std::string, std::string> canonical{
      {"0", "0s"},      {"90s", "1m30s"},      {"1.5h", "1h30m0s"},    {"1h30m", "1h30m0s"},
      {".5s", "500ms"}, {"-1500us", "-1.5ms"}, {"+1m1ms", "1m0.001s"}, {"24h", "24h0m0s"}};
  for (const auto& [text, printed] : canonical) {
    EXPECT_EQ(format_duration(must(parse_duration(text))), printed);
  }
  for (const auto* text : {"", "-", "5", "1d", "s", ".s", "1 s", "1h-1m", "3000000h"}) {
    EXPECT_THAT(error_of(parse_duration(text)), HasSubstr(fmt::format("{:?} is", text)));
  }
}

RC_GTEST_PROP(Time, ParsesBackFromBothSpellings, (std::uint64_t any)) {
  const Time time{std::chrono::microseconds{any % 7'000'000'000'000'000}};
  RC_ASSERT(must(parse_time(format_micro_time(time))) == time);
  RC_ASSERT(must(parse_time(format_time(time))) == std::chrono::floor<std::chrono::seconds>(time));
}

TEST(Time, HonoursZonesAndRefusesImpossibleDates) {
  EXPECT_EQ(format_time(*must(parse_time("2024-03-01T01:30:00.5+02:00"))), "2024-02-29T23:30:00Z");
  EXPECT_EQ(must(parse_time("0001-01-01T00:00:00Z")), std::nullopt);
  for (const auto* text : {"", "2026-02-29T00:00:00Z", "2026-01-01T24:00:00Z",
                           "2026-01-01T00:00:00", "2026-01-01 00:00:00Z", "9999-01-01T00:00:00Z"}) {
    EXPECT_THAT(error_of(parse_time(text)), HasSubstr(fmt::format("{:?} is", text)));
  }
}

TEST(Name, IsStoredOnceAndFreedWithItsLastMention) {
  const auto before = Name::population();
  {
    const Name first{"a name of this test"};
    const Name second{std::string{"a name of"} + " this test"};
    EXPECT_EQ(first, second);
    EXPECT_EQ(Name::population(), before + 1);
  }
  EXPECT_EQ(Name::population(), before);
}

TEST(Name, OrdersByItsTextAndTheEmptyOneIsTheDefault) {
  EXPECT_LT(Name{"a"}, Name{"b"});
  EXPECT_LT(Name{}, Name{"a"});
  EXPECT_EQ(Name{""}, Name{});
}

TEST(Name, SurvivesThreadsThatMakeAndDropTheSameOnes) {
  const auto before = Name::population();
  const auto churn = [] {
    for (int i = 0; i < 20'000; ++i) {
      const auto text = fmt::format("contended-{}", i % 3);
      const std::vector copies(2, Name{text});
      ASSERT_EQ(copies.back().view(), text);
    }
  };
  {
    const std::array threads{std::jthread{churn}, std::jthread{churn}, std::jthread{churn}};
  }
  EXPECT_EQ(Name::population(), before);
}

RC_GTEST_PROP(Base64, DecodesWhatItEncoded, (const std::string& bytes)) {
  RC_ASSERT(must(decode_base64(encode_base64(bytes))) == bytes);
}

TEST(Base64, IsPaddedAndRefusesOtherText) {
  EXPECT_EQ(encode_base64("plumb"), "cGx1bWI=");
  EXPECT_EQ(must(decode_base64("cGx1\r\nbWI=\n")), "plumb");
  EXPECT_FALSE(decode_base64("cGx1*WI="));
}

}  // namespace
}  // namespace plumb::kube

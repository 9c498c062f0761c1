#include "kube/api/selector.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "kube/base/json.hpp"
#include "tests/unit/api/objects.hpp"

namespace plumb::kube {
namespace {

using objects::error_of;
using objects::must;
using testing::HasSubstr;

TEST(Selector, MatchesByEveryOperator) {
  const StringMap labels{{"app", "web"}, {"blank", ""}, {"rank", "7"}};
  for (const auto* text :
       {"", "app=web", "app==web", "app!=db", "tier!=db", "app in (db,web)", "tier notin (a)",
        "blank", "blank=", "blank in ()", "!tier", "rank>6", "rank<8", "app,rank=7"}) {
    EXPECT_TRUE(must(Selector::parse(text)).matches(labels)) << text;
  }
  for (const auto* text : {"app=db", "app!=web", "tier=", "app notin (db,web)", "tier", "!blank",
                           "rank>7", "rank<7", "app<1", "tier<1", "app=web,rank=8"}) {
    EXPECT_FALSE(must(Selector::parse(text)).matches(labels)) << text;
  }
}

TEST(Selector, PrintsSortedWithoutBlanksOrRepeats) {
  EXPECT_EQ(must(Selector::parse(" z in ( b , a,b ) , ! y,x.io/k == v ,!y, w notin(c)")).str(),
            "w!=c,x.io/k=v,!y,z in (a,b)");
}

TEST(Selector, RefusesMalformedTextAndQuotesIt) {
  const std::vector<std::string> malformed{
      "a,",     ",a", "a=b=c", "a b", "a in b", "a in (b", "!a=b", "=b",    "a=-b",
      "A.io/k", "/k", "a/b/c", "a>b", "a>",     "a..b/c",  "!",    "a=b c", std::string(64, 'k')};
  for (const auto& text : malformed) {
    EXPECT_THAT(error_of(Selector::parse(text)), HasSubstr(fmt::format("selector {:?}: ", text)));
  }
}

RC_GTEST_PROP(Selector, ParsesBackFromItsSpelling, ()) {
  const auto key = rc::gen::element<std::string>("a", "in", "notin", "x.io/b", "7");
  const auto test = rc::gen::element<std::string>("", "=", "=in", "!=v", "!=", " in ()",
                                                  " in (,b,a)", " notin (b,a)", ">3", "<007");
  std::vector<std::string> terms(*rc::gen::inRange<std::size_t>(0, 6));
  for (auto& term : terms) term = *rc::gen::inRange(0, 8) == 7 ? "!" + *key : *key + *test;
  const auto selector = must(Selector::parse(fmt::to_string(fmt::join(terms, ","))));
  RC_ASSERT(must(Selector::parse(selector.str())) == selector);
}

TEST(Selector, ReadsTheObjectForm) {
  const auto selector = must(decode(R"({"matchLabels":{"app":"web"},"matchExpressions":[
      {"key":"b","operator":"In","values":["2","1"]},{"key":"c","operator":"NotIn","values":["3"]},
      {"key":"d","operator":"Exists"},{"key":"e","operator":"DoesNotExist","values":[]}]})",
                                    decode_selector));
  EXPECT_EQ(selector.str(), "app=web,b in (1,2),c!=3,d,!e");
  EXPECT_EQ(Selector::of_labels({{"b", "2"}, {"a", ""}}).str(), "a=,b=2");
}

TEST(Selector, NullMatchesNothingEvenOncePrintedAndEmptyMatchesEverything) {
  const auto null = must(decode("null", decode_selector));
  EXPECT_FALSE(null.matches({}));
  EXPECT_FALSE(must(Selector::parse(null.str())).matches({{"app", "web"}}));
  EXPECT_TRUE(must(decode("{}", decode_selector)).empty());
}

TEST(Selector, RefusesAnObjectThatCouldNotBePrintedFaithfully) {
  const std::map<std::string, std::string> refusals{
      {R"({"matchLabels":{"a":"b,c"}})", "not a label value"},
      {R"({"matchExpressions":[{"key":"a","operator":"In"}]})", "In needs values"},
      {R"({"matchExpressions":[{"key":"a","operator":"Exists","values":["b"]}]})", "no values"},
      {R"({"matchExpressions":[{"key":"a","operator":"Gt","values":["1"]}]})", "not an operator"},
      {R"({"matchExpressions":[{"operator":"Exists"}]})", "not a label key"}};
  for (const auto& [text, why] : refusals) {
    EXPECT_THAT(error_of(decode(text, decode_selector)), HasSubstr(why));
  }
}

}  // namespace
}  // namespace plumb::kube

#include "kube/api/prometheus.hpp"

#include <cmath>

#include <gmock/gmock.h>

#include "tests/unit/api/objects.hpp"

namespace plumb::kube {
namespace {

using objects::error_of;
using objects::must;

TEST(PrometheusSeries, ComeFromMatricesAndVectorsWithoutWhatIsNotANumber) {
  const auto range = must(parse_series(
      R"({"metric":{"pod":"a"},"values":[[1.5,"0.25"],[2,"NaN"],[3,"+Inf"],[4,"1e9"]]})"));
  EXPECT_EQ(range.labels.find("pod"), "a");
  EXPECT_THAT(range.points, testing::ElementsAre(testing::FieldsAre(Time{1500ms}, 0.25),
                                                 testing::FieldsAre(Time{3s}, INFINITY),
                                                 testing::FieldsAre(Time{4s}, 1e9)));
  EXPECT_THAT(must(parse_series(R"({"value":[7,"1"]})")).points,
              testing::ElementsAre(testing::FieldsAre(Time{7s}, 1)));
}

TEST(PrometheusSeries, AreRefusedWithTheReason) {
  EXPECT_EQ(error_of(parse_series(R"({"value":[7]})")), "value: expected a time and a value");
  EXPECT_EQ(error_of(parse_series(R"({"value":[1e18,"1"]})")), "value: the time is out of range");
  EXPECT_EQ(error_of(parse_series(R"({"value":[7,"1,5"]})")), R"(value: "1,5" is not a number)");
  EXPECT_TRUE(check_query_status(R"({"status":"success","data":{"result":[]}})"));
  EXPECT_FALSE(check_query_status(R"({"status":"error"})"));
  EXPECT_FALSE(check_query_status(R"({"status":"success","data":{"result":[)"));
}

TEST(PrometheusAnswers, SayWhetherTheyArePartial) {
  const auto remarks = [](std::string_view members) {
    return must(check_query_status(fmt::format(R"({{"status":"success",{}}})", members)));
  };
  EXPECT_THAT(remarks(R"("isPartial":false,"infos":["a"],"warnings":[])"),
              testing::FieldsAre("", ""));
  EXPECT_EQ(remarks(R"("isPartial":true)").partial, "isPartial is true");
  EXPECT_THAT(remarks(R"("warnings":["PromQL info: not a counter","store\ndown"])"),
              testing::FieldsAre(R"("store\ndown")", R"("PromQL info: not a counter")"));
}

TEST(QueryRanges, AreCutWithoutAGapOrAnOverlap) {
  std::vector<std::string> slices;
  for (std::optional rest = QueryRange{Time{1s}, Time{4200ms}, 500ms}; rest; rest = rest->tail(3))
    slices.push_back(rest->head(3).parameters());
  EXPECT_THAT(slices, testing::ElementsAre("start=1.000&end=2.000&step=0.5",
                                           "start=2.500&end=3.500&step=0.5",
                                           "start=4.000&end=4.000&step=0.5"));
}

TEST(PrometheusDurations, TakeEachUnitOnceFromTheLongestDown) {
  EXPECT_EQ(must(parse_prometheus_duration("8d")), 192h);
  EXPECT_EQ(must(parse_prometheus_duration("1y2w3d4h5m6s7ms")), 24h * 382 + 4h + 5min + 6007ms);
  for (const auto* text : {"", "8", "d", "1.5h", "-1h", "1m1h", "1h1h", "1h ", "999y"}) {
    EXPECT_FALSE(parse_prometheus_duration(text)) << text;
  }
}

TEST(PromQlStrings, KeepTextInsideItsQuotes) {
  EXPECT_EQ(promql_string("a\"} or {b=\\\n"), R"("a\"} or {b=\\\n")");
}

}  // namespace
}  // namespace plumb::kube

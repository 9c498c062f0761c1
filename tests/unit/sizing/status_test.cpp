#include "sizing/status/status.hpp"

#include <gmock/gmock.h>

#include "tests/unit/sizing/update_case.hpp"

namespace plumb::sizing {
namespace {

class Statuses : public testing::Test, public objects::UpdateCase {
 protected:
  static std::string listed(const std::vector<kube::Condition>& conditions) {
    std::vector<std::string> each;
    each.reserve(conditions.size());
    for (const auto& one : conditions) {
      each.push_back(fmt::format("{}={}({})", one.type, one.status, one.reason));
    }
    return fmt::to_string(fmt::join(each, " "));
  }

  StatusPart part() const { return recommender_part(view(), vpa.recommendation(), {}); }
};

TEST_F(Statuses, SayWhetherThereArePodsAndARecommendation) {
  EXPECT_EQ(listed(part().conditions),
            "RecommendationProvided=False(NoPodsMatched) NoPodsMatched=True(NoPodsMatched)");
  add();
  EXPECT_EQ(listed(part().conditions), "RecommendationProvided=False()");
  recommend("1/1Gi");
  EXPECT_EQ(listed(part().conditions), "RecommendationProvided=True()");
  pods.clear();
  auto broken = view();
  broken.problem = Name{"no target"};
  const auto conditions = recommender_part(broken, vpa.recommendation(), {}).conditions;
  EXPECT_EQ(listed(conditions),
            "RecommendationProvided=True() NoPodsMatched=True(NoPodsMatched) "
            "ConfigUnsupported=True()");
  EXPECT_EQ(conditions.back().message, "no target");
}

TEST_F(Statuses, ReplaceOneAuthorsPartAndKeepTheRest) {
  deploy(1);
  vpa.meta.generation = 7;
  kube::VpaStatus status{.conditions = {condition("UpdateHeld", true),
                                        condition("ConfigDeprecated", true),
                                        {Name{"FetchingHistory"}, Name{"True"}}}};
  status = with_part(status, part(), now);
  EXPECT_EQ(listed(status.conditions),
            "FetchingHistory=True() RecommendationProvided=True() UpdateHeld=True()");
  status = with_part(status, {.author = Author::updater}, now);
  EXPECT_EQ(listed(status.conditions), "FetchingHistory=True() RecommendationProvided=True()");
  EXPECT_FALSE(has_part_by(status, Author::updater));
  EXPECT_EQ(status.recommendation, vpa.status.recommendation);
  EXPECT_EQ(status.observed_generation, 7);
}

TEST_F(Statuses, MoveATransitionTimeOnlyWhenTheConditionFlips) {
  add();
  const auto first = with_part({}, part(), now + 300ms);
  EXPECT_EQ(first.conditions.at(0).since, now);
  EXPECT_EQ(with_part(first, part(), now + 1h), first);
  recommend("1/1Gi");
  EXPECT_EQ(with_part(first, part(), now + 1h).conditions.at(0).since, now + 1h);
}

TEST_F(Statuses, LetOnlyABoundDriftAndOnlyByLessThanOnePercent) {
  using enum StatusChange;
  recommend("1/1Gi", "500m/1M", "2/2G");
  const auto stored = vpa.status;
  const std::vector<std::pair<std::array<std::string_view, 3>, StatusChange>> cases{
      {{"1000m/1024Mi", "500m/1M", "2/2G"}, none},
      {{"1/1Gi", "504m/990001", "1981m/2019M"}, none},
      {{"1/1Gi", "505m/1M", "2/2G"}, bounds_drifted},
      {{"1/1Gi", "500m/1M", "2/1980M"}, bounds_drifted},
      {{"1/1Gi", "500m/", "2/2G"}, bounds_drifted},
      {{"1001m/1Gi", "500m/1M", "2/2G"}, substantial}};
  for (const auto& [figures, change] : cases) {
    recommend(figures[0], figures[1], figures[2]);
    EXPECT_EQ(compare(stored, vpa.status), change) << testing::PrintToString(figures);
  }
  EXPECT_EQ(compare({}, {.observed_generation = 1}), substantial);
  EXPECT_EQ(compare({}, {.recommendation = kube::Recommendation{}}), substantial);
  EXPECT_EQ(compare({}, {.conditions = {condition("UpdateHeld", true)}}), substantial);
}

}  // namespace
}  // namespace plumb::sizing

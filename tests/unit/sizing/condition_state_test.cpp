#include "sizing/base/condition_state.hpp"

#include <gmock/gmock.h>

#include "kube/api/object.hpp"
#include "kube/api/vpa_status_patch.hpp"
#include "sizing/inventory/scope.hpp"
#include "sizing/pod/previous_size.hpp"
#include "sizing/proportional/proportional_sizer.hpp"
#include "sizing/status/status.hpp"
#include "sizing/update/update_backoff.hpp"
#include "tests/unit/api/objects.hpp"

namespace plumb::sizing {
namespace {

/// A stored VPA with every kind of state. Tests edit its JSON as another program would.
class ConditionState : public testing::Test {
 protected:
  using Json = nlohmann::json;

  ConditionState() {
    store(recommenders_part());
    store(updaters_part());
  }

  StatusPart recommenders_part() const {
    return {Author::recommender, {condition_for(amounts), applied_by_mark(Name{"fast"})}};
  }

  StatusPart updaters_part() const {
    UpdateBackoff backoff;
    for (const auto at : {now - 3min, now - 2min, now}) backoff.note_failure(at, at);
    return {Author::updater,
            {backoff.condition("EvictionBackoff", "Why", "evictions pause").value(),
             as_condition(previous, true)}};
  }

  kube::Vpa vpa() const {
    return *objects::must(kube::parse_as<kube::VpaPtr>(kube::kinds::vpa, object.dump()));
  }

  void store(const StatusPart& part) {
    object.merge_patch(
        Json::parse(kube::encode_status_patch(vpa(), with_part(vpa().status, part, now))));
  }

  Json& stored_conditions() { return object["status"]["conditions"]; }

  Json::iterator stored(const std::string& type) {
    return std::find_if(stored_conditions().begin(), stored_conditions().end(),
                        [&](const Json& one) { return one["type"] == type; });
  }

  void set_message(const std::string& type, const std::string& text) {
    stored(type)->at("message") = text;
  }

  Time paused_until() const {
    UpdateBackoff backoff;
    backoff.resume(vpa().status, "EvictionBackoff");
    return backoff.paused_until();
  }

  /// By the default installation, if the VPA names this recommender.
  bool is_sized_by_default(std::string_view recommender) const {
    auto named = vpa();
    named.spec.recommenders = {Name{recommender}};
    return Scope{}.applies(named);
  }

  void expect_nothing_lost() const {
    EXPECT_EQ(rule_amounts_in(vpa().status), amounts);
    EXPECT_EQ(paused_until(), now + 4min);
    EXPECT_EQ(previous_size_in(vpa().status).value().size, previous);
    EXPECT_FALSE(is_sized_by_default("fast"));
    EXPECT_TRUE(is_sized_by_default("slow"));
  }

  static constexpr Time now{1'767'225'600s};
  static constexpr std::array stateful_types{"AppliedByRecommender", "SizedByCluster",
                                             "EvictionBackoff", "PreviousSizeInUse"};

  std::vector<RuleAmount> amounts{
      {Name{"a"}, Resource::cpu, {250}, true, {}, 0xabc},
      {Name{"b"}, Resource::memory, {1 << 30}, false, {{1, {}, 70}}, 7, now}};
  PreviousSize previous{{{Name{"app"}, objects::amounts("100m/100Mi")}}, 2};
  Json object{{"metadata", {{"name", "web"}}}};
};

TEST_F(ConditionState, IsStoredAsVersionedJsonInAConditionOfItsOwn) {
  EXPECT_EQ(*stored("plumb.vpa/EvictionBackoff"), R"({
      "type": "plumb.vpa/EvictionBackoff", "status": "True", "reason": "InternalState",
      "message": "{\"failures\":3,\"version\":1}",
      "lastTransitionTime": "2026-01-01T00:00:00Z"})"_json);
  EXPECT_EQ(stored("plumb.vpa/AppliedByRecommender")->at("message"),
            R"({"recommender":"fast","version":1})");
  EXPECT_EQ(stored("plumb.vpa/PreviousSizeInUse")->at("message"),
            R"({"failures":2,"requests":{"app":{"cpu":"100m","memory":"100Mi"}},"version":1})");
  EXPECT_EQ(stored("plumb.vpa/SizedByCluster")->at("message"),
            R"({"amounts":[{"amount":"250m","container":"a","only":true,"resource":"cpu",)"
            R"("rule":2748},{"amount":"1Gi","container":"b","only":false,"resource":"memory",)"
            R"("rule":7,"setAt":{"node":1,"pod":70},"shrinksAt":"2026-01-01T00:00:00Z"}],)"
            R"("version":1})");
  EXPECT_EQ(stored("SizedByCluster")->at("message"),
            "a cpu is exactly 250m; b memory is at least 1Gi for 1 node and 70 pods until "
            "2026-01-01T00:00:00Z");
  EXPECT_EQ(vpa().status.conditions.size(), stateful_types.size()) << "no reader sees the others";
  expect_nothing_lost();
}

TEST_F(ConditionState, SurvivesAnyRewordingOfTheMessages) {
  for (const auto* text : {"", "zzz", "failure is {no} option; a cpu is exactly 1", "{}"}) {
    for (const auto* type : stateful_types) set_message(type, text);
    expect_nothing_lost();
  }
}

TEST_F(ConditionState, NeedsNoFurtherWriteWhileNothingChanges) {
  const auto status = vpa().status;
  for (const auto& part : {recommenders_part(), updaters_part()})
    EXPECT_EQ(compare(status, with_part(status, part, now + 1h)), StatusChange::none);
  amounts[0].rule = 1;
  EXPECT_EQ(compare(status, with_part(status, recommenders_part(), now)),
            StatusChange::substantial);
}

TEST_F(ConditionState, IsRemovedWithItsCondition) {
  store({Author::recommender});
  store({Author::updater});
  EXPECT_FALSE(object["status"].contains("conditions"));
}

TEST_F(ConditionState, SurvivesUpstreamsRecommenderWhichSortsAndKeepsUnknownConditions) {
  stored_conditions().push_back({{"type", "LowConfidence"}, {"status", "True"}});
  for (const bool ascending : {true, false}) {
    std::sort(stored_conditions().begin(), stored_conditions().end(),
              [&](const Json& a, const Json& b) {
                return ascending ? a["type"] < b["type"] : b["type"] < a["type"];
              });
    expect_nothing_lost();
  }
}

TEST_F(ConditionState, ThatCannotBeReadGivesCautiousDefaultsAndIsReplacedOnlyByItsAuthor) {
  for (const auto* text :
       {"{", "[]", "null", R"({"version":"1"})",
        R"({"version":2,"failures":9,"recommender":"x","requests":{}})",
        R"({"version":1,"failures":-1,"recommender":7,"requests":[1],"amounts":[{}]})"}) {
    SCOPED_TRACE(text);
    for (const std::string type : stateful_types) {
      set_message(type, "new words");
      set_message("plumb.vpa/" + type, text);
    }
    EXPECT_THAT(rule_amounts_in(vpa().status), testing::IsEmpty());
    EXPECT_EQ(paused_until(), now + 1min);
    EXPECT_FALSE(under_previous_size(vpa()));
    EXPECT_FALSE(is_sized_by_default("fast"));

    store(recommenders_part());
    EXPECT_EQ(stored("plumb.vpa/EvictionBackoff")->at("message"), text);
    store(updaters_part());
    expect_nothing_lost();
  }
}

TEST_F(ConditionState, LeavesOutAnAmountThatNoRuleCanGive) {
  const auto good = amounts;
  amounts.push_back({Name{"c"}, Resource::cpu, {-1}});
  amounts.push_back({Name{"d"}, Resource::memory, {std::int64_t{1} << 60}});
  store(recommenders_part());
  EXPECT_EQ(rule_amounts_in(vpa().status), good);
}

TEST_F(ConditionState, IsMigratedFromOldMessagesExceptWhereTheyAreDamaged) {
  // The first release had no previous size.
  for (const std::string type : {"AppliedByRecommender", "SizedByCluster", "EvictionBackoff"})
    stored_conditions().erase(stored("plumb.vpa/" + type));
  set_message("SizedByCluster",
              "; c cpu is at least -1 by rule 00000001; c; a cpu is exactly 250m by rule 00000abc; "
              "b memory is at least 1Gi for 1 node and 70 pods by rule 00000007 until "
              "2026-01-01T00:00:00Z");
  set_message("EvictionBackoff",
              "failure 3 in a row: a replacement lacked the new size, so evictions pause for 4m0s");
  set_message("AppliedByRecommender", "plumb run --recommender-name=fast sizes these pods");
  expect_nothing_lost();
}

TEST_F(ConditionState, LosesToAMessageThatTheOldProgramWroteAfterARollback) {
  set_message("SizedByCluster", "a cpu is exactly 2 by rule 00000abc");
  set_message("EvictionBackoff", "failure 1 in a row: evictions pause for 1m0s");
  set_message("AppliedByRecommender", "plumb run --recommender-name=slow sizes these pods");
  EXPECT_THAT(rule_amounts_in(vpa().status),
              testing::ElementsAre(testing::Field(&RuleAmount::amount, Amount{2000})));
  EXPECT_EQ(paused_until(), now + 1min);
  EXPECT_TRUE(is_sized_by_default("fast"));
  EXPECT_FALSE(is_sized_by_default("slow"));
}

TEST_F(ConditionState, IsIgnoredAndCleanedUpIfTheOldProgramRemovedItsCondition) {
  for (const auto* type : stateful_types) stored_conditions().erase(stored(type));
  EXPECT_THAT(vpa().status.conditions, testing::IsEmpty());
  EXPECT_TRUE(is_sized_by_default("fast"));
  store({Author::recommender, {condition("RecommendationProvided", true)}});
  EXPECT_EQ(stored_conditions().size(), 1);
}

TEST_F(ConditionState, OfANamedInstallationHasTheMessageThatAnOldDefaultInstallationCompares) {
  EXPECT_EQ(stored("AppliedByRecommender")->at("message"),
            "plumb run --recommender-name=fast sizes these pods");
}

}  // namespace
}  // namespace plumb::sizing

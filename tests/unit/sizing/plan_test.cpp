#include <gmock/gmock.h>

#include "tests/unit/sizing/update_case.hpp"

namespace plumb::sizing {
namespace {

using kube::UpdateMode;

class Plans : public testing::Test, public objects::UpdateCase {
 protected:
  /// For tests in which only the pods' needs count.
  void lift_budget() {
    rules.min_replicas = 1;
    rules.tolerance = 1;
    group.wanted_pods = 1;
  }

  void kill(kube::Pod& pod, Duration after) const {
    pod.containers.edit()[0].oom_kill = {now - after, now};
  }
};

TEST_F(Plans, ActByTheMode) {
  const std::vector<std::pair<UpdateMode, std::string_view>> cases{
      {UpdateMode::off, ""},
      {UpdateMode::initial, ""},
      {UpdateMode::recreate, "evict p0"},
      {UpdateMode::automatic, "evict p0"},
      {UpdateMode::in_place_or_recreate, "resize p0"},
      {UpdateMode::in_place, "resize p0"}};
  deploy(3);
  for (const auto& [mode, expected] : cases) {
    vpa.spec.stated_mode = mode;
    EXPECT_EQ(decide(), expected) << name_of(mode);
  }
  gates.in_place = false;
  EXPECT_EQ(decide(), "FeatureGateOff");
}

TEST_F(Plans, LeaveAloneThePodsOfAnotherVpaOrWithoutAClearance) {
  deploy(3);
  external.evictions_held = holds::WebhookUnavailable{};
  EXPECT_EQ(decide(), "WebhookUnavailable");
  vpa.spec.stated_mode = UpdateMode::in_place;
  EXPECT_EQ(decide(), "resize p0");
  external.all_held = holds::WebhookUnavailable{};
  EXPECT_EQ(decide(), "WebhookUnavailable");
  group.controlled_by = Name{"older"};
  EXPECT_EQ(decide(), "");
}

TEST_F(Plans, NeverActWhenNothingWouldChange) {
  deploy(3);
  rules.update_threshold = 0;
  now += 24h;
  recommend("100m/100Mi", "150m/100Mi");
  EXPECT_EQ(decide(), "");
  vpa.status.recommendation.reset();
  EXPECT_EQ(decide(), "");
}

TEST_F(Plans, UpdateAPodWithinItsBoundsOnlyWhenOldAndFarEnough) {
  lift_budget();
  add();
  recommend("150m/80Mi", "1m/1Mi", "1/1Gi");
  EXPECT_EQ(decide(), "");
  EXPECT_EQ(plan.revisit_at, now + 12h);
  now += 12h;
  ASSERT_EQ(decide(), "evict p0");
  EXPECT_DOUBLE_EQ(plan.actions[0].need.change, 0.7);
  recommend("109m/100Mi", "1m/1Mi", "1/1Gi");
  EXPECT_EQ(decide(), "");
  recommend("101m/100Mi");
  EXPECT_EQ(decide(), "evict p0");
}

TEST_F(Plans, PutOomVictimsFirstThenStarvedPodsThenTheLargerChange) {
  lift_budget();
  recommend("200m/200Mi");
  for (const auto* size : {"300m/200Mi", "9/9Gi", "190m/200Mi", "100m/200Mi", "/"}) add(size);
  kill(add("200m/199Mi"), 1min);
  EXPECT_EQ(decide(), "evict p5, evict p4, evict p3, evict p2, evict p1, evict p0");
}

TEST_F(Plans, HurryAfterAQuickOomOnlyIfItIsRecentAndMemoryWouldRise) {
  lift_budget();
  kill(add(), 10min);
  recommend("100m/101Mi", "1m/1Mi", "1/1Gi");
  EXPECT_EQ(decide(), "");
  kill(pods[0], 9min);
  vpa.spec.evict_after_oom = 1s;
  EXPECT_EQ(decide(), "evict p0");
  gates.per_vpa_config = true;
  EXPECT_EQ(decide(), "");
  vpa.spec.evict_after_oom.reset();
  recommend("500m/99Mi", "1m/1Mi", "1/1Gi");
  EXPECT_EQ(decide(), "");
  recommend("100m/101Mi", "1m/1Mi", "1/1Gi");
  now += 1h;
  EXPECT_EQ(decide(), "");
}

TEST_F(Plans, IgnoreContainersThatTheWebhookDidNotSee) {
  deploy(1);
  lift_budget();
  EXPECT_EQ(decide(), "evict p0");
  pods[0].containers.edit()[0].is_injected = true;
  EXPECT_EQ(decide(), "");
}

TEST_F(Plans, NeedEveryEvictionRequirementToHoldForOneOfItsResources) {
  using enum kube::EvictionRequirement::Change;
  struct Row {
    std::string_view requests;
    std::vector<kube::EvictionRequirement> requirements;
    bool passes;
  };
  const std::vector<Row> rows{
      {"100m/300Mi", {{{true, false}, target_higher}}, true},
      {"100m/300Mi", {{{false, true}, target_higher}}, false},
      {"100m/300Mi", {{{true, true}, target_lower}}, true},
      {"100m/300Mi", {{{true, false}, target_higher}, {{false, true}, target_lower}}, true},
      {"100m/100Mi", {{{true, false}, target_higher}, {{false, true}, target_lower}}, false},
      {"100m/100Mi", {{{false, false}, target_higher}}, false},
      {"300m/", {{{true, false}, target_higher}}, false},
      {"300m/", {{{false, true}, target_higher}}, true}};
  for (const auto& [requests, requirements, passes] : rows) {
    pods.clear();
    lift_budget();
    recommend("200m/200Mi");
    add(requests);
    vpa.spec.eviction_requirements = requirements;
    const auto decision = decide();
    EXPECT_EQ(decision != "EvictionRequirementsUnmet", passes) << pods_made;
    EXPECT_EQ(plan.actions.size(), passes ? 1 : 0) << pods_made;
  }
}

TEST_F(Plans, DisruptHalfOfAGroupButAtLeastOnePod) {
  for (const auto& [replicas, allowed] : {std::pair{1, 1U}, {2, 1}, {3, 1}, {4, 2}, {10, 5}}) {
    objects::UpdateCase sized;
    sized.vpa.spec.min_replicas = 1;
    sized.deploy(replicas);
    sized.act();
    EXPECT_EQ(sized.plan.actions.size(), allowed) << replicas;
    sized.now += 1h;
    sized.decide();
    EXPECT_THAT(sized.plan.actions, testing::IsEmpty()) << "time alone refills nothing";
  }
}

TEST_F(Plans, MendAVictimThatItsSiblingsWaitFor) {
  deploy(1);
  kill(pods[0], 5s);
  pods[0].ready_since.reset();
  EXPECT_EQ(decide(), "TooFewReplicas");
  group.wanted_pods = 3;
  EXPECT_EQ(decide(), "evict p0");
  vpa.spec.stated_mode = UpdateMode::in_place_or_recreate;
  EXPECT_EQ(decide(), "resize p0");
  pods[0].phase = kube::PodPhase::pending;
  EXPECT_EQ(decide(), "resize p0");
  pods[0].phase = kube::PodPhase::running;
  pods[0].ready_since = now;
  EXPECT_EQ(decide(), "ToleranceUsed") << "it is the only pod that serves";
}

TEST_F(Plans, SpareADaemonWhoseNodeCannotHoldTheNewSize) {
  group.owner.kind = Name{"DaemonSet"};
  deploy(2);
  for (auto& pod : pods) {
    pod.node = pod.pinned_to = pod.meta.key.name;
    pod.placement = Name{"{}"};
  }
  for (const auto& [name, memory] : {std::pair{"p0", 199}, {"p1", 200}}) {
    nodes.set(Name{name},
              objects::shared(kube::Node{.meta = {.key = {.name = Name{name}}},
                                         .allocatable = {{1000}, objects::mebibytes(memory)}}));
  }
  for (const auto& pod : pods) nodes.link(objects::shared(pod));
  EXPECT_EQ(decide(), "evict p1");
  EXPECT_THAT(describe(plan.held.at(0).hold),
              testing::StartsWith("the node p0 has room for 199Mi of memory"));

  auto neighbour = pods[1];
  neighbour.controller->name = Name{"logs"};
  nodes.link(objects::shared(neighbour));
  EXPECT_EQ(decide(), "NodeTooSmall");
}

TEST_F(Plans, LeaveAJobItsLastRetry) {
  deploy(10);
  own_by(kube::kinds::job, R"({"spec": {"backoffLimit": 3}})");
  EXPECT_EQ(act(), "evict p0, evict p1");
  EXPECT_EQ(decide(), "JobWouldFail");
  vpa.spec.stated_mode = UpdateMode::in_place_or_recreate;
  EXPECT_THAT(decide(), testing::StartsWith("resize p2"));
}

TEST_F(Plans, JudgeAnEvictionByTheSizeThatAnInjectedContainerComesBackWith) {
  deploy(1);
  lift_budget();
  const auto half = objects::requirements("500m");
  pods[0].containers.edit().push_back({.name = Name{"agent"}, .spec = half, .is_injected = true});
  vpa.status.recommendation->push_back({Name{"agent"}, objects::amounts("25m")});
  ASSERT_EQ(decide(), "evict p0");
  EXPECT_EQ(plan.actions[0].changes.size(), 1);
  pods[0].pod_level = objects::shared(objects::requirements("650m"));
  EXPECT_EQ(decide(), "SizeWouldBeRefused");
}

TEST_F(Plans, KeepToTheMinimumAndToOwnersThatReplacePods) {
  deploy(1);
  EXPECT_EQ(decide(), "TooFewReplicas");
  EXPECT_EQ(describe(plan.held.at(0).hold),
            "1 replica, but minReplicas is 2; set spec.updatePolicy.minReplicas: 1");
  add();
  for (const auto wanted : {std::optional<std::int64_t>{0}, {}}) {
    group.wanted_pods = wanted;
    EXPECT_EQ(decide(), "OwnerNotReplacing");
  }
}

TEST_F(Plans, UseTheBudgetUntilTheReplacementIsReadyWhoeverLeads) {
  deploy(3);
  EXPECT_EQ(act(), "evict p0");
  EXPECT_EQ(decide(), "ToleranceUsed");
  pods[0].meta.deleting = true;
  tracker = {};
  EXPECT_EQ(decide(), "ToleranceUsed");
  pods.pop_front();
  EXPECT_EQ(decide(), "ToleranceUsed");
  add("200m/200Mi").ready_since.reset();
  EXPECT_EQ(decide(), "ToleranceUsed");
  pods.back().ready_since = now;
  EXPECT_EQ(decide(), "evict p1");
}

TEST_F(Plans, LetOnlyOneLongUnreadyPodGoWhenTheGroupIsShort) {
  group.owner.kind = Name{"DaemonSet"};
  deploy(4);
  pods[1].ready_since = pods[3].ready_since = std::nullopt;
  EXPECT_EQ(decide(), "evict p1");
}

TEST_F(Plans, DoNotLetAJobsShrinkingCountRefillItsBudget) {
  group.owner = {Name{"batch"}, Name{"Job"}, Name{"run"}};
  deploy(4);
  for (auto& pod : pods) pod.is_safe_to_evict = true;
  EXPECT_EQ(act(), "evict p0, evict p1");
  pods[0].phase = pods[1].phase = kube::PodPhase::failed;
  EXPECT_EQ(decide(), "ToleranceUsed");
}

TEST_F(Plans, FreezeTheSizeOfAGroupWhoseOwnerStatesNone) {
  for (const bool sees_deletion : {true, false}) {
    objects::UpdateCase custom;
    custom.group.owner = {Name{"example.com"}, Name{"Shard"}, Name{"one"}};
    custom.deploy(3);
    custom.group.wanted_pods.reset();
    EXPECT_EQ(custom.act(), "evict p0");
    custom.pods[0].meta.deleting = true;
    if (sees_deletion) custom.decide();
    custom.pods.pop_front();
    EXPECT_EQ(custom.decide(), "ToleranceUsed") << sees_deletion;
    custom.add("200m/200Mi");
    EXPECT_EQ(custom.decide(), "evict p1");
  }
}

TEST_F(Plans, ReplaceAnUnscheduledPodOnlyIfItWouldAskForLess) {
  group.wanted_pods = 1;
  auto& pod = add("8/100Mi");
  pod.node = {};
  pod.phase = kube::PodPhase::pending;
  pod.started = pod.ready_since = std::nullopt;
  recommend("2/100Mi");
  EXPECT_EQ(decide(), "PodPending");
  now = plan.revisit_at.value();
  EXPECT_EQ(decide(), "evict p0");
  recommend("2/100Mi", "1/100Mi", "10/100Mi");
  EXPECT_EQ(decide(), "evict p0");
  recommend("9/100Mi");
  EXPECT_EQ(decide(), "PodPending");
}

TEST_F(Plans, TryOneOtherPodAfterADisruptionBudgetHasSaidNo) {
  deploy(4);
  EXPECT_EQ(act({Outcome::Type::postponed, holds::DisruptionBudget{}}), "evict p0, evict p1");
  EXPECT_EQ(decide(), "PodDisruptionBudget");
  now = plan.revisit_at.value();
  EXPECT_EQ(act(), "evict p2");
  EXPECT_EQ(decide(), "evict p3");
}

TEST_F(Plans, RepeatAnEvictionInDoubtOnTheSamePod) {
  deploy(3);
  EXPECT_EQ(act({Outcome::Type::unknown, holds::RequestFailed{}, true, 3s}), "evict p0");
  now += 2s;
  EXPECT_EQ(decide(), "RequestFailed");
  now += 1s;
  EXPECT_EQ(decide(), "evict p0");
}

TEST_F(Plans, CountAPodThatTheCacheLagsOnAsUnavailable) {
  deploy(3);
  tracker.note_stale(objects::shared(pods[2]));
  EXPECT_EQ(decide(), "ToleranceUsed");
  pods[2].meta.version = "2";
  EXPECT_EQ(decide(), "evict p0");
}

}  // namespace
}  // namespace plumb::sizing

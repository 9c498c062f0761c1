#include "tests/unit/sizing/disruption/disruption_case.hpp"

namespace plumb::sizing {
namespace {

namespace kinds = kube::kinds;
using kube::UpdateMode;

using OrderedSets = objects::DisruptionCase;

TEST_F(OrderedSets, LoseNoPodWhileAnEarlierOneIsUnavailable) {
  run(kinds::stateful_set, 4);
  replace(pods[0]);
  EXPECT_EQ(decide(), "StatefulSetOrder");
  now += 1min;
  decide();
  EXPECT_THAT(message(), testing::HasSubstr("the pod web-0 is not Ready"));
  pods[0].ready_since = now;
  EXPECT_EQ(decide(), "evict web-1");
  own_by(kinds::stateful_set, R"({"spec": {"podManagementPolicy": "Parallel"}})");
  EXPECT_EQ(decide(), "evict web-1, evict web-2");
}

TEST_F(OrderedSets, LoseNoPodThatALaterOneWouldWaitFor) {
  run(kinds::stateful_set, 4);
  pods[3].containers = {{Name{"app"}, objects::requirements("10m/10Mi")}};
  EXPECT_EQ(act(), "evict web-3");
  pods[3].meta.deleting = true;
  pods[3].down_since = now;
  EXPECT_EQ(decide(), "StatefulSetOrder");
  pods.pop_back();
  EXPECT_EQ(decide(), "StatefulSetOrder");
  now += 10min;
  EXPECT_EQ(decide(), "evict web-0") << "the missing pod may be waiting for room";
  now -= 10min;
  oom_kill(pods[0]);
  EXPECT_EQ(decide(), "evict web-0");
}

TEST_F(OrderedSets, HaveAStarvedFirstPodHelped) {
  run(kinds::stateful_set, 1);
  group.wanted_pods = 3;
  fail_probe(pods[0]);
  now += 10min;
  EXPECT_EQ(decide(), "evict web-0");
}

TEST_F(OrderedSets, HaveALaterVictimResizedButNotEvicted) {
  run(kinds::stateful_set, 2);
  replace(pods[0]);
  oom_kill(pods[1]);
  EXPECT_EQ(decide(), "StatefulSetOrder");
  vpa.spec.stated_mode = UpdateMode::in_place_or_recreate;
  restart_on_resize();
  EXPECT_EQ(decide(), "resize web-1");
}

TEST_F(OrderedSets, MakeNoPodAgainOutsideTheirOrdinals) {
  run(kinds::stateful_set, 4, R"({"spec": {"ordinals": {"start": 1}}})");
  group.wanted_pods = 2;
  EXPECT_EQ(verdict_on(pods[0]), "OwnerNotReplacing");
  EXPECT_EQ(verdict_on(pods[1]), "evict");
  EXPECT_EQ(verdict_on(pods[3]), "OwnerNotReplacing");
}

class Rollouts : public objects::DisruptionCase {
 protected:
  static void set_revision(kube::Pod& pod, std::string_view hash,
                           std::string_view generation = "") {
    pod.labels = {{"controller-revision-hash", hash}};
    if (!generation.empty())
      pod.labels = {{"controller-revision-hash", hash}, {"pod-template-generation", generation}};
  }

  /// Four pods of the revision `old`, of a StatefulSet that has moved on to `new`.
  void run_stateful_set(std::string_view strategy) {
    run(kinds::stateful_set, 4,
        fmt::format(R"({{"spec": {{"podManagementPolicy": "Parallel", "updateStrategy": {}}},
                        "status": {{"currentRevision": "old", "updateRevision": "new"}}}})",
                    strategy));
    for (auto& pod : pods) set_revision(pod, "old");
  }

  static std::string replica_set(int revision) {
    return fmt::format(R"({{"metadata": {{
        "annotations": {{"deployment.kubernetes.io/revision": "{}"}},
        "ownerReferences": [{{"apiVersion": "apps/v1", "kind": "Deployment", "name": "web",
                             "controller": true}}]}}}})",
                       revision);
  }

  /// Another ReplicaSet of the same Deployment, with one new pod.
  void add_sibling(int revision, std::optional<Time> ready_since) {
    auto pod = pods[0];
    replace(pod);
    pod.ready_since = ready_since;
    auto sibling = group;
    sibling.owner.name = Name{"web-2"};
    sibling.wanted_pods = 1;
    sibling.pods = {objects::shared(pod)};
    sibling.workload =
        objects::must(kube::parse_as<kube::WorkloadPtr>(kinds::replica_set, replica_set(revision)));
    other_groups = {sibling};
  }
};

TEST_F(Rollouts, HoldDisruptionsUntilTenMinutesAfterTheirLastProgress) {
  run(kinds::replica_set, 4, replica_set(9));
  add_sibling(10, now + 1min);
  now += 10min;
  EXPECT_EQ(decide(), "RolloutInProgress");
  EXPECT_EQ(plan.revisit_at, now + 1min);
  vpa.spec.stated_mode = UpdateMode::in_place_or_recreate;
  EXPECT_EQ(decide(), "resize web-0, resize web-1");
  restart_on_resize();
  EXPECT_EQ(decide(), "RolloutInProgress");
  now += 1min;
  EXPECT_EQ(decide(), "resize web-0, resize web-1");
}

TEST_F(Rollouts, MakeNoProgressByPodsOfTheOlderRevision) {
  run(kinds::replica_set, 4, replica_set(10));
  add_sibling(9, now);
  EXPECT_EQ(decide(), "evict web-0, evict web-1");
}

TEST_F(Rollouts, DoNotHoldAVictimThatTheyMayBeWaitingFor) {
  run(kinds::replica_set, 2, replica_set(2));
  add_sibling(1, now);
  pods[0].meta.created = now;
  oom_kill(pods[0]);
  rules.tolerance = 1;
  EXPECT_EQ(decide(), "evict web-0");
  EXPECT_EQ(verdict_on(pods[1]), "RolloutInProgress");
}

TEST_F(Rollouts, AreNotMadeByTheJobsOfACronJob) {
  run(kinds::job, 4, replica_set(1));
  add_sibling(2, now);
  EXPECT_EQ(decide(), "NotSafeToEvict");
  for (auto& pod : pods) pod.is_safe_to_evict = true;
  EXPECT_EQ(decide(), "evict web-0, evict web-1");
}

TEST_F(Rollouts, ThatHaveHaltedGetNoHealthyPodOnTheBadRevision) {
  run_stateful_set(R"({"type": "RollingUpdate"})");
  replace(pods[3]);
  set_revision(pods[3], "new");
  EXPECT_EQ(decide(), "RolloutInProgress");
  now += 24h;
  EXPECT_EQ(decide(), "RevisionDiffers");
}

TEST_F(Rollouts, ThatAreHeldBackStaySo) {
  run_stateful_set(R"({"type": "OnDelete"})");
  oom_kill(pods[0]);
  EXPECT_EQ(decide(), "RevisionDiffers");
  vpa.spec.stated_mode = UpdateMode::in_place_or_recreate;
  EXPECT_EQ(decide(), "resize web-0, resize web-1");
}

TEST_F(Rollouts, KeepTheOldRevisionBelowThePartition) {
  run_stateful_set(R"({"rollingUpdate": {"partition": 2}})");
  set_revision(pods[1], "new");
  EXPECT_EQ(verdict_on(pods[0]), "evict");
  EXPECT_EQ(verdict_on(pods[1]), "RevisionDiffers");
  EXPECT_EQ(verdict_on(pods[2]), "RevisionDiffers");
}

TEST_F(Rollouts, MayHaveBegunWhileTheSpecIsUnobserved) {
  run(kinds::stateful_set, 2,
      R"({"metadata": {"generation": 2}, "status": {"observedGeneration": 1}})");
  EXPECT_EQ(decide(), "RolloutInProgress");
}

TEST_F(Rollouts, OfADaemonSetEndWithARollback) {
  const auto daemon_set = [](int updated) {
    return fmt::format(
        R"({{"metadata": {{"annotations": {{"deprecated.daemonset.template.generation": "3"}}}},
            "status": {{"currentNumberScheduled": 4, "updatedNumberScheduled": {}}}}})",
        updated);
  };
  run(kinds::daemon_set, 4, daemon_set(0));
  for (auto& pod : pods) set_revision(pod, "first", "1");
  EXPECT_EQ(decide(), "RevisionDiffers");
  own_by(kinds::daemon_set, daemon_set(4));
  EXPECT_EQ(decide(), "evict web-0, evict web-1");
  own_by(kinds::daemon_set, daemon_set(3));
  set_revision(pods[0], "second", "2");
  set_revision(pods[3], "first", "3");
  EXPECT_EQ(decide(), "evict web-1, evict web-2");
}

TEST_F(Rollouts, OfADaemonSetMayHaveLeftOutAMisscheduledPod) {
  run(kinds::daemon_set, 4,
      R"({"metadata": {"annotations": {"deprecated.daemonset.template.generation": "2"}},
          "status": {"currentNumberScheduled": 3, "updatedNumberScheduled": 3,
                     "numberMisscheduled": 1}})");
  for (auto& pod : pods) set_revision(pod, "second", "2");
  set_revision(pods[0], "first", "1");
  EXPECT_EQ(verdict_on(pods[0]), "RevisionDiffers");
}

TEST_F(Rollouts, OfACustomOwnerLeadToTheRevisionThatAppearedLast) {
  run(kinds::replica_set, 4);
  group.workload = nullptr;
  group.owner = {Name{"apps.kruise.io"}, Name{"CloneSet"}, Name{"web"}};
  for (auto& pod : pods) set_revision(pod, "old");
  EXPECT_EQ(decide(), "evict web-0, evict web-1");
  set_revision(pods[3], "new");
  pods[3].meta.created = now - 11min;
  EXPECT_EQ(decide(), "evict web-3");
}

TEST(Owners, ThatAreBeingDeletedWantNoPods) {
  const auto* const text =
      R"({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}, "spec": {"replicas": 3}})";
  EXPECT_EQ(objects::must(kube::parse_as<kube::WorkloadPtr>(kinds::replica_set, text))->wanted_pods,
            0);
}

}  // namespace
}  // namespace plumb::sizing

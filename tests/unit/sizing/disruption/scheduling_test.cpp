#include "tests/unit/sizing/disruption/disruption_case.hpp"

namespace plumb::sizing {
namespace {

namespace kinds = kube::kinds;
using testing::HasSubstr;

/// The pod `web-N` is on the node `node-N`.
class Scheduling : public objects::DisruptionCase {
 protected:
  void spread(const kube::Kind& kind, std::string_view pod_spec = "{}") {
    run(kind, 2,
        fmt::format(R"({{"spec": {{"template": {{"metadata": {{"labels": {{"app": "web"}}}},
                                                "spec": {}}}}}}})",
                    pod_spec));
    for (std::size_t i = 0; i < pods.size(); ++i) {
      pods[i].node = set_node(i, 4000);
      if (&kind == &kinds::daemon_set) pods[i].pinned_to = pods[i].node;
    }
  }

  Name set_node(std::size_t index, std::int64_t millicores, std::string_view taint = "") {
    const Name name{fmt::format("node-{}", index)};
    kube::Node node{.meta = {.key = {{}, name}},
                    .allocatable = {{millicores}, objects::mebibytes(8192)}};
    if (!taint.empty()) node.taints = {{Name{taint}, {}, Name{"NoSchedule"}}};
    nodes.set(name, objects::shared(node));
    return name;
  }

  static constexpr std::string_view cordon = "node.kubernetes.io/unschedulable";
};

TEST_F(Scheduling, ADaemonSetsPodStaysOnANodeWithATaintThatItDoesNotTolerate) {
  spread(kinds::daemon_set);
  has_node_autoscaler = true;
  set_node(0, 4000, "maintenance");
  EXPECT_EQ(verdict_on(pods[0]), "NodeUnschedulable");
  EXPECT_THAT(message(), HasSubstr("node-0"));
  EXPECT_EQ(verdict_on(pods[1]), "evict");
  for (auto& pod : pods) pod.placement = Name{R"({"tolerations": [{"operator": "Exists"}]})"};
  EXPECT_EQ(verdict_on(pods[0]), "evict");
}

TEST_F(Scheduling, WithoutNodesADaemonSetsStatusTellsOfSuchPods) {
  run(kinds::daemon_set, 2, R"({"status": {"numberMisscheduled": 1}})");
  EXPECT_EQ(decide(), "NodeUnschedulable");
}

TEST_F(Scheduling, SomeNodeMustNotBeCordoned) {
  spread(kinds::replica_set);
  set_node(0, 4000, cordon);
  EXPECT_EQ(decide(), "evict web-0");
  set_node(1, 4000, cordon);
  EXPECT_EQ(decide(), "NodeUnschedulable");
  EXPECT_THAT(message(), HasSubstr("uncordon"));
  EXPECT_EQ(plan.revisit_at, now + 15s);
}

TEST_F(Scheduling, AnUpdaterThatCannotKnowOfNewNodesGoesByCordonsAlone) {
  rules.nodes_on_demand = NodesOnDemand::unknown;
  spread(kinds::replica_set);
  set_node(0, 100);
  set_node(1, 100);
  EXPECT_EQ(verdict_on(pods[0]), "evict");
  set_node(0, 100, cordon);
  EXPECT_EQ(verdict_on(pods[0]), "NodeUnschedulable");
}

TEST_F(Scheduling, APodThatMayNeedItsNodeStaysWhileThatIsCordoned) {
  has_node_autoscaler = true;
  for (
      const auto* const spec :
      {R"({"volumes": [{"persistentVolumeClaim": {"claimName": "data"}}]})",
       R"({"topologySpreadConstraints": [{"whenUnsatisfiable": "DoNotSchedule"}]})",
       R"({"affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{}]}}})"}) {
    pods.clear();
    spread(kinds::replica_set, spec);
    EXPECT_EQ(verdict_on(pods[0]), "evict") << spec;
    set_node(0, 4000, cordon);
    EXPECT_EQ(verdict_on(pods[0]), "NodeUnschedulable") << spec;
  }
}

TEST_F(Scheduling, PodsThatExcludeEachOtherNeedANodeEach) {
  for (const auto* const spec :
       {R"({"containers": [{"ports": [{"hostPort": 80}]}]})",
        R"({"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
              {"topologyKey": "kubernetes.io/hostname",
               "labelSelector": {"matchLabels": {"app": "web"}}}]}}})"}) {
    pods.clear();
    spread(kinds::replica_set, spec);
    set_node(0, 150);
    set_node(2, 150);
    EXPECT_EQ(verdict_on(pods[0]), "NoNodeHasRoom") << spec;
    set_node(2, 200);
    EXPECT_EQ(verdict_on(pods[0]), "evict") << spec;
  }
}

TEST_F(Scheduling, AVictimWhoseResizeIsDeferredMovesAtOnceIfAnotherNodeHasRoom) {
  spread(kinds::replica_set);
  vpa.spec.stated_mode = kube::UpdateMode::in_place_or_recreate;
  recommend("100m/200Mi");
  set_node(1, 150);
  begin_resize(pods[0], kube::ResizeState::deferred);
  begin_resize(pods[1], kube::ResizeState::deferred);
  oom_kill(pods[0]);
  EXPECT_EQ(verdict_on(pods[0]), "ResizePending");
  EXPECT_THAT(message(), testing::Not(HasSubstr("maxAllowed")));
  EXPECT_EQ(plan.revisit_at, now + 15s);
  set_node(2, 150);
  EXPECT_EQ(decide(), "evict web-0");
  vpa.spec.stated_mode = kube::UpdateMode::in_place;
  EXPECT_EQ(decide(), "ResizePending");
}

TEST_F(Scheduling, TheOnlyReplicaWithAVolumeMovesOnlyWhileItIsDown) {
  spread(kinds::replica_set, R"({"volumes": [{"persistentVolumeClaim": {"claimName": "data"}}]})");
  vpa.spec.stated_mode = kube::UpdateMode::in_place_or_recreate;
  recommend("100m/200Mi");
  pods.pop_back();
  group.wanted_pods = 1;
  begin_resize(pods[0], kube::ResizeState::deferred);
  oom_kill(pods[0]);
  EXPECT_EQ(decide(), "evict web-0");
  pods[0].ready_since = now;
  EXPECT_EQ(decide(), "ResizePending");
}

TEST_F(Scheduling, APodKeepsItsNodeFromAPendingPodOfAnotherRevision) {
  spread(kinds::replica_set);
  auto pending = pods[0];
  replace(pending);
  pending.node = {};
  pending.unschedulable_since = now;
  other_groups = {{.owner = {.name = Name{"web-2"}}, .pods = {objects::shared(pending)}}};
  rules.tolerance = 1;
  EXPECT_EQ(verdict_on(pods[0]), "evict") << "it is not for want of room that the other waits";
  set_node(0, 200);
  EXPECT_EQ(verdict_on(pods[0]), "PodUnschedulable");
}

}  // namespace
}  // namespace plumb::sizing

#include <gmock/gmock.h>

#include "sizing/inventory/inventory.hpp"
#include "sizing/pod/previous_size.hpp"
#include "sizing/status/status.hpp"
#include "sizing/update/previous_size_fallback.hpp"
#include "tests/unit/sizing/update_case.hpp"

namespace plumb::sizing {
namespace {

using objects::shared;

kube::Node node_with(std::string_view name, std::int64_t millicores) {
  return {.meta = {.key = {{}, Name{name}}},
          .allocatable = {{millicores}, objects::mebibytes(8192)}};
}

/// Every pod requests 100m on the node `node`, and is due for 200m.
class Room : public testing::Test, public objects::UpdateCase {
 protected:
  void set(kube::Node node) {
    node.labels = {{"kubernetes.io/hostname", node.meta.key.name.view()}};
    nodes.set(node.meta.key.name, shared(node));
  }

  void deploy_on(int replicas, std::int64_t millicores) {
    rules.min_replicas = 1;
    deploy(replicas);
    for (auto& pod : pods) pod.placement = Name{"{}"};
    set(node_with("node", millicores));
  }
};

TEST_F(Room, CountsThePodsOwnRequestAsFree) {
  deploy_on(1, 199);
  EXPECT_EQ(decide(), "NoNodeHasRoom");
  EXPECT_EQ(plan.revisit_at, now + 15s);
  set(node_with("node", 200));
  EXPECT_EQ(decide(), "evict p0");
}

TEST_F(Room, IsGivenAwayOnce) {
  deploy_on(6, 800);
  EXPECT_EQ(act(), "evict p0, evict p1");
  EXPECT_EQ(decide(), "NoNodeHasRoom") << "the evicted pods have yet to go";
  pods.erase(pods.begin(), pods.begin() + 2);
  EXPECT_EQ(decide(), "NoNodeHasRoom") << "their replacements have yet to come";
  set(node_with("other", 200));
  EXPECT_EQ(decide(), "evict p2");
}

TEST_F(Room, CountsOnlyOnNodesThatWouldTakeThePod) {
  deploy_on(1, 100);
  auto cordoned = node_with("other", 4000);
  cordoned.taints = {{Name{"node.kubernetes.io/unschedulable"}, {}, Name{"NoSchedule"}}};
  set(cordoned);
  EXPECT_EQ(decide(), "NoNodeHasRoom");
  set(node_with("other", 4000));
  EXPECT_EQ(decide(), "evict p0");
  pods[0].placement = Name{R"({"labels":{"kubernetes.io/hostname":"node"}})"};
  EXPECT_EQ(decide(), "NoNodeHasRoom");
}

TEST_F(Room, IsNotNeededToShrinkOrWithoutNodes) {
  deploy_on(2, 150);
  recommend("50m/100Mi");
  EXPECT_EQ(decide(), "evict p0");
  recommend("200m/100Mi");
  nodes.set(Name{"node"}, nullptr);
  EXPECT_EQ(decide(), "evict p0");
}

TEST_F(Room, IsNeededForABoost) {
  deploy_on(1, 300);
  vpa.spec.boost = {kube::CpuBoost{.factor = 2}};
  EXPECT_EQ(decide(), "NoNodeHasRoom");
}

TEST_F(Room, IsNotNeededWhereNodesAreAddedUnlessThePodHasOnlyOne) {
  deploy_on(1, 100);
  has_node_autoscaler = true;
  EXPECT_EQ(decide(), "evict p0");
  rules.nodes_on_demand = NodesOnDemand::no;
  EXPECT_EQ(decide(), "NoNodeHasRoom");
  has_node_autoscaler = false;
  rules.nodes_on_demand = NodesOnDemand::yes;
  EXPECT_EQ(decide(), "evict p0");
  pods[0].pinned_to = Name{"node"};
  set(node_with("node", 250));
  add().controller.reset();
  pods[1].containers = {{Name{"other"}, objects::requirements("100m/")}};
  EXPECT_EQ(decide(), "NoNodeHasRoom");
}

TEST_F(Room, ThatWasLackingIsRememberedUntilThePodsHaveTheNewSize) {
  deploy_on(1, 100);
  const auto failed = as_condition({{{Name{"app"}, objects::amounts("100m/100Mi")}}, 1}, false);
  vpa.status = with_part(vpa.status, {Author::updater, {failed}}, now);
  now += 12h;
  const auto stated = [this] {
    return next_previous_size_condition(view(), {}, replacements, rules, now);
  };
  EXPECT_EQ(stated(), failed);
  now += 48h;
  EXPECT_FALSE(stated());
  now -= 48h;
  pods.clear();
  add("200m/200Mi");
  EXPECT_FALSE(stated());
}

TEST(NodeAutoscalers, ShowInNodeLabelsOrAConfigMap) {
  Inventory inventory{{}, {}};
  auto node = node_with("node", 100);
  node.labels = {{"karpenter.sh/nodepool", "default"}};
  const kube::ConfigMap status{{.key = {Name{"kube-system"}, Name{"cluster-autoscaler-status"}}}};
  for (const auto& [kind, object] : {std::pair{&kube::kinds::node, kube::Object{shared(node)}},
                                     {&kube::kinds::config_map, shared(status)}}) {
    inventory.apply(*kind, {object});
    inventory.apply(*kind, {object});
    EXPECT_TRUE(inventory.has_node_autoscaler());
    for (const auto& gone : inventory.missing_from(*kind, {})) inventory.apply(*kind, gone);
    EXPECT_FALSE(inventory.has_node_autoscaler());
  }
}

TEST(NodeLoads, CountPodsOfIgnoredNamespacesUntilTheyEnd) {
  Inventory inventory{{.ignored_namespaces = {Name{"other"}}}, {}};
  inventory.apply(kube::kinds::node, {shared(node_with("node", 1000))});
  kube::Pod pod{.meta = {.key = {Name{"other"}, Name{"a"}}},
                .containers = {{Name{"app"}, objects::requirements("300m/")}},
                .node = Name{"node"},
                .placement = Name{"{}"}};
  const auto free_cpu = [&] {
    inventory.apply(kube::kinds::pod, {shared(pod)});
    const std::array pods{shared(pod)};
    return inventory.free_room({pod, {}, pods}).value().at(Name{"node"}).cpu;
  };
  EXPECT_EQ(free_cpu(), Amount{700});
  EXPECT_EQ(free_cpu(), Amount{700});
  pod.phase = kube::PodPhase::succeeded;
  EXPECT_EQ(free_cpu(), Amount{1000});
}

}  // namespace
}  // namespace plumb::sizing

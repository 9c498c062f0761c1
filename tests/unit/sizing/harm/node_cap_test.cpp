#include <gmock/gmock.h>

#include "sizing/inventory/inventory.hpp"
#include "sizing/recommender/safeguards.hpp"
#include "tests/unit/sizing/history_case.hpp"

namespace plumb::sizing {
namespace {

/// The node cap of one ReplicaSet, from the objects of a cluster.
class CappedPods : public testing::Test {
 protected:
  void SetUp() override {
    kube::Vpa vpa{.meta = {.key = key}};
    vpa.spec.target = owner;
    inventory.apply(kube::kinds::vpa, {objects::shared(vpa)});
  }

  void add_node(std::string_view name, std::string_view size, bool is_tainted = false) {
    const auto list = objects::amounts(size);
    kube::Node node{.meta = {.key = {.name = Name{name}}},
                    .allocatable = {kube::amount_in(list, Resource::cpu),
                                    kube::amount_in(list, Resource::memory)}};
    if (is_tainted) node.taints = {{Name{"reserved"}, {}, Name{"NoSchedule"}}};
    inventory.apply(kube::kinds::node, {objects::shared(node)});
  }

  /// Its containers are `c0`, `c1` and so on.
  kube::PodPtr run(std::string_view node, const std::vector<std::string_view>& sizes,
                   bool is_daemon = false) {
    kube::Pod pod{
        .meta = {.key = {is_daemon ? Name{"other"} : key.ns, Name{std::to_string(++pods)}}},
        .controller = is_daemon ? kube::ObjectRef::from("apps/v1", "DaemonSet", "agent") : owner,
        .node = Name{node},
        .placement = Name{"{}"}};
    for (const auto size : sizes) {
      const Name name{fmt::format("c{}", pod.containers.size())};
      pod.containers.edit().push_back({name, objects::requirements(size)});
    }
    auto made = objects::shared(pod);
    inventory.apply(kube::kinds::pod, {made});
    return made;
  }

  std::string capped(const std::vector<std::string_view>& targets) {
    kube::Recommendation recommendation;
    for (const auto target : targets) {
      const auto list = objects::amounts(target);
      recommendation.push_back({Name{fmt::format("c{}", recommendation.size())}, list, list, list});
    }
    now += 1min;
    inventory.refresh_views();
    const auto view = inventory.view(key);
    guards.observe(*view, rules, now);
    guards.apply(recommendation, *view, rules);
    std::vector<std::string> each;
    for (const auto& entry : recommendation) each.push_back(objects::spelled(entry.target));
    return fmt::to_string(fmt::join(each, "; "));
  }

  kube::ObjectKey key{Name{"shop"}, Name{"web"}};
  kube::ObjectRef owner = kube::ObjectRef::from("apps/v1", "ReplicaSet", "web");
  Inventory inventory{{}, {}};
  RecommenderRules rules{.caps_to_nodes = true};
  Safeguards guards;
  Time now = objects::new_year;
  int pods = 0;
};

TEST_F(CappedPods, GoByTheRoomiestOfNodesThatAreAlike) {
  for (int node = 0; node < 10; ++node) add_node(fmt::format("n{}", node), "16/64Gi");
  run("n0", {"1/63Gi"}, true);
  run("n1", {"100m/100Mi"});
  EXPECT_EQ(capped({"1/7Gi"}), "1/7Gi");
  EXPECT_EQ(capped({"1/70Gi"}), "1/64Gi");
}

TEST_F(CappedPods, FindTheNodeThatSuitsThemAmongThoseOfOneSize) {
  add_node("short-of-cpu", "16/64Gi");
  add_node("short-of-memory", "16/64Gi");
  run("short-of-cpu", {"15/1Gi"}, true);
  run("short-of-memory", {"1/32Gi"}, true);
  run("short-of-memory", {"100m/100Mi"});
  EXPECT_EQ(capped({"8/7Gi"}), "8/7Gi");
  EXPECT_EQ(capped({"8/40Gi"}), "1/40Gi");
}

TEST_F(CappedPods, GoByANodeThatTakesNoNewPodsForAsLongAsTheyRunOnIt) {
  add_node("small", "4/4Gi");
  add_node("large", "4/16Gi", true);
  const auto older_vpa = run("large", {"100m/100Mi"});
  run("small", {"100m/100Mi"});
  EXPECT_EQ(capped({"1/7Gi"}), "1/7Gi");
  EXPECT_EQ(capped({"1/20Gi"}), "1/16Gi");
  inventory.apply(kube::kinds::pod, {older_vpa, true});
  EXPECT_EQ(capped({"1/7Gi"}), "1/4Gi");
}

TEST_F(CappedPods, KeepWhatTheyRunWithWhateverTheNodesSeemToHave) {
  add_node("only", "16/64Gi");
  run("only", {"15/63Gi"}, true);
  run("only", {"2/6Gi 2/6Gi"});
  run("", {"9/9Gi"});
  EXPECT_EQ(capped({"3/7Gi"}), "2/6Gi");
  EXPECT_EQ(capped({"1500m/5Gi"}), "1500m/5Gi");
}

TEST_F(CappedPods, KeepALimitThatHasNoRequest) {
  add_node("only", "16/64Gi");
  run("only", {"1/63Gi"}, true);
  run("only", {"1/0 /8Gi"});
  EXPECT_EQ(capped({"1/7Gi"}), "1/7Gi");
}

TEST_F(CappedPods, DoNotTakeFromOneContainerWhatAnotherWants) {
  add_node("only", "4/8Gi");
  run("only", {"1/3Gi", "1/3Gi"});
  EXPECT_EQ(capped({"1/3Gi", "1/20Gi"}), "1/3Gi; 1/5Gi");
}

TEST_F(CappedPods, ExpectOnAStatedNodeOnlyTheDaemonSetsThatEveryNodeHas) {
  rules.largest_node = objects::amounts("64/128Gi");
  add_node("fast", "32/64Gi");
  add_node("plain", "16/64Gi");
  run("fast", {"1/63Gi"}, true);
  run("plain", {"1/1Gi"}, true);
  run("plain", {"100m/100Mi"});
  EXPECT_EQ(capped({"1/200Gi"}), "1/127Gi");
}

}  // namespace
}  // namespace plumb::sizing

#include <gmock/gmock.h>

#include "sizing/inventory/inventory.hpp"
#include "tests/unit/api/objects.hpp"

namespace plumb::sizing {
namespace {

class ClusterCounters : public testing::Test {
 protected:
  void put(const kube::Kind& kind, std::string_view ns, std::string_view name,
           std::string_view members, std::string_view metadata = "", bool deleted = false) {
    const auto text = fmt::format(
        R"({{"metadata":{{"namespace":"{}","name":"{}","resourceVersion":"{}"{}}},{}}})", ns, name,
        ++version, metadata, members);
    inventory.apply(kind, {objects::must(kube::parse_object(kind, text)), deleted});
  }

  void put_vpa(std::string_view name, std::string_view term) {
    put(kube::kinds::vpa, "shop", name, R"("spec":{})",
        term.empty()
            ? ""
            : fmt::format(
                  R"(,"annotations":{{"plumb.vpa/proportional":"a: {{cpu: {{base: 1, {}: 1}}}}"}})",
                  term));
  }

  void put_node(std::string_view name, std::string_view cpu, bool deleted = false) {
    put(kube::kinds::node, "", name, fmt::format(R"("status":{{"capacity":{{"cpu":"{}"}}}})", cpu),
        "", deleted);
  }

  void put_pod(std::string_view ns, std::string_view name, std::string_view phase = "Running") {
    put(kube::kinds::pod, ns, name,
        fmt::format(R"("spec":{{"containers":[{{"name":"a"}}],"initContainers":[{{"name":"b"}}],
                       "ephemeralContainers":[{{}}]}},"status":{{"phase":"{}"}})",
                    phase));
  }

  void finish_lists() {
    for (const auto* kind : {&kube::kinds::node, &kube::kinds::pod})
      inventory.set_complete(*kind, true);
  }

  ClusterSize size() {
    put_vpa("ruled", "perNode");
    return *inventory.view({Name{"shop"}, Name{"ruled"}})->cluster_size;
  }

  std::vector<std::string> woken() {
    std::vector<std::string> names;
    for (const auto& [key, ooms] : inventory.take_changed()) names.push_back(key.name.str());
    return names;
  }

  Inventory inventory{{.ignored_namespaces = {Name{"ignored"}}}, {}};
  int version = 0;
};

TEST_F(ClusterCounters, FollowNodesCapacityAndUnfinishedPodsInEveryNamespace) {
  finish_lists();
  put_node("a", "3500m");
  put_node("b", "2");
  put_node("b", "4");
  put_node("c", "64");
  put_node("c", "64", true);
  put_node("never-seen", "64", true);
  for (const auto* ns : {"shop", "ignored"}) {
    put_pod(ns, "running", "Pending");
    put_pod(ns, "running");
    put_pod(ns, "done");
    put_pod(ns, "done", "Succeeded");
  }
  EXPECT_EQ(size(), (ClusterSize{{2, 8, 2, 6}}));
  for (const auto& gone : inventory.missing_from(kube::kinds::pod, {}))
    inventory.apply(kube::kinds::pod, gone);
  EXPECT_EQ(size(), (ClusterSize{{2, 8, 0, 0}}));
}

TEST_F(ClusterCounters, AreUnknownUnlessTheCacheIsWhole) {
  put_node("a", "4");
  put_pod("shop", "web");
  EXPECT_EQ(size(), ClusterSize{});
  finish_lists();
  inventory.set_complete(kube::kinds::node, false);
  EXPECT_EQ(size(), (ClusterSize{{{{}, {}, 1, 3}}}));

  inventory = {{.only_namespace = Name{"shop"}}, {}};
  finish_lists();
  put_pod("shop", "web");
  EXPECT_EQ(size(), ClusterSize{});
  put_node("a", "4");
  EXPECT_EQ(size(), (ClusterSize{{1, 4}}));
}

TEST_F(ClusterCounters, WakeOnlyTheVpasWhoseRuleUsesTheCount) {
  finish_lists();
  put_vpa("by-nodes", "perNode");
  put_vpa("by-pods", "perPod");
  put_vpa("plain", "");
  woken();
  put_node("a", "4");
  EXPECT_THAT(woken(), testing::ElementsAre("by-nodes"));
  put_pod("shop", "web");
  EXPECT_THAT(woken(), testing::ElementsAre("by-pods"));
  put_pod("shop", "web");
  put_node("a", "8");
  EXPECT_THAT(woken(), testing::IsEmpty());
  EXPECT_EQ(inventory.view({Name{"shop"}, Name{"plain"}})->cluster_size, nullptr);
}

}  // namespace
}  // namespace plumb::sizing

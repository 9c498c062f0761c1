#include "tests/actors/scenarios/cluster.hpp"

namespace plumb::model {
namespace {

/// The next leader finds other words in every message, as after an upgrade.
class RewordedMessages : public Cluster {
 protected:
  Document conditions() const {
    return store.find(address_of(kinds::vpa, "web"))->document["status"]["conditions"];
  }

  std::map<std::string, Document> stored_state() const {
    std::map<std::string, Document> state;
    for (const auto& one : conditions()) {
      if (one.value("reason", "") == "InternalState") state[one["type"]] = one;
    }
    return state;
  }

  void expect_state_to_survive(Process& leader, const std::string& type) {
    const auto before = stored_state();
    const auto message = condition_message(store, "web", type);
    ASSERT_TRUE(before.contains("plumb.vpa/" + type));
    leader.terminate();
    run_for(10s);
    auto reworded = conditions();
    for (auto& one : reworded) {
      if (!before.contains(one["type"])) one["message"] = "other words";
    }
    store.merge(address_of(kinds::vpa, "web"),
                Document{{"status", {{"conditions", reworded}}}}.dump());
    start();
    run_for(10s);
    EXPECT_EQ(condition_message(store, "web", type), message);
    EXPECT_EQ(stored_state(), before);
  }
};

TEST_F(RewordedMessages, KeepAnEvictionBackOff) {
  running({.mode = "Recreate", .resets_requests = true});
  auto& first = start();
  run_for(12min);
  expect_state_to_survive(first, "EvictionBackoff");
}

TEST_F(RewordedMessages, KeepAPreviousSize) {
  running({.mode = "Recreate", .most_cpu_scheduled = Amount{100}});
  auto& first = start();
  run_for(6min);
  expect_state_to_survive(first, "PreviousSizeInUse");
}

TEST_F(RewordedMessages, KeepARulesAmountAndItsShrinkTime) {
  running();
  for (const auto* node : {"first", "extra"})
    store.put(address_of(kinds::node, node, ""), Document::object());
  store.merge(address_of(kinds::vpa, "web"), R"({"metadata": {"annotations": {
      "plumb.vpa/proportional": "app: {memory: {base: 1Gi, perNode: 1Gi}}"}}})");
  auto& first = start();
  run_for(1min);
  store.erase(address_of(kinds::node, "extra", ""));
  run_for(3min);
  ASSERT_THAT(condition_message(store, "web", "SizedByCluster"), testing::HasSubstr("until"));
  expect_state_to_survive(first, "SizedByCluster");
}

}  // namespace
}  // namespace plumb::model

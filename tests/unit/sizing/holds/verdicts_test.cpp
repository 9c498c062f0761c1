#include <random>
#include <set>

#include <gmock/gmock.h>

#include "kube/api/boost_annotation.hpp"
#include "tests/unit/sizing/update_case.hpp"

namespace plumb::sizing {
namespace {

/// A workload in a random mode, whose pods are in random states.
class RandomWorkload : public objects::UpdateCase {
 public:
  explicit RandomWorkload(unsigned seed) : random_(seed) {
    using enum kube::UpdateMode;
    vpa.spec.stated_mode = pick({off, initial, recreate, in_place_or_recreate, in_place});
    if (one_in(4)) vpa.spec.boost = {kube::CpuBoost{.factor = 2, .duration = 60s}};
    if (one_in(4))
      vpa.spec.policies = {{.container = Name{"*"}, .max_allowed = objects::amounts("/100Mi")}};
    if (!one_in(8)) recommend("200m/200Mi", "150m/50Mi", "1/1Gi");
    if (one_in(6)) group.controlled_by = pick({Name{}, Name{"other"}});
    if (one_in(8)) external.evictions_held = holds::EvictionsPaused{};
    group.wanted_pods = pick({1, 2, 6});
    for (auto i = 0; i < group.wanted_pods; ++i) add_random_pod();
  }

  bool one_in(unsigned count) { return random_() % count == 0; }

  template <class Value>
  Value pick(std::initializer_list<Value> values) {
    return *(values.begin() + random_() % values.size());
  }

 private:
  void add_random_pod() {
    using enum kube::ResizeState;
    auto& pod = add(pick({"100m/100Mi", "160m/200Mi", "195m/200Mi", "200m/200Mi", "2/200Mi"}));
    auto& container = pod.containers.edit()[0];
    pod.meta.deleting = one_in(8);
    pod.resize = one_in(4) ? pick({deferred, infeasible, error}) : none;
    pod.limit_is_unconfirmed.memory = one_in(8);
    container.is_injected = one_in(12);
    if (one_in(12)) pod.phase = kube::PodPhase::succeeded;
    if (one_in(4)) {
      const auto [key, value] = kube::boost_annotation(container.name, container.spec);
      pod.annotations = {{key, value}};
    }
    if (one_in(4)) {
      container.oom_kill = {now - 1s, now};
      container.oom_kill->size = kube::memory_size(container.current());
    }
    if (one_in(4)) pod.ready_since.reset();
    if (!pod.ready_since && one_in(2)) {
      pod.node = {};
      pod.unschedulable_since = now;
    }
  }

  std::mt19937 random_;
};

std::vector<Name> pods_with_a_verdict(const Plan& plan) {
  std::vector<Name> pods;
  pods.reserve(plan.actions.size() + plan.held.size() + plan.left.size());
  for (const auto& action : plan.actions) pods.push_back(action.pod->meta.uid);
  for (const auto& held : plan.held) pods.push_back(held.pod->meta.uid);
  for (const auto& left : plan.left) pods.push_back(left.pod->meta.uid);
  return pods;
}

TEST(Verdicts, EveryPodGetsExactlyOne) {
  std::set<Leave::Reason> reasons;
  std::set<UpdateMethod> actions;
  std::size_t further_holds = 0;
  for (unsigned seed = 0; seed < 1000; ++seed) {
    RandomWorkload it{seed};
    std::vector<Name> all;
    all.reserve(it.pods.size());
    for (const auto& pod : it.pods) all.push_back(pod.meta.uid);
    for (int round = 0; round < 3; ++round) {
      it.act({it.pick({Outcome::Type::accepted, Outcome::Type::unknown}), holds::RequestFailed{}});
      ASSERT_THAT(pods_with_a_verdict(it.plan), testing::UnorderedElementsAreArray(all))
          << "seed " << seed << ", round " << round;
      for (const auto& left : it.plan.left) reasons.insert(left.why.reason);
      for (const auto& action : it.plan.actions) actions.insert(action.method);
      further_holds += it.plan.further_holds.size();
      it.now += it.pick<Duration>({1s, 15min, 13h});
    }
  }
  EXPECT_EQ(reasons.size(), static_cast<std::size_t>(Leave::Reason::too_young) + 1);
  EXPECT_EQ(actions.size(), 2);
  EXPECT_GT(further_holds, 0);
}

TEST(Verdicts, APodAtItsMemoryCapIsStillEvictedForCpuAndTheCapIsReported) {
  objects::UpdateCase it;
  it.deploy(2);
  it.vpa.spec.policies = {{.container = Name{"*"}, .max_allowed = objects::amounts("/100Mi")}};
  auto& container = it.pods[0].containers.edit()[0];
  container.oom_kill = {it.now - 1s, it.now};
  container.oom_kill->size = kube::memory_size(container.current());
  EXPECT_EQ(it.decide(), "evict p0");
  EXPECT_THAT(pods_with_a_verdict(it.plan), testing::ElementsAre(Name{"p0"}, Name{"p1"}));
  EXPECT_EQ(reason_of(it.plan.most_important_hold()->hold), "MemoryCapReached");
}

}  // namespace
}  // namespace plumb::sizing

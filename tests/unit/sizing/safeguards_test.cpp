#include "sizing/recommender/safeguards.hpp"

#include <random>

#include <gmock/gmock.h>

#include "sizing/recommender/node_cap.hpp"
#include "tests/unit/sizing/history_case.hpp"
#include "tests/unit/sizing/pod_case.hpp"

namespace plumb::sizing {
namespace {

using objects::amounts;
using objects::shared;
using objects::spelled;

PerResource<Amount> room_of(std::string_view size) {
  return {kube::amount_in(amounts(size), Resource::cpu),
          kube::amount_in(amounts(size), Resource::memory)};
}

VpaView view_of(const objects::PodCase& one) {
  return {.vpa = shared(kube::Vpa{.spec = one.spec}), .groups = {{.pods = {shared(one.pod)}}}};
}

class NodePools : public testing::Test {
 protected:
  void add_node(std::string_view name, std::string_view size) {
    pool.set(Name{name}, shared(kube::Node{.meta = {.key = {.name = Name{name}}},
                                           .allocatable = room_of(size)}));
  }

  kube::PodPtr run(std::string_view owner_kind, std::string_view node, std::string_view size) {
    auto pod = shared(kube::Pod{.controller = kube::ObjectRef::from("apps/v1", owner_kind, "agent"),
                                .containers = {{Name{"app"}, objects::requirements(size)}},
                                .node = Name{node}});
    pool.link(pod);
    return pod;
  }

  std::vector<PerResource<Amount>> free() {
    pool.refresh(10);
    const auto rooms = pool.rooms_for({.placement = Name{"{}"}});
    std::vector<PerResource<Amount>> each;
    for (const auto& room : *rooms) each.push_back(room.free);
    return each;
  }

  NodePool pool;
};

TEST_F(NodePools, OfferEachSizeThatNoOtherOutdoes) {
  add_node("small", "2/4Gi");
  add_node("fast", "16/8Gi");
  add_node("wide", "4/32Gi");
  add_node("starting", "/");
  EXPECT_THAT(free(), testing::ElementsAre(room_of("16/8Gi"), room_of("4/32Gi")));
  pool.set(Name{"fast"}, nullptr);
  EXPECT_THAT(free(), testing::ElementsAre(room_of("4/32Gi")));
  EXPECT_FALSE(pool.refresh(10));
}

TEST_F(NodePools, TakeOffWhatDaemonSetsRequest) {
  add_node("old", "4/8Gi");
  run("ReplicaSet", "old", "2/2Gi");
  const auto agent = run("DaemonSet", "old", "1/1Gi");
  EXPECT_THAT(free(), testing::ElementsAre(room_of("3/7Gi")));
  EXPECT_EQ(pool.rooms_beside(std::array{agent})->at(0).free, room_of("4/8Gi"));
  pool.unlink(agent);
  EXPECT_THAT(free(), testing::ElementsAre(room_of("4/8Gi")));
}

/// A pod and what the estimator wants for it, with the safeguards of `plumb run`.
class Safeguarding : public testing::Test, public objects::PodCase {
 protected:
  /// The targets while the cluster has these nodes.
  std::string targets(const std::vector<std::string_view>& nodes = {}) {
    auto view = view_of(*this);
    NodeRooms rooms;
    for (const auto node : nodes) rooms.push_back({room_of(node), room_of(node)});
    view.rooms = shared(rooms);
    if (hpa) view.hpas = {{hpa}};
    view.settings = shared(VpaSettings{.hpa_mode = hpa_mode});
    view.checkpoints = checkpoints;
    guards.observe(view, rules, now);
    auto result = recommendation;
    steps.clear();
    conditions = guards.apply(result, view, rules, &steps);
    std::vector<std::string> each;
    for (const auto& entry : result) each.push_back(spelled(entry.target));
    return fmt::to_string(fmt::join(each, "; "));
  }

  void bump_to(std::int64_t gibibytes) {
    guards.note_bump({{.container = Name{"c0"}}, {gibibytes << 30}}, rules, now);
  }

  void fail_over() {
    const kube::SavedHistory saved{.open_windows = kube::OpenWindows{},
                                   .safeguards = guards.save(Name{"c0"})};
    checkpoints = {objects::checkpoint_from(objects::checkpoint_text(Name{"c0"}, saved))};
    guards = {};
  }

  RecommenderRules rules{.oom_floor_lasts = 48h, .caps_to_nodes = true};
  Safeguards guards;
  kube::HpaPtr hpa;
  HpaMode hpa_mode = HpaMode::ignore;
  std::vector<kube::CheckpointPtr> checkpoints;
  std::vector<kube::Condition> conditions;
  Derivation steps;
  Time now = objects::new_year;
};

TEST_F(Safeguarding, CapsThePodsSumAndSaysSo) {
  add("", "1/5Gi");
  add("", "1/5Gi");
  EXPECT_EQ(targets(), "1/5Gi; 1/5Gi");
  EXPECT_THAT(conditions, testing::IsEmpty());
  EXPECT_EQ(targets({"4/8Gi"}), "1/4Gi; 1/4Gi");
  EXPECT_THAT(conditions.at(0).message.str(), testing::HasSubstr("8Gi of memory"));
}

TEST_F(Safeguarding, CountsSidecarsThatAreNotSizedButNoInitContainer) {
  add("", "1/9Gi");
  add("/2Gi").role = kube::ContainerRole::sidecar;
  add("/3Gi").role = kube::ContainerRole::init;
  EXPECT_EQ(targets({"4/8Gi"}), "1/6Gi");
}

TEST_F(Safeguarding, GivesUpCpuRatherThanMemory) {
  add("", "8/16Gi");
  EXPECT_EQ(targets({"16/8Gi", "4/32Gi"}), "4/16Gi");
}

TEST_F(Safeguarding, TakesAStatedNodeOnlyIfItIsLarger) {
  add("", "1/20Gi");
  rules.largest_node = amounts("4/12Gi");
  EXPECT_EQ(targets({"4/8Gi"}), "1/12Gi");
  EXPECT_EQ(targets({"4/16Gi"}), "1/16Gi");
  rules.caps_to_nodes = false;
  EXPECT_EQ(targets({"4/16Gi"}), "1/20Gi");
}

TEST_F(Safeguarding, CapsToTheLargestNodeOfTheLastDayAcrossFailovers) {
  add("", "1/20Gi");
  EXPECT_EQ(targets({"4/16Gi"}), "1/16Gi");
  now += 12h;
  EXPECT_EQ(targets({"4/12Gi"}), "1/16Gi");
  now += 11h;
  fail_over();
  EXPECT_EQ(targets({"4/8Gi"}), "1/16Gi");
  now += 2h;
  EXPECT_EQ(targets({"4/8Gi"}), "1/12Gi");
  now += 12h;
  EXPECT_EQ(targets({"4/8Gi"}), "1/8Gi");
}

TEST_F(Safeguarding, ForgetsNodesThatThePodsNoLongerChoose) {
  add("", "1/20Gi");
  EXPECT_EQ(targets({"4/16Gi"}), "1/16Gi");
  fail_over();
  pod.placement = Name{"elsewhere"};
  EXPECT_EQ(targets({"4/8Gi"}), "1/8Gi");
}

TEST_F(Safeguarding, KeepsAFloorAcrossFailoversUntilItExpires) {
  add("", "1/1Gi");
  bump_to(3);
  bump_to(2);
  EXPECT_EQ(targets(), "1/3Gi");
  now += 47h;
  fail_over();
  EXPECT_EQ(targets(), "1/3Gi");
  now += 1h;
  EXPECT_EQ(targets(), "1/1Gi");
}

TEST_F(Safeguarding, KeepsAFloorForAsLongAfterASmallerKill) {
  add("", "1/1Gi");
  bump_to(3);
  now += 47h;
  bump_to(2);
  now += 47h;
  EXPECT_EQ(targets(), "1/3Gi");
}

TEST_F(Safeguarding, PutsEveryCapAboveTheFloor) {
  add("", "1/1Gi");
  bump_to(9);
  EXPECT_EQ(targets({"4/8Gi"}), "1/8Gi");
  policy().max_allowed = amounts("/2Gi");
  EXPECT_EQ(targets({"4/8Gi"}), "1/2Gi");
}

TEST_F(Safeguarding, RecordsAStepForEachThatHadAnEffect) {
  add("", "1/1Gi");
  targets({"4/8Gi"});
  EXPECT_THAT(steps, testing::IsEmpty());
  bump_to(9);
  hpa = shared(kube::Hpa{.spec = {.metrics = {{Resource::cpu, Name{}, 50}}}});
  targets({"4/8Gi"});
  std::vector<std::string_view> kinds;
  for (const auto& step : steps) kinds.push_back(step.kind);
  EXPECT_THAT(kinds, testing::ElementsAre("oomFloor", "hpaConflict", "nodeCap"));
  EXPECT_EQ(steps.back().target, objects::mebibytes(8192));
}

TEST_F(Safeguarding, KeepsNoFloorUnlessAskedTo) {
  add("", "1/1Gi");
  bump_to(3);
  fail_over();
  rules.oom_floor_lasts = {};
  bump_to(4);
  EXPECT_EQ(targets(), "1/1Gi");
}

TEST_F(Safeguarding, ReportsAnHpaOrYieldsJustWhatItScalesOn) {
  add("", "1/1Gi");
  add("", "1/1Gi");
  hpa = shared(kube::Hpa{.spec = {.metrics = {{Resource::cpu, Name{"c1"}, 50}}}});
  EXPECT_EQ(targets(), "1/1Gi; 1/1Gi");
  EXPECT_EQ(conditions.at(0).reason, "SameResource");
  hpa_mode = HpaMode::yield;
  EXPECT_EQ(targets(), "1/1Gi; /1Gi");
  EXPECT_EQ(conditions.at(0).reason, "LeftToHpa");
  policy("c1").controlled.cpu = false;
  targets();
  EXPECT_THAT(conditions, testing::IsEmpty());
}

/// Up to four sized containers and a sidecar. Returns the least memory that the pod can do with.
std::int64_t add_random_containers(objects::PodCase& one, std::mt19937_64& random) {
  const auto bytes = [&] { return static_cast<std::int64_t>(random() % 4'000'000'000) + 1; };
  const auto memory = [](std::int64_t value) { return amounts(fmt::format("/{}", value)); };
  auto least = bytes() / 4;
  one.add(fmt::format("/{}", least)).role = kube::ContainerRole::sidecar;
  for (auto count = random() % 4 + 1; count > 0; --count) {
    std::array figures{bytes(), bytes(), bytes(), bytes()};
    std::ranges::sort(figures);
    const auto name = one.add("").name;
    one.recommendation.push_back(
        {name, memory(figures[2]), memory(figures[1]), memory(figures[3])});
    const bool has_minimum = random() % 2 == 0;
    if (has_minimum) one.policy(name.view()).min_allowed = memory(figures[0]);
    least += has_minimum ? figures[0] : 1;
  }
  return least;
}

TEST(NodeCaps, MakeThePodFitWithOrderedBoundsAndItsMinimums) {
  int capped = 0;
  for (unsigned seed = 0; seed < 3000; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random{seed};
    objects::PodCase one;
    const auto least = add_random_containers(one, random);
    const PerResource<Amount> room{{1000}, {static_cast<std::int64_t>(random() % 9'000'000'000)}};
    const auto before = one.recommendation;
    const auto cap =
        cap_to_nodes(one.recommendation, view_of(one), std::array{kube::NodeRoom{room, room}}, {});
    capped += cap ? 1 : 0;
    ASSERT_EQ(cap.has_value(), one.recommendation != before);
    for (const auto& entry : one.recommendation) {
      ASSERT_TRUE(std::ranges::is_sorted(
          std::array{one.spec.policy_for(entry.container).min_allowed.memory,
                     entry.lower_bound.memory, entry.target.memory, entry.upper_bound.memory}));
    }
    const auto total = pod_total(one.pod, one.size().changes(), Resource::memory, Side::request);
    ASSERT_EQ(total <= room.memory, least <= room.memory.value);
  }
  EXPECT_GT(capped, 500);
}

TEST(NativeSidecars, AreSizedOnlyIfNamedOrAllAre) {
  objects::PodCase one;
  one.add("1/1Gi", "2/2Gi");
  one.add("1/1Gi", "2/2Gi").role = kube::ContainerRole::sidecar;
  one.add("1/1Gi", "2/2Gi").role = kube::ContainerRole::init;
  one.policy("*");
  EXPECT_EQ(one.outcome(), "2/2Gi; 1/1Gi; 1/1Gi");
  one.spec.sizes_all_sidecars = true;
  EXPECT_EQ(one.outcome(), "2/2Gi; 2/2Gi; 1/1Gi");
  one.spec.sizes_all_sidecars = false;
  one.policy("c1");
  one.policy("c2");
  EXPECT_EQ(one.outcome(), "2/2Gi; 2/2Gi; 1/1Gi");
}

}  // namespace
}  // namespace plumb::sizing

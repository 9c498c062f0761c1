#include "sizing/inventory/inventory.hpp"

#include <set>

#include <gmock/gmock.h>

#include "tests/unit/sizing/history_case.hpp"

namespace plumb::sizing {
namespace {

namespace kinds = kube::kinds;
using objects::mebibytes;
using objects::new_year;
using objects::shared;
using testing::IsEmpty;
using testing::SizeIs;

/// From `KIND/NAME`. A kind that is not built in is in the group `example.com`.
kube::ObjectRef reference_to(std::string_view text) {
  const auto parts = kube::split(text, "/");
  const auto* const kind = std::ranges::find(kinds::workloads, parts.at(0), &kube::Kind::name);
  const auto group = kind == kinds::workloads.end() ? "example.com" : (*kind)->group;
  return {Name{group}, Name{parts.at(0)}, Name{parts.at(1)}};
}

class Inventories : public testing::Test {
 protected:
  kube::ObjectKey key(std::string_view name) const { return {shop, Name{name}}; }

  /// Each object is younger than the one before.
  kube::Metadata meta(std::string_view name) {
    ++version;
    return {key(name), Name{name}, std::to_string(version), version, new_year + 1s * version};
  }

  template <class T>
  void put(const kube::Kind& kind, T object) {
    inventory.apply(kind, {shared(std::move(object))});
  }

  void remove(const kube::Kind& kind, std::string_view name) {
    inventory.apply(kind, {kube::placeholder(kind, key(name)), true});
  }

  void workload(std::string_view text, std::string_view owner = "", std::int64_t replicas = 2) {
    const auto ref = reference_to(text);
    kube::Workload made{
        .meta = meta(ref.name.view()), .kind = kube::builtin_kind(ref), .wanted_pods = replicas};
    if (!owner.empty()) made.controller = reference_to(owner);
    put(*made.kind, made);
  }

  kube::Pod pod(std::string_view name, std::string_view owner) {
    kube::Pod made{.meta = meta(name),
                   .controller = reference_to(owner),
                   .labels = {{"app", "web"}},
                   .containers = {{.name = app, .spec = objects::requirements("/100Mi")}}};
    put(kinds::pod, made);
    return made;
  }

  void vpa(std::string_view name, std::string_view target,
           kube::UpdateMode mode = kube::UpdateMode::recreate) {
    put(kinds::vpa, kube::Vpa{.meta = meta(name),
                              .spec = {.target = reference_to(target), .stated_mode = mode}});
  }

  kube::Pod deploy() {
    workload("Deployment/web");
    workload("ReplicaSet/web-1", "Deployment/web");
    vpa("web", "Deployment/web");
    auto made = pod("a", "ReplicaSet/web-1");
    inventory.take_changed();
    return made;
  }

  /// `OWNER:PODS>CONTROLLER` for each group.
  std::string groups(std::string_view name) const {
    std::vector<std::string> each;
    const auto view = inventory.view(key(name));
    for (const auto& group : view->groups) {
      each.push_back(
          fmt::format("{}:{}>{}", group.owner.name, group.pods.size(), group.controlled_by));
    }
    return fmt::to_string(fmt::join(each, " "));
  }

  std::string problem(std::string_view name) const {
    return inventory.view(key(name))->problem.str();
  }

  std::string changed() {
    std::set<Name> names;
    for (const auto& [touched, ooms] : inventory.take_changed()) names.insert(touched.name);
    return fmt::format("{}", fmt::join(names, " "));
  }

  std::vector<Oom> ooms_after(kube::Pod& victim, std::optional<kube::OomKill> kill) {
    victim.meta.version = std::to_string(++version);
    victim.containers.edit()[0].oom_kill = kill;
    put(kinds::pod, victim);
    return inventory.take_changed()[key("web")];
  }

  const Name shop{"shop"};
  const Name app{"app"};
  std::int64_t version = 0;
  Inventory inventory{{}, {}};
};

TEST_F(Inventories, MatchPodsByOwnerChainInWhateverOrderObjectsArrive) {
  const std::array<std::function<void()>, 4> steps{
      [&] { workload("CronJob/nightly"); }, [&] { workload("Job/run", "CronJob/nightly"); },
      [&] { pod("a", "Job/run"); }, [&] { vpa("batch", "CronJob/nightly"); }};
  std::array<std::size_t, 4> order{0, 1, 2, 3};
  do {
    inventory = {{}, {}};
    pod("same-labels", "Job/other");
    for (const auto step : order) {
      changed();
      steps.at(step)();
    }
    EXPECT_EQ(changed(), "batch");
    EXPECT_EQ(groups("batch"), "run:1>batch");
    EXPECT_EQ(problem("batch"), "");
  } while (std::ranges::next_permutation(order).found);
}

TEST_F(Inventories, WakeOnlyTheVpasThatAChangeConcerns) {
  const auto known = deploy();
  vpa("other", "Deployment/other");
  EXPECT_EQ(changed(), "other");
  put(kinds::pod, known);
  workload("ReplicaSet/web-1", "Deployment/web");
  EXPECT_EQ(changed(), "");
  workload("ReplicaSet/web-1", "Deployment/web", 5);
  EXPECT_EQ(changed(), "web");
  workload("ReplicaSet/web-1", "Deployment/other");
  EXPECT_EQ(changed(), "other web");
  put(kinds::limit_range, kube::LimitRange{meta("range"), {{.max = objects::amounts("1/")}}});
  EXPECT_EQ(changed(), "other web");
  EXPECT_EQ(inventory.view(key("web"))->limits->container.max, objects::amounts("1/"));
}

TEST_F(Inventories, GiveControlToTheOldestVpaThatActsOnTheNearestOwner) {
  vpa("advice", "Deployment/web", kube::UpdateMode::off);
  vpa("initial", "Deployment/web", kube::UpdateMode::initial);
  deploy();
  const auto admitted_by = [&] {
    return inventory.admission_for(shop, reference_to("ReplicaSet/web-1")).vpa->meta.key.name.str();
  };
  EXPECT_EQ(groups("web"), "web-1:1>initial");
  EXPECT_EQ(admitted_by(), "initial");
  EXPECT_EQ(inventory.view(key("web"))->elder, "advice");
  remove(kinds::vpa, "initial");
  EXPECT_EQ(changed(), "advice initial web");
  EXPECT_EQ(groups("web"), "web-1:1>web");
  vpa("near", "ReplicaSet/web-1");
  EXPECT_EQ(groups("web"), "web-1:1>near");
  EXPECT_EQ(admitted_by(), "near");
}

TEST_F(Inventories, SurviveOwnersThatOwnEachOtherOrThemselves) {
  workload("Deployment/web", "ReplicaSet/web-1");
  workload("ReplicaSet/web-1", "Deployment/web");
  workload("Job/self", "Job/self");
  vpa("web", "Deployment/web");
  vpa("self", "Job/self");
  pod("a", "ReplicaSet/web-1");
  pod("b", "Job/self");
  EXPECT_EQ(groups("web"), "web-1:1>web");
  EXPECT_EQ(groups("self"), "self:1>self");
  const std::vector<kube::ContainerUsage> usage{{key("a"), app, new_year, {}}};
  EXPECT_THAT(inventory.attribute(usage, true).by_vpa.at(key("web")), SizeIs(1));
}

TEST_F(Inventories, SayWhyATargetCannotBeUsed) {
  vpa("web", "Deployment/web");
  EXPECT_EQ(problem("web"), "Cannot read targetRef. Reason: Deployment shop/web does not exist");
  put(kinds::vpa, kube::Vpa{.meta = meta("aimless")});
  EXPECT_THAT(problem("aimless"), testing::HasSubstr("targetRef not defined"));
  vpa("custom", "Rollout/web");
  EXPECT_EQ(problem("custom"), "");
  inventory.set_reading({shop, reference_to("Rollout/web")}, {.failure = Name{"HTTP 403"}});
  EXPECT_THAT(problem("custom"), testing::EndsWith("its scale cannot be read: HTTP 403"));
  EXPECT_EQ(inventory.view(key("absent")), nullptr);
}

TEST_F(Inventories, TellACustomKindFromTheBuiltInOneOfTheSameName) {
  const kube::ObjectRef custom{Name{"apps.kruise.io"}, Name{"StatefulSet"}, Name{"db"}};
  put(kinds::vpa, kube::Vpa{.meta = meta("db"), .spec = {.target = custom}});
  workload("StatefulSet/db");
  pod("a", "StatefulSet/db");
  EXPECT_EQ(groups("db"), "");
  EXPECT_EQ(inventory.custom_target_of(key("db")), (OwnerKey{shop, custom}));
}

TEST_F(Inventories, UseACustomTargetsSelectorOnlyWhileItOwnsNothing) {
  vpa("web", "Rollout/web");
  pod("a", "Shard/one");
  changed();
  inventory.set_reading({shop, reference_to("Rollout/web")}, {kube::Scale{3, Name{"app=web"}}});
  EXPECT_EQ(changed(), "web");
  EXPECT_EQ(groups("web"), "web:1>");
  remove(kinds::pod, "a");
  EXPECT_EQ(changed(), "web");
  pod("a", "Shard/one");
  pod("b", "Rollout/web");
  EXPECT_EQ(groups("web"), "web:1>web");
  EXPECT_EQ(inventory.view(key("web"))->groups.at(0).wanted_pods, 3);
}

TEST_F(Inventories, NameAnOwnerThatIsTooNewForTheCache) {
  deploy();
  workload("Job/alone");
  const auto fresh = reference_to("ReplicaSet/web-2");
  EXPECT_EQ(inventory.admission_for(shop, fresh).unknown_owner, fresh);
  EXPECT_EQ(inventory.admission_for(shop, reference_to("Job/alone")).unknown_owner, std::nullopt);
  EXPECT_EQ(inventory.admission_for(Name{"no-vpas"}, fresh).unknown_owner, std::nullopt);
}

TEST_F(Inventories, FindTheDeletionsThatARelistReveals) {
  deploy();
  pod("b", "ReplicaSet/web-1");
  const std::vector listed{key("b")};
  for (const auto& change : inventory.missing_from(kinds::pod, listed)) {
    inventory.apply(kinds::pod, change);
  }
  EXPECT_EQ(inventory.view(key("web"))->groups.at(0).pods.at(0)->meta.key, key("b"));
  EXPECT_EQ(groups("web"), "web-1:1>web");
  EXPECT_THAT(inventory.missing_from(kinds::replica_set, {}), SizeIs(1));
  EXPECT_THAT(inventory.missing_from(kinds::job, {}), IsEmpty());
}

TEST_F(Inventories, ReportEachOomOnceWithTheRequestThatItHappenedAt) {
  auto victim = deploy();
  EXPECT_THAT(ooms_after(victim, {{new_year, new_year + 1s}}), SizeIs(1));
  EXPECT_THAT(ooms_after(victim, {{new_year, new_year + 1s}}), IsEmpty());
  victim.containers.edit()[0].spec = objects::requirements("/900Mi");
  const auto ooms = ooms_after(victim, {{new_year, new_year + 9s}});
  ASSERT_THAT(ooms, SizeIs(1));
  EXPECT_EQ(ooms[0].at, new_year + 9s);
  EXPECT_EQ(ooms[0].size.request, mebibytes(100));
  EXPECT_THAT(ooms_after(victim, std::nullopt), IsEmpty());
}

TEST_F(Inventories, KeepAPressureEvictionOfAPodThatThenGoes) {
  deploy();
  for (const auto* uid : {"a", "an-earlier-a"}) {
    put(kinds::event,
        kube::PressureEviction{
            meta("event"), key("a"), Name{uid}, {{app, mebibytes(700)}, {Name{"unknown"}, {1}}}});
  }
  remove(kinds::pod, "a");
  const auto ooms = inventory.take_changed().at(key("web"));
  ASSERT_THAT(ooms, SizeIs(1));
  EXPECT_EQ(ooms[0].size.request, mebibytes(700));
}

TEST_F(Inventories, KeepUsageWithoutAVpaUnderTheWorkloadThatOneWouldTarget) {
  deploy();
  remove(kinds::vpa, "web");
  const std::vector<kube::ContainerUsage> usage{
      {key("a"), app}, {key("a"), Name{"unknown"}}, {key("unknown"), app}};
  const OwnerKey root{shop, reference_to("Deployment/web")};
  EXPECT_THAT(inventory.attribute(usage, true).unclaimed,
              testing::ElementsAre(testing::Pair(root, SizeIs(1))));
  EXPECT_THAT(inventory.attribute(usage, false).unclaimed, IsEmpty());
  vpa("web", "Deployment/web");
  EXPECT_THAT(inventory.roots_of(key("web")), testing::ElementsAre(root));
  EXPECT_THAT(inventory.attribute(usage, true).unclaimed, IsEmpty());
}

TEST_F(Inventories, AttachTheLatestCheckpointByItsSpecAndFindOrphans) {
  deploy();
  put(kinds::checkpoint,
      kube::Checkpoint{meta("x"), Name{"web"}, app, {.saved_at = new_year + 1h}});
  put(kinds::checkpoint, kube::Checkpoint{meta("y"), Name{"web"}, app, {.saved_at = new_year}});
  put(kinds::checkpoint, kube::Checkpoint{meta("web-app"), Name{"gone"}, app});
  const auto view = inventory.view(key("web"));
  ASSERT_THAT(view->checkpoints, SizeIs(1));
  EXPECT_EQ(view->checkpoints[0]->meta.key, key("x"));
  ASSERT_THAT(inventory.orphaned_checkpoints(), SizeIs(1));
  EXPECT_EQ(inventory.orphaned_checkpoints()[0]->vpa, "gone");
}

TEST_F(Inventories, IgnoreNamespacesOutOfScope) {
  for (const auto& scope :
       {Scope{.only_namespace = Name{"other"}}, Scope{.ignored_namespaces = {shop}}}) {
    inventory = {scope, {}};
    deploy();
    EXPECT_THAT(inventory.vpa_keys(), IsEmpty());
  }
}

TEST_F(Inventories, LeaveNothingBehindOnceEverythingIsDeleted) {
  std::vector<const kube::Kind*> order{&kinds::pod, &kinds::vpa, &kinds::checkpoint,
                                       &kinds::deployment, &kinds::replica_set};
  std::ranges::sort(order);
  const auto names_before = Name::population();
  do {
    deploy();
    workload("Deployment/loop", "Deployment/loop");
    workload("ReplicaSet/canary", "Rollout/web");
    vpa("custom", "Rollout/web");
    inventory.set_reading({shop, reference_to("Rollout/web")}, {kube::Scale{3, Name{"app=web"}}});
    put(kinds::checkpoint, kube::Checkpoint{meta("web-app"), Name{"web"}, app});
    for (const auto* kind : order) {
      for (const auto& change : inventory.missing_from(*kind, {})) inventory.apply(*kind, change);
    }
    changed();
    ASSERT_EQ(Name::population(), names_before);
  } while (std::ranges::next_permutation(order).found);
}

TEST(Scopes, LeaveAVpaToTheNamedInstallationThatHasMarkedIt) {
  const Scope usual;
  const Scope named{.recommender = Name{"fast"}, .is_self_contained = true};
  kube::Vpa vpa{.spec = {.recommenders = {Name{"fast"}}}};
  EXPECT_FALSE(usual.recommends_for(vpa));
  EXPECT_TRUE(usual.applies(vpa));
  vpa.status.conditions = {applied_by_mark(Name{"fast"})};
  EXPECT_FALSE(usual.applies(vpa));
  EXPECT_TRUE(named.applies(vpa));
  vpa.spec.recommenders.clear();
  EXPECT_TRUE(usual.applies(vpa));
  EXPECT_FALSE(named.applies(vpa));
}

}  // namespace
}  // namespace plumb::sizing

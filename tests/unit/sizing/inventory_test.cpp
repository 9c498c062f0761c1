#include "tests/unit/sizing/inventory_case.hpp"

namespace plumb::sizing {
namespace {

using objects::mebibytes;
using testing::IsEmpty;
using testing::SizeIs;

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
  EXPECT_EQ(inventory.view(key("web"))->older_vpa, "advice");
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
  inventory.set_reading({shop, reference_to("Rollout/web")},
                        {.without_scale = Name{"it has no scale subresource"}});
  EXPECT_THAT(problem("custom"),
              testing::EndsWith("no pods just now, and it has no scale subresource"));
  inventory.set_reading({shop, reference_to("Rollout/web")}, {.is_read = true});
  EXPECT_EQ(problem("custom"), "");
  inventory.set_reading({shop, reference_to("Rollout/web")}, {.is_missing = true});
  EXPECT_THAT(problem("custom"), testing::EndsWith("Rollout shop/web does not exist"));
  EXPECT_EQ(inventory.view(key("absent")), nullptr);
}

TEST_F(Inventories, TellACustomKindFromTheBuiltInOneOfTheSameName) {
  const kube::ObjectRef custom{Name{"apps.kruise.io"}, Name{"StatefulSet"}, Name{"db"}};
  put(kinds::vpa, kube::Vpa{.meta = meta("db"), .spec = {.target = custom}});
  workload("StatefulSet/db");
  pod("a", "StatefulSet/db");
  EXPECT_EQ(groups("db"), "");
  EXPECT_THAT(inventory.take_new_custom_owners(), testing::ElementsAre(OwnerKey{shop, custom}));
  EXPECT_EQ(inventory.need_of({shop, custom}), OwnerNeed::scale);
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

TEST_F(Inventories, FollowAChainOfCustomOwnersOrSayWhichLinkCannotBeRead) {
  const OwnerKey shard{shop, reference_to("Shard/one")};
  pod("a", "Shard/one");
  EXPECT_THAT(inventory.take_new_custom_owners(), IsEmpty());
  vpa("db", "Cluster/db");
  EXPECT_THAT(inventory.take_new_custom_owners(), testing::Contains(shard));
  EXPECT_EQ(inventory.need_of(shard), OwnerNeed::scale_and_controller);
  inventory.set_reading({shop, reference_to("Cluster/db")}, {kube::Scale{1, Name{"app=web"}}});
  inventory.set_reading(shard, {.unread_because = Name{"RBAC"}});
  EXPECT_THAT(problem("db"), testing::EndsWith("the owner of Shard/one cannot be read: RBAC"));

  changed();
  inventory.set_reading(shard, {.is_read = true, .controller = reference_to("Cluster/db")});
  EXPECT_EQ(changed(), "db");
  EXPECT_EQ(groups("db"), "one:1>db");
  EXPECT_EQ(problem("db"), "");
  remove(kinds::pod, "a");
  EXPECT_NE(inventory.admission_for(shop, shard.ref).vpa, nullptr);
  inventory.set_reading(shard, {.is_missing = true});
  EXPECT_EQ(inventory.need_of(shard), OwnerNeed::nothing);
}

TEST_F(Inventories, BlameNoUnrelatedOwnerForATargetWithoutPods) {
  const kube::ObjectRef workflow{Name{"argoproj.io"}, Name{"Workflow"}, Name{"build"}};
  vpa("db", "Cluster/db");
  put(kinds::pod, kube::Pod{.meta = meta("a"), .controller = workflow});
  inventory.set_reading({shop, workflow}, {.unread_because = Name{"RBAC"}});
  inventory.set_reading({shop, reference_to("Cluster/db")}, {.is_read = true});
  EXPECT_EQ(problem("db"), "");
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

TEST_F(Inventories, GiveACheckpointToTheWorkloadThatItIsAbout) {
  deploy();
  put(kinds::checkpoint, kube::Checkpoint{meta("web-app"), Name{"web"}, app});
  vpa("web", "Deployment/other");
  EXPECT_THAT(inventory.view(key("web"))->checkpoints, IsEmpty());
  EXPECT_THAT(inventory.view(key("web"))->earlier_checkpoints, SizeIs(1));
  remove(kinds::vpa, "web");
  vpa("renamed", "Deployment/web");
  EXPECT_THAT(inventory.view(key("renamed"))->checkpoints, SizeIs(1));
}

TEST_F(Inventories, HideTheRecommendationForAnEarlierTargetUntilItIsReplaced) {
  const auto store = [&](std::string_view target, std::int64_t generation,
                         std::optional<std::int64_t> seen, std::string_view advice) {
    kube::Vpa made{.meta = meta("web"),
                   .spec = {.target = reference_to(target)},
                   .status = {.recommendation = {{{app, objects::amounts(advice)}}},
                              .observed_generation = seen}};
    made.meta.generation = generation;
    put(kinds::vpa, made);
    const auto admitted = inventory.admission_for(shop, reference_to(target)).vpa;
    EXPECT_EQ(admitted, inventory.view(key("web"))->vpa);
    return !admitted->recommendation().empty();
  };
  EXPECT_TRUE(store("Job/a", 2, 1, "1/"));
  EXPECT_FALSE(store("Job/b", 3, 2, "1/"));
  EXPECT_FALSE(store("Job/b", 3, 2, "2/"));
  EXPECT_TRUE(store("Job/b", 3, 3, "2/"));
  EXPECT_FALSE(store("Job/c", 4, std::nullopt, "2/"));
  EXPECT_TRUE(store("Job/c", 4, std::nullopt, "3/"));

  // After a restart only the checkpoint shows it, whichever is listed first.
  remove(kinds::vpa, "web");
  EXPECT_TRUE(store("Job/d", 5, 4, "3/"));
  put(kinds::checkpoint,
      kube::Checkpoint{meta("web-app"), Name{"web"}, app, {.target = reference_to("Job/c")}});
  EXPECT_THAT(inventory.view(key("web"))->vpa->recommendation(), IsEmpty());
  remove(kinds::vpa, "web");
  EXPECT_FALSE(store("Job/d", 5, 4, "3/"));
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
    pod("sharded", "Shard/one");
    inventory.set_reading({shop, reference_to("Shard/one")},
                          {.controller = reference_to("Cluster/db")});
    inventory.take_new_custom_owners();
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

#include "sizing/update/settled.hpp"
#include "tests/unit/sizing/inventory_case.hpp"
#include "tests/unit/sizing/update_case.hpp"

namespace plumb::sizing {
namespace {

class ResolvedSettings : public Inventories {
 protected:
  /// Writes a new version of the VPA `web`. As in Kubernetes, the generation stays the same.
  void edit(const std::function<void(kube::Vpa&)>& change) {
    auto edited = *inventory.view(key("web"))->vpa;
    edited.meta.version = std::to_string(++version);
    change(edited);
    put(kinds::vpa, edited);
  }

  VpaSettingsPtr settings(std::string_view name = "web") const {
    return inventory.view(key(name))->settings;
  }
};

TEST_F(ResolvedSettings, AreSharedByVpasWithoutAnnotations) {
  inventory = {{}, {.default_estimator = Estimator::adaptive}};
  deploy();
  vpa("db", "StatefulSet/db");
  EXPECT_EQ(settings("web"), settings("db"));
  EXPECT_EQ(settings()->recommender.estimator, Estimator::adaptive);
}

TEST_F(ResolvedSettings, FollowAnAnnotationEditAndOutlastAStatusWrite) {
  deploy();
  const auto defaults = settings();
  edit([](auto& it) { it.annotations = {{"plumb.vpa/paused", "true"}}; });
  EXPECT_EQ(changed(), "web");
  const auto paused = settings();
  EXPECT_TRUE(paused->pause);
  EXPECT_EQ(inventory.admission_for(shop, reference_to("ReplicaSet/web-1")).view.settings, paused);
  edit([](auto& it) { it.status.observed_generation = 1; });
  EXPECT_EQ(settings(), paused) << "resolved again";
  edit([](auto& it) { it.annotations = {}; });
  EXPECT_EQ(settings(), defaults);
}

TEST_F(ResolvedSettings, AreFreedWithTheirVpa) {
  deploy();
  edit([](auto& it) { it.annotations = {{"plumb.vpa/paused", "true"}}; });
  const std::weak_ptr paused = settings();
  remove(kinds::vpa, "web");
  EXPECT_TRUE(paused.expired());
}

TEST_F(ResolvedSettings, LackTheFieldsWhoseGateIsOff) {
  const kube::StartupBoost boost{kube::CpuBoost{.factor = 2}};
  const kube::Vpa stated{
      .spec = {.stated_mode = kube::UpdateMode::in_place,
               .evict_after_oom = 1s,
               .policies = {{.overrides = {.memory_window_count = 2}, .boost = boost}},
               .boost = boost}};
  const auto on = objects::resolved_view(stated, {{true, true, true}});
  EXPECT_EQ(on.vpa->spec, stated.spec);
  EXPECT_FALSE(on.settings->updater.is_mode_disabled);
  const auto off = objects::resolved_view(stated, {});
  EXPECT_EQ(off.vpa->spec,
            (kube::VpaSpec{.stated_mode = kube::UpdateMode::in_place, .policies = {{}}}));
  EXPECT_TRUE(off.settings->updater.is_mode_disabled);
}

TEST_F(ResolvedSettings, RefreshAnotherVpaOnlyIfControlOfThePodsMayChange) {
  deploy();
  vpa("younger", "Deployment/web");
  changed();
  edit([](auto& it) { it.spec.min_replicas = 3; });
  EXPECT_EQ(changed(), "web");
  edit([](auto& it) { it.spec.stated_mode = kube::UpdateMode::off; });
  EXPECT_EQ(changed(), "web younger");
}

TEST(SettledVpas, WakeForAnAnnotationThatTheUpdaterReads) {
  objects::UpdateCase web;
  web.deploy(2);
  const auto before = web.view();
  const auto stays_with = [&](const kube::StringMap& annotations) {
    web.vpa.annotations = annotations;
    auto after = web.view();
    after.groups = before.groups;
    after.limits = before.limits;
    return stays_settled(before, after);
  };
  EXPECT_TRUE(stays_with({{"example.com/team", "shop"}}));
  EXPECT_FALSE(stays_with({{"plumb.vpa/heap", "app=1Gi"}}));
  EXPECT_FALSE(stays_with({{"plumb.vpa/paused", "true"}}));
}

}  // namespace
}  // namespace plumb::sizing

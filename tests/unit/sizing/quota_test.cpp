#include <random>

#include <gmock/gmock.h>

#include "sizing/admission/admission.hpp"
#include "tests/unit/sizing/pod_case.hpp"
#include "tests/unit/sizing/update_case.hpp"

namespace plumb::sizing {
namespace {

QuotaAccount account_with(std::string_view hard, std::string_view used,
                          std::vector<kube::Quota::Scope> scopes = {}) {
  return QuotaAccount{std::array{objects::shared(kube::Quota{{.key = {.name = Name{"team"}}},
                                                             objects::requirements(hard),
                                                             objects::requirements(used),
                                                             std::move(scopes)})}};
}

class Quotas : public testing::Test, public objects::PodCase {
 protected:
  bool admits(const QuotaAccount& account) const {
    return !account.check_new(pod, size().changes());
  }
  bool lets_resize(std::string_view used) const {
    return !account_with("10", used).check_resize(pod, size().changes());
  }
  bool lets_evict(std::string_view used) const {
    return !account_with("10", used).check_replacement(pod, size().changes());
  }
};

TEST_F(Quotas, NameTheBoundThatANewSizeWouldBreak) {
  add("1/1Gi /2Gi", "1/2Gi");
  EXPECT_TRUE(admits(account_with("/ /8Gi", "/ /4Gi")));
  const auto excess = account_with("/ /8Gi", "/ /5Gi").check_new(pod, size().changes());
  EXPECT_EQ(describe(excess.value()),
            "the ResourceQuota team allows 8Gi of limits.memory, and has too little left for a "
            "pod of 4Gi");
}

TEST_F(Quotas, CoverOnlyPodsInTheirScopes) {
  add("1", "4");
  pod.priority_class = Name{"high"};
  const Name priority{"PriorityClass"};
  const std::vector<std::pair<kube::Quota::Scope, bool>> rows{
      {{Name{"Terminating"}}, false},
      {{Name{"NotTerminating"}}, true},
      {{Name{"BestEffort"}}, false},
      {{Name{"NotBestEffort"}}, true},
      {{priority}, true},
      {{priority, {}, true}, false},
      {{priority, {Name{"high"}}}, true},
      {{priority, {Name{"low"}}}, false},
      {{priority, {Name{"low"}}, true}, true},
      {{Name{"CrossNamespacePodAffinity"}}, true}};
  for (const auto& [scope, covers] : rows) {
    EXPECT_NE(admits(account_with("2", "0", {scope})), covers) << scope.name.view();
  }
}

TEST_F(Quotas, KeepAPodOutOfAScopeThatWouldRefuseIt) {
  add("", "1");
  EXPECT_FALSE(admits(account_with("/ 9", "", {{Name{"NotBestEffort"}}})));
}

TEST_F(Quotas, RememberWhatHasBeenPromised) {
  add("1", "4");
  auto account = account_with("10", "3");
  EXPECT_TRUE(admits(account));
  account.charge_new(pod, size().changes());
  EXPECT_FALSE(admits(account));
}

TEST_F(Quotas, ChargeAResizeOnlyForItsGrowth) {
  add("2", "4");
  EXPECT_TRUE(lets_resize("8"));
  EXPECT_FALSE(lets_resize("9"));
  recommendation[0].target = objects::amounts("1");
  EXPECT_TRUE(lets_resize("15"));
  EXPECT_FALSE(lets_evict("15"));
}

TEST_F(Quotas, HoldAnEvictionIfOnlyTheTemplateWouldFitBesideTheOldPod) {
  add("3", "4");
  EXPECT_TRUE(lets_evict("6"));
  EXPECT_FALSE(lets_evict("7"));
  EXPECT_TRUE(lets_evict("8"));
  EXPECT_FALSE(lets_evict("10"));
  pod.controller = kube::ObjectRef::from("apps/v1", "StatefulSet", "web");
  EXPECT_TRUE(lets_evict("7"));
}

TEST_F(Quotas, HoldTheEvictionOfASizedPodThatMightFallBackToASmallTemplate) {
  add("5", "4");
  pod.annotations = {{kube::observed_containers_annotation, "c0"}};
  EXPECT_TRUE(lets_evict("6"));
  EXPECT_FALSE(lets_evict("8"));
  EXPECT_TRUE(lets_evict("10"));
}

TEST(QuotasInPlans, KeepRoomForAReplacementThatTheyDoNotShowYet) {
  objects::UpdateCase web;
  web.deploy(4);
  web.now += 1h;
  const auto evictions = [&] {
    const auto view = web.view();
    web.tracker.observe(view, web.now);
    const auto quotas = [] { return account_with("750m", "400m"); };
    return plan_updates({view,
                         web.tracker,
                         web.replacements,
                         web.reverts,
                         web.external,
                         web.rules,
                         web.now,
                         {quotas}})
        .actions.size();
  };
  EXPECT_EQ(evictions(), 1);
  web.replacements.expect_for(objects::shared(web.pods.front()), web.now);
  web.pods.pop_front();
  EXPECT_EQ(evictions(), 0);
  web.replacements = {};
  web.add("200m/200Mi");
  EXPECT_EQ(evictions(), 0);
  web.now += 5s;
  EXPECT_EQ(evictions(), 1);
}

/// As the API server judges it: every container must state what the quota bounds.
bool fits_cpu_quota(const kube::Pod& pod, const std::array<std::int64_t, 2>& left) {
  std::array<std::int64_t, 2> taken{};
  for (const auto& container : pod.containers) {
    if (!container.spec.requests.cpu || !container.spec.limits.cpu) return false;
    taken[0] += kube::amount_in(container.spec.requests, Resource::cpu).value;
    taken[1] += kube::amount_in(container.spec.limits, Resource::cpu).value;
  }
  return taken[0] <= left[0] && taken[1] <= left[1];
}

TEST(QuotasAtAdmission, NeverRefuseAPodThatWouldBeAdmittedUnsized) {
  int spared = 0;
  int sized = 0;
  for (unsigned seed = 0; seed < 3000; ++seed) {
    std::mt19937 random{seed};
    const auto up_to = [&](unsigned most) {
      return static_cast<std::int64_t>(random() % most) + 1;
    };
    objects::PodCase one;
    for (auto count = up_to(3); count > 0; --count) {
      const auto request = up_to(500);
      const auto limit = request + up_to(500);
      one.add(fmt::format("{}m {}m", request, limit), fmt::format("{}m", up_to(900)));
    }
    if (up_to(2) == 1) one.pod.containers.edit().back().role = kube::ContainerRole::sidecar;
    if (up_to(3) == 1) one.spec.boost = {kube::CpuBoost{.factor = 2}};
    const std::array left{up_to(2500), up_to(5000)};
    if (!fits_cpu_quota(one.pod, left)) continue;

    kube::Vpa vpa{.spec = one.spec};
    vpa.status.recommendation = one.recommendation;
    const auto account =
        account_with("10 10", fmt::format("{}m {}m", 10'000 - left[0], 10'000 - left[1]));
    const auto verdict = admit_pod(one.pod, vpa, {}, {}, account);
    const auto& changes = std::get<kube::PodPatch>(verdict.action).changes;
    ASSERT_TRUE(fits_cpu_quota(objects::with_changes(one.pod, changes), left)) << seed;
    ++(verdict.warnings.empty() ? sized : spared);
  }
  EXPECT_GT(spared, 100);
  EXPECT_GT(sized, 100);
}

}  // namespace
}  // namespace plumb::sizing

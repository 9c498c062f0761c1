#include <random>

#include <gmock/gmock.h>

#include "sizing/pod/recent_admissions.hpp"
#include "sizing/update/circuit_breaker.hpp"
#include "sizing/update/settled.hpp"
#include "tests/unit/sizing/pod_case.hpp"
#include "tests/unit/sizing/update_case.hpp"

namespace plumb::sizing {
namespace {

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  std::int64_t between(std::int64_t least, std::int64_t most) {
    return least + static_cast<std::int64_t>(random_()) % (most - least + 1);
  }
  std::string millicores(std::int64_t least, std::int64_t most) {
    return fmt::format("{}m", between(least, most));
  }

 private:
  std::mt19937 random_;
};

kube::QuotaPtr cpu_quota(std::int64_t hard, std::int64_t used) {
  return objects::shared(kube::Quota{.meta = {.key = {.name = Name{"team"}}},
                                     .hard = objects::requirements(fmt::format("{}m", hard)),
                                     .used = objects::requirements(fmt::format("{}m", used))});
}

TEST(SettledVpas, StaySoOnlyIfAFreshPlanWouldAgree) {
  int spared = 0;
  int woken = 0;
  for (unsigned seed = 0; seed < 3000; ++seed) {
    Dice dice{seed};
    objects::UpdateCase web;
    web.deploy(0);
    web.group.wanted_pods = 2;
    for (int pod = 0; pod < 2; ++pod) web.add(dice.millicores(95, 105));
    web.vpa.spec.policies = {{.container = Name{"*"},
                              .min_allowed = objects::amounts(dice.millicores(80, 101)),
                              .max_allowed = objects::amounts(dice.millicores(101, 120))}};
    const auto drift = [&] {
      const auto lower = dice.millicores(85, 100);
      web.recommend("100m", lower, dice.millicores(100, 115));
    };
    drift();
    if (!web.decide().empty()) continue;
    const auto before = web.view();
    drift();
    auto after = before;
    after.vpa = objects::shared(web.vpa);
    const bool is_due = !web.decide().empty();
    ASSERT_FALSE(is_due && stays_settled(before, after)) << seed;
    woken += is_due ? 1 : 0;
    spared += stays_settled(before, after) ? 1 : 0;
  }
  EXPECT_GT(spared, 100);
  EXPECT_GT(woken, 100);
}

TEST(SettledVpas, WakeForAnotherPodTargetSpecOrLimitRange) {
  objects::UpdateCase web;
  web.deploy(2);
  const auto before = web.view();
  const auto stays_after = [&](const std::function<void(VpaView&, kube::Vpa&)>& change) {
    auto after = before;
    auto vpa = web.vpa;
    change(after, vpa);
    after.vpa = objects::shared(vpa);
    return stays_settled(before, after);
  };
  EXPECT_TRUE(stays_after([](auto& view, auto&) { view.checkpoints.emplace_back(); }));
  EXPECT_FALSE(stays_after([](auto& view, auto&) { view.groups[0].pods.pop_back(); }));
  EXPECT_FALSE(stays_after([](auto& view, auto&) { view.groups[0].controlled_by = {}; }));
  EXPECT_FALSE(stays_after([&](auto& view, auto&) { view.limits = objects::shared(web.limits); }));
  EXPECT_FALSE(stays_after([](auto&, auto& vpa) { ++vpa.meta.generation; }));
  EXPECT_FALSE(stays_after([](auto&, auto& vpa) { vpa.status.recommendation->at(0).target = {}; }));
}

TEST(ScaleUps, AdmitEveryPodThatWouldFitUnsizedHoweverTheCachesLag) {
  int sized = 0;
  int spared = 0;
  for (unsigned seed = 0; seed < 1000; ++seed) {
    Dice dice{seed};
    const auto pods = dice.between(1, 12);
    const auto own = dice.between(50, 200);
    const auto target = own + dice.between(1, 400);
    const auto hard = pods * own + dice.between(0, 1500);
    objects::PodCase one;
    one.add(fmt::format("{}m", own), fmt::format("{}m", target));
    const auto changes = one.size().changes();

    RecentAdmissions recent;
    std::array quotas{cpu_quota(hard, 0)};
    std::int64_t seen = 0;
    std::int64_t used = 0;
    for (std::int64_t admitted = 0; admitted < pods; ++admitted) {
      if (dice.between(0, 2) == 0) quotas = {cpu_quota(hard, used)};
      if (dice.between(0, 2) == 0) seen = admitted;
      const bool fits =
          !recent.account_for(one.pod, {quotas, pods, seen}).check_new(one.pod, changes);
      recent.note_admitted(one.pod, fits ? changes : QuotaAccount::Changes{});
      used += fits ? target : own;
      ++(fits ? sized : spared);
    }
    const auto could_grow = std::min(pods, (hard - pods * own) / (target - own));
    ASSERT_EQ(used, pods * own + could_grow * (target - own)) << seed;
  }
  EXPECT_GT(sized, 100);
  EXPECT_GT(spared, 100);
}

TEST(ScaleUps, CountAPodThatCameBeforeTheCacheSawTheNewReplicas) {
  objects::PodCase one;
  one.add("100m", "587m");
  const auto changes = one.size().changes();
  const std::array quotas{cpu_quota(2000, 100)};
  RecentAdmissions recent;
  for (const auto wanted : {1, 5, 5}) {
    EXPECT_FALSE(recent.account_for(one.pod, {quotas, wanted, 1}).check_new(one.pod, changes));
    recent.note_admitted(one.pod, changes);
  }
  EXPECT_TRUE(recent.account_for(one.pod, {quotas, 5, 1}).check_new(one.pod, changes));
}

TEST(OverdrawnQuotas, StopAnEvictionButNoResize) {
  objects::PodCase one;
  one.add("1", "2");
  auto quota = *cpu_quota(9000, 1000);
  quota.exceeded_limits = {{Name{"pods"}, kube::Quantity::from_units(2)}};
  const QuotaAccount account{std::array{objects::shared(quota)}};
  EXPECT_EQ(describe(account.check_replacement(one.pod, one.size().changes()).value()),
            "the ResourceQuota team allows 2 of pods, and more is in use, so it would refuse a "
            "replacement");
  EXPECT_FALSE(account.check_resize(one.pod, one.size().changes()));
  quota.scopes = {{Name{"Terminating"}}};
  EXPECT_FALSE(QuotaAccount{std::array{objects::shared(quota)}}.check_replacement(one.pod, {}));
}

TEST(ResumedBreakers, PauseAsTheSavedFailuresImply) {
  const Time now = objects::new_year;
  const auto pause_left = [&](const std::vector<std::pair<const char*, Duration>>& ages) {
    std::vector<CircuitBreaker::Failure> failures;
    failures.reserve(ages.size());
    for (const auto& [ns, age] : ages) failures.push_back({now - age, Name{ns}});
    CircuitBreaker breaker{5min};
    breaker.resume(failures, now);
    return breaker.changes_at(now).value_or(now) - now;
  };
  EXPECT_EQ(pause_left({{"a", 1min}, {"b", 3min}, {"c", 2min}}), 4min);
  EXPECT_EQ(pause_left({{"a", 1min}, {"a", 3min}, {"c", 2min}}), 0min);
  EXPECT_EQ(pause_left({{"a", 1min}, {"b", 3h}, {"c", 2min}}), 0min);
  EXPECT_EQ(pause_left({{"a", 9min}, {"b", 8min}, {"c", 7min}, {"canary", 1min}}), 9min);
  EXPECT_EQ(pause_left({{"a", -24h}, {"b", 3min}, {"c", 2min}}), 5min);
}

}  // namespace
}  // namespace plumb::sizing

#include <cmath>
#include <random>

#include <gmock/gmock.h>

#include "tests/unit/sizing/policy/ruled_case.hpp"

namespace plumb::sizing {
namespace {

using kube::ContainerRole;
using objects::PodCase;
using objects::spelled;
using objects::with_changes;

constexpr int pod_cases = 8000;

/// Pods, policies and LimitRanges of every shape, with numbers close enough to collide.
class RandomPods {
 public:
  /// An `ordinary` pod has no tiny request and no extreme ratio.
  RandomPods(int seed, bool ordinary) : random_(static_cast<unsigned>(seed)), ordinary_(ordinary) {}

  PodCase make() {
    PodCase made;
    for (auto apps = between(1, 5); apps > 0; --apps) made.add("", chance(85) ? "/" : "");
    while (chance(25))
      made.add("").role = chance(50) ? ContainerRole::sidecar : ContainerRole::init;
    for (const auto& container : made.pod.containers) {
      auto& policy = made.policy(container.name.view());
      policy.off = chance(7);
      policy.requests_only = chance(15);
    }
    for (const auto resource : all_resources) {
      resource_ = resource;
      fill_limits(made.limits);
      for (auto& container : made.pod.containers.edit())
        fill_container(container.spec, made.limits);
      for (auto& policy : made.spec.policies) fill_policy(policy);
      for (auto& advice : made.recommendation) fill_advice(advice);
    }
    if (chance(5)) {
      made.pod.pod_level = std::make_shared<kube::Requirements>(
          objects::requirements(chance(50) ? "2/2G" : "1500m/ 3/"));
    }
    return made;
  }

 private:
  bool chance(unsigned percent) { return random_() % 100 < percent; }

  /// Each order of magnitude is as likely as another.
  double spread(double low, double high) {
    return low * std::pow(high / low, static_cast<double>(random_() % 100'000) / 100'000);
  }
  int between(int low, int high) { return static_cast<int>(spread(low, high + 1)); }

  /// In millicores or megabytes.
  kube::Quantity sized(double amount) const {
    if (resource_ == Resource::memory) amount *= 1e6;
    return kube::quantity_of(resource_, {static_cast<std::int64_t>(amount)});
  }
  void perhaps(unsigned percent, kube::ResourceList& list, double low, double high) {
    if (chance(percent)) list[resource_] = sized(spread(low, high));
  }

  void fill_limits(NamespaceLimits& limits) {
    perhaps(30, limits.container.min, 1, 60);
    perhaps(40, limits.container.max, 500, 4000);
    perhaps(30, limits.pod.min, 20, 900);
    perhaps(50, limits.pod.max, 300, 8000);
    limits.default_limit[resource_] = limits.container.max[resource_];
    for (auto* range : {&limits.container, &limits.pod}) {
      if (chance(7)) range->max_ratio[resource_] = kube::Quantity::from_milli(between(2000, 9000));
    }
  }

  void fill_container(kube::Requirements& spec, const NamespaceLimits& limits) {
    const auto request = spread(ordinary_ ? 100 : 3, 500);
    if (chance(93)) spec.requests[resource_] = sized(request);
    if (chance(80)) {
      const auto ratio = chance(20) ? 1 : spread(1, !ordinary_ && chance(20) ? 100 : 4);
      spec.limits[resource_] = sized(request * ratio);
    }
    // As the API server does before it calls a webhook.
    if (!spec.limits[resource_]) spec.limits[resource_] = limits.default_limit[resource_];
    if (!spec.requests[resource_]) spec.requests[resource_] = spec.limits[resource_];
  }

  void fill_policy(kube::ContainerPolicy& policy) {
    policy.controlled[resource_] = chance(93);
    perhaps(15, policy.min_allowed, 5, 300);
    perhaps(15, policy.max_allowed, 300, 2000);
  }

  void fill_advice(kube::ContainerRecommendation& advice) {
    if (chance(5)) return;
    const auto target = spread(2, 6000);
    advice.target[resource_] = sized(target);
    perhaps(90, advice.lower_bound, target / 2, target);
    perhaps(90, advice.upper_bound, target, target * 100);
  }

  std::mt19937_64 random_;
  bool ordinary_;
  Resource resource_ = Resource::cpu;
};

/// The API server's rules once more, in plain numbers, with -1 for a missing value.
class Validator {
 public:
  Validator(const kube::Pod& pod, const NamespaceLimits& limits, Resource resource)
      : pod_(pod), limits_(limits), resource_(resource) {}

  bool accepts() const {
    const auto whole = pod_.pod_level ? *pod_.pod_level : kube::Requirements{};
    for (const auto& container : pod_.containers) {
      const auto request = number(container.spec.requests);
      const auto limit = number(container.spec.limits);
      if (!at_most(request, limit) || !at_most(limit, number(whole.limits))) return false;
      if (!in_range(request, limit, limits_.container)) return false;
    }
    const auto requests = peak(&kube::Requirements::requests);
    if (!at_most(requests, number(whole.requests))) return false;
    if (!at_most(requests, number(whole.limits))) return false;
    return in_range(
        whole.requests[resource_] ? number(whole.requests) : requests,
        whole.limits[resource_] ? number(whole.limits) : peak(&kube::Requirements::limits),
        limits_.pod);
  }

 private:
  double number(const kube::ResourceList& list) const {
    return list[resource_] ? static_cast<double>(list[resource_]->milli()) : -1;
  }
  static bool at_most(double value, double bound) { return bound < 0 || value <= bound; }

  bool in_range(double request, double limit, const RangeBounds& range) const {
    const auto min = number(range.min);
    const auto max = number(range.max);
    const auto ratio = number(range.max_ratio);
    if (min >= 0 && (request < min || !at_most(min, limit))) return false;
    if (max >= 0 && (limit < 0 || limit > max || request > max)) return false;
    return ratio < 0 || (request > 0 && limit > 0 && limit / request * 1000 <= ratio);
  }

  /// Starts the init containers one by one, and then the rest.
  double peak(kube::ResourceList kube::Requirements::* side) const {
    std::vector order(pod_.containers.begin(), pod_.containers.end());
    std::ranges::stable_partition(order,
                                  [](const auto& c) { return c.role != ContainerRole::app; });
    double running = 0;
    double most = -1;
    for (const auto& container : order) {
      const auto amount = number(container.spec.*side);
      if (amount < 0) continue;
      most = std::max(most, running + amount);
      if (container.role != ContainerRole::init) running += amount;
    }
    return most;
  }

  const kube::Pod& pod_;
  const NamespaceLimits& limits_;
  Resource resource_;
};

bool server_accepts(const kube::Pod& pod, const NamespaceLimits& limits) {
  return Validator{pod, limits, Resource::cpu}.accepts() &&
         Validator{pod, limits, Resource::memory}.accepts();
}

std::string story(int seed, const PodCase& given, const kube::Pod& pod) {
  std::string text = fmt::format(
      "seed {}\ntemplate {}\npod      {}\nwanted   {}\ncontainer {} to {}, pod {} to {}", seed,
      spelled(given.pod), spelled(pod), spelled(with_changes(pod, given.size_of(pod).changes())),
      spelled(given.limits.container.min), spelled(given.limits.container.max),
      spelled(given.limits.pod.min), spelled(given.limits.pod.max));
  for (const auto& advice : given.recommendation) {
    text += fmt::format("\n{} target {}", advice.container, spelled(advice.target));
  }
  return text;
}

TEST(AnySizedPod, WouldBeChangedByRoundingAtMost) {
  int moved = 0;
  for (int seed = 0; seed < pod_cases; ++seed) {
    const auto given = RandomPods{seed, false}.make();
    const auto sized = with_changes(given.pod, given.size().changes());
    const auto again = given.size_of(sized);
    ASSERT_TRUE(differs_by_rounding_only(sized, again)) << story(seed, given, sized);
    moved += with_changes(sized, again.changes()).containers != sized.containers;
  }
  EXPECT_GT(moved, pod_cases / 100);
}

TEST(AnySizedPod, HasAReplacementThatIsLeftAloneOnceTheRecommendationHasMoved) {
  int replaced = 0;
  for (int seed = 0; seed < pod_cases; ++seed) {
    auto given = RandomPods{-seed, false}.make();
    const auto running = with_changes(given.pod, given.size().changes());
    for (auto& advice : given.recommendation) {
      if (!advice.target.cpu) continue;
      advice.target.cpu = kube::Quantity::from_milli(advice.target.cpu->milli() * 3 / 2);
    }
    if (differs_by_rounding_only(running, given.size_of(running))) continue;
    ++replaced;
    auto replacement = with_changes(given.pod, given.size().changes());
    for (auto& container : replacement.containers.edit()) container.applied = container.spec;
    ASSERT_TRUE(differs_by_rounding_only(replacement, given.size_of(replacement)))
        << story(-seed, given, replacement);
  }
  EXPECT_GT(replaced, pod_cases / 10);
}

TEST(AnySizedPod, IsValidIfItWasBefore) {
  int changed = 0;
  int refused = 0;
  for (int seed = 0; seed < pod_cases; ++seed) {
    const auto given = RandomPods{seed, seed % 2 == 0}.make();
    if (!server_accepts(given.pod, given.limits)) continue;
    ASSERT_FALSE(find_violation(given.pod, {}, given.limits)) << story(seed, given, given.pod);
    const auto size = given.size();
    ASSERT_TRUE(server_accepts(with_changes(given.pod, size.changes()), given.limits))
        << story(seed, given, given.pod);
    changed += !size.containers.empty();
    refused += size.violation.has_value();
  }
  EXPECT_GT(changed, pod_cases / 10);
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, changed / 10);
}

TEST(AnySizedPod, IsValidUnderEveryLimitRuleAndThenFollowsIt) {
  constexpr std::array cpu_rules{"Ratio", "Keep", "None", "1x", "2.5x", "+300m"};
  constexpr std::array memory_rules{"Ratio", "Keep", "None", "1x", "1.2x", "+256Mi", "100x"};
  int changed = 0;
  for (int seed = 0; seed < pod_cases; ++seed) {
    const auto given = RandomPods{seed, seed % 2 == 0}.make();
    if (!server_accepts(given.pod, given.limits)) continue;
    const auto index = static_cast<std::size_t>(seed / 2);
    const auto rules = fmt::format("cpu={},memory={}", cpu_rules.at(index % cpu_rules.size()),
                                   memory_rules.at(index % memory_rules.size()));
    const objects::RuledCase ruled{given, rules};
    const auto admitted = ruled.admitted();
    ASSERT_TRUE(server_accepts(admitted, given.limits)) << rules << story(seed, given, admitted);
    const auto again = ruled.size_of_running(admitted);
    ASSERT_TRUE(differs_by_rounding_only(admitted, again))
        << rules << story(seed, given, admitted) << "\nagain "
        << spelled(with_changes(admitted, again.changes()));
    changed += admitted.containers != given.pod.containers;
  }
  EXPECT_GT(changed, pod_cases / 10);
}

TEST(AnySizedPod, HasItsTargetBetweenItsBounds) {
  for (int seed = 0; seed < pod_cases; ++seed) {
    const auto given = RandomPods{seed, false}.make();
    for (const auto& container : given.size().containers) {
      const auto target = container.wanted.requests.cpu;
      ASSERT_LE(container.lower_bound.cpu, target) << story(seed, given, given.pod);
      ASSERT_TRUE(!container.upper_bound.cpu || container.upper_bound.cpu >= target);
    }
  }
}

/// Too small a request cannot tell five percent from a few millicores.
bool moves_by_five_percent(const kube::Pod& pod, const PodSize& size) {
  return std::ranges::any_of(size.containers, [&](const ContainerSize& container) {
    return std::ranges::any_of(all_resources, [&](Resource resource) {
      const auto has = kube::amount_in(pod.containers[container.index].spec.requests, resource);
      const auto wants = kube::amount_in(container.wanted.requests, resource);
      return has.value >= 400 && wants.value > 0 &&
             std::abs(wants.value - has.value) * 20 >= has.value;
    });
  });
}

TEST(AnySizedPod, IsNotLeftAloneWhenItShouldMoveByFivePercent) {
  int moves = 0;
  for (int seed = 0; seed < pod_cases; ++seed) {
    auto given = RandomPods{seed, true}.make();
    if (given.recommendation.empty()) continue;
    const auto sized = with_changes(given.pod, given.size().changes());
    const auto resource = seed % 4 == 0 ? Resource::memory : Resource::cpu;
    auto& target = given.recommendation.front().target;
    target[resource] = kube::quantity_of(
        resource, {kube::amount_in(target, resource).value * (seed % 3 == 0 ? 94 : 106) / 100});
    const auto size = given.size_of(sized);
    if (!moves_by_five_percent(sized, size)) continue;
    ++moves;
    ASSERT_FALSE(differs_by_rounding_only(sized, size)) << story(seed, given, sized);
  }
  EXPECT_GT(moves, pod_cases / 20);
}

}  // namespace
}  // namespace plumb::sizing

#pragma once

#include "sizing/estimators/adaptive/adaptive_estimator.hpp"
#include "tests/unit/sizing/history_case.hpp"

namespace plumb::sizing::adaptive_cases {

using objects::mebibytes;

using Sizes = PerResource<Amount>;
using UsageAt = std::function<Sizes(Duration)>;

inline UsageAt steady(std::int64_t millicores = 500, std::int64_t memory = 1000) {
  return [=](Duration) { return Sizes{{millicores}, mebibytes(memory)}; };
}

/// For one hour in six it uses twice the CPU, and 1000Mi instead of 200Mi.
inline Sizes spiky(Duration age) {
  return age / 1h % 6 == 3 ? Sizes{{1000}, mebibytes(1000)} : Sizes{{500}, mebibytes(200)};
}

struct AdaptiveCase : objects::HistoryCase {
  explicit AdaptiveCase(std::string_view estimator = "adaptive", int replicas = 1) {
    for (int pod = 0; pod < replicas; ++pod) run(fmt::format("web-{}", pod));
    choose(estimator);
  }

  void choose(std::string_view estimator) {
    vpa.annotations = {{"plumb.vpa/estimator", estimator}};
    observe();
  }

  /// Gives how often the target changed.
  int play(Duration span, const UsageAt& usage, Duration interval = 15min) {
    int changes = 0;
    auto before = target();
    for (const auto end = now + span; now < end; now += interval) {
      const auto used = usage(now - objects::new_year);
      for (const auto& [name, pod] : pods) {
        add({kube::pod_id(name), Name{"app"}, now, {used.cpu, used.memory}});
      }
      const auto after = target();
      changes += std::exchange(before, after) != after ? 1 : 0;
    }
    return changes;
  }

  Sizes figure(kube::ResourceList kube::ContainerRecommendation::* which) {
    const auto all = recommender->estimate();
    if (all.empty()) return {};
    return {amount_in(all[0].*which, Resource::cpu), amount_in(all[0].*which, Resource::memory)};
  }
  Sizes target() { return figure(&kube::ContainerRecommendation::target); }
  Sizes lower() { return figure(&kube::ContainerRecommendation::lower_bound); }

  const AdaptiveState& state() const {
    return dynamic_cast<const AdaptiveEstimator&>(*container().estimator).state();
  }

  std::string stored_text() const {
    return objects::checkpoint_text(Name{"app"}, stored.at(Name{"app"})->history);
  }
};

}  // namespace plumb::sizing::adaptive_cases

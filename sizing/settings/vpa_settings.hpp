#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <vector>

#include "kube/api/heap.hpp"
#include "kube/api/pause.hpp"
#include "kube/api/pin.hpp"
#include "kube/base/result.hpp"
#include "sizing/base/conditions.hpp"
#include "sizing/settings/decrease_windows.hpp"
#include "sizing/settings/estimator_names.hpp"
#include "sizing/settings/hpa_mode.hpp"
#include "sizing/settings/limit_rule.hpp"
#include "sizing/settings/proportional_rule.hpp"

namespace plumb::sizing {

/// Upstream's `--feature-gates`.
struct FeatureGates {
  bool cpu_startup_boost = false;
  bool in_place = false;
  bool per_vpa_config = false;
  /// Not one of upstream's: `--native-sidecars`.
  bool native_sidecars = false;

  bool operator==(const FeatureGates&) const = default;
};

/// How long a decrease waits. Zero turns a wait off.
struct DecreaseRules {
  Duration min_history = 24h;
  Duration trial_duration = 30min;

  bool operator==(const DecreaseRules&) const = default;
};

/// The flags that decide what a VPA's spec and annotations mean.
struct VpaFlags {
  FeatureGates gates;
  Estimator default_estimator = Estimator::histogram;
  bool allows_whole_cpus = false;
  bool allows_fault_injection = false;
  DecreaseRules decreases;
  /// Whether this process both recommends and updates, and so can store proven sizes.
  bool keeps_sizes = false;
  HpaMode default_hpa_mode = HpaMode::fit;
};

/// What Plumb does about an annotation that it cannot read.
enum class OnBadValue : std::uint8_t {
  /// The webhook warns, and the VPA gets the condition `InvalidAnnotation`.
  warn,
  /// The webhook warns, and the feature sets a condition of its own.
  warn_with_own_condition,
  /// The webhook refuses the VPA. If the value is stored already, as `warn_with_own_condition`.
  refuse,
};

struct AnnotationProblem {
  Name key;
  /// Does not repeat the key.
  std::string message;
  bool is_unknown_key = false;
  OnBadValue handling = OnBadValue::warn;

  bool operator==(const AnnotationProblem&) const = default;
};

/// What a VPA's annotations, the feature gates and the flags add to its spec. Members are grouped
/// by who reads them, so that a reader can compare its group to find out whether it is affected.
struct VpaSettings {
  struct Recommender {
    Estimator estimator = Estimator::histogram;
    /// Empty if the VPA has none.
    Result<RuleSet> proportional_rules;
    /// The containers whose CPU is rounded up to whole cores.
    std::vector<Name> whole_cpu_containers;
    bool learns_rule = false;
    bool rounds_memory = false;
    /// Usage from before this time does not count, once the time has come.
    Time forget_before;

    /// Whether the workload follows the size of the cluster: it has a rule, or learns one.
    bool is_add_on() const {
      return learns_rule || !proportional_rules || !proportional_rules->empty();
    }
    /// Null if there is none, or if the annotation cannot be read.
    const ContainerRule* rule_for(const Name& container, Resource resource) const {
      return proportional_rules ? find_rule(*proportional_rules, container, resource) : nullptr;
    }
    bool is_sized_by_rule_only(const Name& container, Resource resource) const {
      const auto* const found = rule_for(container, resource);
      return found && found->rule.is_only_source;
    }

    /// What sizes are rounded up to.
    Amount step_for(const Name& container, Resource resource) const {
      if (resource == Resource::memory) return {rounds_memory ? 1 << 20 : 1};
      return {std::ranges::count(whole_cpu_containers, container) > 0 ? 1000 : 1};
    }
    bool operator==(const Recommender&) const = default;
  };

  struct Updater {
    /// The update mode needs a feature gate that is off.
    bool is_mode_disabled = false;

    bool operator==(const Updater&) const = default;
  };

  struct Decreases : DecreaseRules {
    /// By container. Each replaces what the pod states.
    std::map<Name, kube::Heap> heaps;
    /// Unset if decreases may happen at any time.
    std::optional<DecreaseWindows> windows;

    bool are_outside_windows(Time now) const { return windows && windows->next_open(now) != now; }

    bool operator==(const Decreases&) const = default;
  };

  Recommender recommender;
  Updater updater;
  Decreases decreases;
  /// Each stays set after it has ended. Read them through `VpaView`.
  std::optional<kube::Pause> pause;
  std::optional<kube::Pin> pin;
  HpaMode hpa_mode = HpaMode::fit;
  PerResource<LimitRule> limits;
  /// Whose actor for this VPA must fail.
  std::optional<Author> injected_fault;
  /// In the order of their keys. The number that are `OnBadValue::warn` is limited.
  std::vector<AnnotationProblem> problems;

  bool operator==(const VpaSettings&) const = default;
};

using VpaSettingsPtr = std::shared_ptr<const VpaSettings>;

/// The settings of a VPA without annotations, under the default flags.
inline const VpaSettingsPtr& default_vpa_settings() {
  static const auto settings = std::make_shared<const VpaSettings>();
  return settings;
}

}  // namespace plumb::sizing

#include <algorithm>
#include <set>

#include "kube/api/dry_run_vpa.hpp"
#include "sizing/admission/admission.hpp"
#include "sizing/settings/annotations.hpp"

namespace plumb::sizing {
namespace {

using kube::Quantity;
using kube::VpaDraft;
using ErrorType = kube::FieldError::Type;

/// The API server shows at most 4096 characters of warnings.
constexpr std::size_t most_warnings = 16;
constexpr std::size_t most_errors = 100;
constexpr std::size_t longest_word_shown = 253;

bool has_overrides(const VpaDraft::Policy& policy) {
  const auto& set = policy.overrides;
  return set.oom_bump_ratio || set.oom_min_bump || set.memory_window || set.memory_window_count;
}

/// A VPA that already uses a feature can still be edited once its gate has been turned off.
FeatureGates gates_for(const kube::VpaChange& change, FeatureGates gates) {
  if (!change.old) return gates;
  const auto& old = *change.old;
  const auto has_boost = [](const VpaDraft::Policy& policy) { return policy.boost.has_value(); };
  gates.in_place |= old.mode == name_of(kube::UpdateMode::in_place);
  gates.per_vpa_config |= old.evict_after_oom || std::ranges::any_of(old.policies, has_overrides);
  gates.cpu_startup_boost |= old.boost || std::ranges::any_of(old.policies, has_boost);
  return gates;
}

std::string printed(std::int64_t number) { return fmt::to_string(number); }
std::string printed(std::chrono::seconds span) { return fmt::to_string(span.count()); }
std::string printed(std::string_view word) {
  return fmt::format("{:?}", word.substr(0, longest_word_shown));
}
std::string printed(const Quantity& quantity) { return printed(quantity.str()); }

/// Collects a VPA's errors and warnings, in the order in which upstream reports them.
class VpaCheck {
 public:
  VpaCheck(const kube::VpaChange& change, const VpaFlags& flags)
      : gates_(gates_for(change, flags.gates)), is_new_(!change.old) {
    const auto& draft = change.draft;
    if (change.old) {
      for (const auto& policy : change.old->policies)
        controlled_before_.insert(policy.controlled_resources.begin(),
                                  policy.controlled_resources.end());
    }
    check_update_policy(draft);
    std::set<std::string_view> containers;
    for (std::size_t index = 0; const auto& policy : draft.policies) {
      const auto path = fmt::format("spec.resourcePolicy.containerPolicies[{}]", index++);
      check_policy(path, policy);
      if (!containers.insert(policy.container).second) {
        warn(path,
             fmt::format("only one policy for container {} has effect", printed(policy.container)));
      }
    }
    check_boost("spec.startupBoost", draft.boost);
    if (draft.recommenders > 1) {
      reject(ErrorType::too_many, "spec.recommenders", fmt::to_string(draft.recommenders),
             "must have at most 1 item");
    }
    check_annotations(change, flags);
  }

  std::vector<kube::FieldError> errors;
  std::vector<std::string> warnings;

 private:
  void reject(ErrorType type, std::string field, std::string value, std::string detail) {
    if (errors.size() == most_errors) return;
    errors.push_back({type, std::move(field), std::move(value), std::move(detail)});
  }

  void warn(std::string_view field, std::string_view text) {
    if (warnings.size() < most_warnings) warnings.push_back(fmt::format("{}: {}", field, text));
  }

  bool require_gate(bool is_on, std::string_view gate, const std::string& field) {
    if (!is_on)
      reject(ErrorType::forbidden, field, "", fmt::format("needs the feature gate {}", gate));
    return is_on;
  }

  template <class T>
  void require_at_least(const std::string& field, const T& value, const T& least) {
    if (value < least) {
      reject(ErrorType::invalid, field, printed(value), "must be at least " + printed(least));
    }
  }

  template <class T>
  void check_override(const std::string& field, const std::optional<T>& value, const T& least) {
    if (value && require_gate(gates_.per_vpa_config, "PerVPAConfig", field)) {
      require_at_least(field, *value, least);
    }
  }

  /// Upstream accepts negative values. An existing VPA only gets a warning, so it stays editable.
  template <class T>
  void check_not_negative(const std::string& field, const T& value) {
    if (is_new_) {
      require_at_least(field, value, T{});
    } else if (value < T{}) {
      warn(field, printed(value) + " is negative");
    }
  }

  void check_resource_name(std::string_view field, std::string_view name) {
    if (!resource_named(name)) {
      warn(field, fmt::format("{} has no effect; only cpu and memory are sized", printed(name)));
    }
  }

  void check_amount(const std::string& field, Resource resource, const Quantity& value) {
    if (kube::quantity_of(resource, kube::amount_of(resource, value)) != value) {
      reject(ErrorType::invalid, field, printed(value),
             resource == Resource::cpu ? "must be a whole number of millicores"
                                       : "must be a whole number of bytes");
    }
    check_not_negative(field, value);
  }

  void check_mode(const std::string& word) {
    const std::string field = "spec.updatePolicy.updateMode";
    const auto mode = kube::update_mode_named(word);
    if (!mode) {
      reject(ErrorType::unsupported, field, printed(word),
             R"(supported values: "Off", "Initial", "Recreate", "InPlaceOrRecreate", "InPlace")");
    } else if (mode == kube::UpdateMode::in_place) {
      require_gate(gates_.in_place, "InPlace", field);
    } else if (mode == kube::UpdateMode::automatic) {
      warn(field, R"("Auto" is deprecated; use "Recreate", "Initial" or "InPlaceOrRecreate")");
    }
  }

  void check_update_policy(const VpaDraft& draft) {
    if (draft.mode) check_mode(*draft.mode);
    if (draft.min_replicas) {
      require_at_least<std::int64_t>("spec.updatePolicy.minReplicas", *draft.min_replicas, 1);
    }
    check_override("spec.updatePolicy.evictAfterOOMSeconds", draft.evict_after_oom, 1s);
    for (const auto& name : draft.eviction_resources) {
      check_resource_name("spec.updatePolicy.evictionRequirements", name);
    }
  }

  void check_bound(const std::string& path, const VpaDraft::NamedQuantity& bound,
                   const kube::ResourceList& minima) {
    check_resource_name(path, bound.resource);
    const auto resource = resource_named(bound.resource);
    if (!resource) return;
    const auto field = fmt::format("{}[{}]", path, bound.resource);
    if (const auto& min = minima[*resource]; min && bound.value < *min) {
      reject(ErrorType::invalid, field, printed(bound.value),
             fmt::format("must not be below minAllowed, which is {}", *min));
    }
    check_amount(field, *resource, bound.value);
  }

  /// An unknown name that is stored already only gets a warning, so the VPA stays editable.
  void check_controlled(const std::string& path, const std::vector<std::string>& names) {
    for (std::size_t index = 0; index < names.size(); ++index) {
      const auto& name = names[index];
      if (resource_named(name) || controlled_before_.contains(name)) {
        check_resource_name(path, name);
      } else {
        reject(ErrorType::unsupported, fmt::format("{}[{}]", path, index), printed(name),
               R"(supported values: "cpu", "memory")");
      }
    }
  }

  void check_policy(const std::string& path, const VpaDraft::Policy& policy) {
    if (policy.container.empty()) reject(ErrorType::required, path + ".containerName", "", "");
    if (policy.mode && policy.mode != "Auto" && policy.mode != "Off") {
      reject(ErrorType::unsupported, path + ".mode", printed(*policy.mode),
             R"(supported values: "Auto", "Off")");
    }
    kube::ResourceList minima;
    for (const auto& min : policy.min_allowed) {
      check_bound(path + ".minAllowed", min, {});
      if (const auto resource = resource_named(min.resource)) minima[*resource] = min.value;
    }
    for (const auto& max : policy.max_allowed) check_bound(path + ".maxAllowed", max, minima);
    check_controlled(path + ".controlledResources", policy.controlled_resources);
    if (policy.mode == "Off" && policy.controlled_values == "RequestsAndLimits") {
      reject(ErrorType::forbidden, path + ".controlledValues", "", "has no meaning in mode Off");
    }
    check_overrides(path, policy.overrides);
    check_boost(path + ".startupBoost", policy.boost);
  }

  void check_overrides(const std::string& path, const kube::HistoryOverrides& set) {
    auto ratio = set.oom_bump_ratio;
    if (ratio) ratio = Quantity::from_milli(ratio->milli());
    check_override(path + ".oomBumpUpRatio", ratio, Quantity::from_units(1));
    check_override(path + ".oomMinBumpUp", set.oom_min_bump, Quantity{});
    check_override(path + ".memoryAggregationIntervalSeconds", set.memory_window, 1s);
    check_override<std::int64_t>(path + ".memoryAggregationIntervalCount", set.memory_window_count,
                                 1);
  }

  void check_boost(const std::string& path, const std::optional<VpaDraft::Boost>& boost) {
    if (!boost || !require_gate(gates_.cpu_startup_boost, "CPUStartupBoost", path)) return;
    if (!boost->cpu) return;
    const auto& cpu = *boost->cpu;
    if (cpu.type == "Factor") {
      const auto field = path + ".cpu.factor";
      if (!cpu.factor) reject(ErrorType::required, field, "", "the type is Factor");
      if (cpu.factor) require_at_least<std::int64_t>(field, *cpu.factor, 1);
    } else if (cpu.type == "Quantity") {
      const auto field = path + ".cpu.quantity";
      if (!cpu.quantity) reject(ErrorType::required, field, "", "the type is Quantity");
      if (cpu.quantity) check_amount(field, Resource::cpu, *cpu.quantity);
    } else if (cpu.type.empty()) {
      reject(ErrorType::required, path + ".cpu.type", "", "");
    } else {
      reject(ErrorType::unsupported, path + ".cpu.type", printed(cpu.type),
             R"(supported values: "Factor", "Quantity")");
    }
    if (cpu.duration) check_not_negative(path + ".cpu.durationSeconds", *cpu.duration);
  }

  /// A bad value that is stored already only gets a warning, so that the VPA can still be edited.
  void check_annotations(const kube::VpaChange& change, const VpaFlags& flags) {
    constexpr std::size_t most_shown = 40;
    const auto settings = read_annotations(change.draft.annotations, flags);
    for (const auto& problem : settings.problems) {
      const auto key = problem.key.view();
      const auto value = *change.draft.annotations.find(key);
      if (problem.handling != OnBadValue::refuse ||
          (change.old && change.old->annotations.find(key) == value)) {
        warn(field_path_of(problem), problem.message);
        continue;
      }
      const auto shown =
          fmt::format("{}{}", value.substr(0, most_shown), value.size() > most_shown ? "..." : "");
      reject(ErrorType::invalid, field_path_of(problem), printed(shown), problem.message);
    }
  }

  FeatureGates gates_;
  bool is_new_;
  std::set<std::string_view> controlled_before_;
};

}  // namespace

std::optional<kube::Verdict> answer_probe(const kube::VpaChange& change, const Name& installation) {
  const auto earlier = change.draft.annotations.find(kube::answered_by_annotation);
  if (!earlier || !change.draft.has_spec) return std::nullopt;
  return kube::Verdict{
      kube::Verdict::Outcome::applied,
      kube::ModePatch{.answered_by = fmt::format("{} {}", *earlier, installation)}};
}

kube::Verdict admit_vpa(const kube::VpaChange& change, const VpaFlags& flags) {
  VpaCheck check{change, flags};
  kube::Verdict verdict{.warnings = std::move(check.warnings)};
  if (!check.errors.empty()) {
    verdict.outcome = kube::Verdict::Outcome::error;
    verdict.action = kube::Denial{std::move(check.errors)};
  } else if (change.draft.has_spec && !change.draft.mode) {
    verdict.outcome = kube::Verdict::Outcome::applied;
    verdict.action = kube::ModePatch{};
  }
  return verdict;
}

}  // namespace plumb::sizing

#include "kube/api/vpa.hpp"

#include <algorithm>

#include "kube/api/pod.hpp"
#include "kube/api/policy_vpa.hpp"
#include "kube/api/vpa_conditions.hpp"
#include "kube/base/json.hpp"
#include "kube/base/nearest.hpp"

namespace plumb::kube {
namespace {

/// Whether the field's value is `second`. An absent field means `first`. Other values are rejected.
bool says_second(const Json& field, std::string_view first, std::string_view second) {
  const auto word = field.text();
  if (!word.empty() && word != first && word != second) {
    field.reject(fmt::format("{:?} is neither {} nor {}", word, first, second));
  }
  return word == second;
}

PerResource<bool> decode_resource_names(const Json& names) {
  PerResource<bool> named;
  for (const auto name : names.items()) {
    if (const auto resource = resource_named(name.text())) named[*resource] = true;
  }
  return named;
}

std::optional<StartupBoost> decode_boost(const Json& boost) {
  if (!boost) return std::nullopt;
  const auto cpu = boost["cpu"];
  if (!cpu) return StartupBoost{};
  return StartupBoost{CpuBoost{.type = says_second(cpu["type"], "Factor", "Quantity")
                                           ? CpuBoost::Type::quantity
                                           : CpuBoost::Type::factor,
                               .factor = cpu["factor"].integer(),
                               .quantity = cpu["quantity"].quantity(),
                               .duration = cpu["durationSeconds"].seconds()}};
}

ContainerPolicy decode_policy(const Json& json) {
  ContainerPolicy policy{
      .container = json["containerName"].name(),
      .off = says_second(json["mode"], "Auto", "Off"),
      .requests_only = says_second(json["controlledValues"], "RequestsAndLimits", "RequestsOnly"),
      .min_allowed = json["minAllowed"].resource_list(),
      .max_allowed = json["maxAllowed"].resource_list(),
      .overrides = {json["oomBumpUpRatio"].quantity(), json["oomMinBumpUp"].quantity(),
                    json["memoryAggregationIntervalSeconds"].seconds(),
                    json["memoryAggregationIntervalCount"].integer()},
      .boost = decode_boost(json["startupBoost"])};
  if (const auto names = json["controlledResources"]) {
    policy.controlled = decode_resource_names(names);
    policy.names_resources = true;
  }
  return policy;
}

void decode_update_policy(const Json& policy, VpaSpec& spec) {
  if (const auto mode = policy["updateMode"]; !mode.text().empty()) {
    spec.stated_mode = update_mode_named(mode.text());
    if (!spec.stated_mode) mode.reject(fmt::format("{:?} is not a known mode", mode.text()));
  }
  spec.min_replicas = policy["minReplicas"].integer();
  spec.evict_after_oom = policy["evictAfterOOMSeconds"].seconds();
  for (const auto requirement : policy["evictionRequirements"].items()) {
    using enum EvictionRequirement::Change;
    const bool lower = says_second(requirement["changeRequirement"], "TargetHigherThanRequests",
                                   "TargetLowerThanRequests");
    spec.eviction_requirements.push_back(
        {decode_resource_names(requirement["resources"]), lower ? target_lower : target_higher});
  }
}

void decode_spec(const Json& json, VpaSpec& spec) {
  if (const auto target = json["targetRef"]) {
    spec.target =
        ObjectRef::from(target["apiVersion"].text(), target["kind"].text(), target["name"].text());
  }
  for (const auto recommender : json["recommenders"].items()) {
    spec.recommenders.push_back(recommender["name"].name());
  }
  decode_update_policy(json["updatePolicy"], spec);
  for (const auto policy : json["resourcePolicy"]["containerPolicies"].items()) {
    spec.policies.push_back(decode_policy(policy));
  }
  spec.boost = decode_boost(json["startupBoost"]);
}

void decode_status(const Json& json, VpaStatus& status) {
  status.observed_generation = json["observedGeneration"].integer();
  status.conditions = decode_conditions(json["conditions"]);
  if (!json["recommendation"]) return;
  const auto entries = json["recommendation"]["containerRecommendations"].items();
  Recommendation recommendation;
  recommendation.reserve(entries.size());
  for (const auto entry : entries) {
    recommendation.push_back({entry["containerName"].name(), entry["target"].resource_list(),
                              entry["lowerBound"].resource_list(),
                              entry["upperBound"].resource_list(),
                              entry["uncappedTarget"].resource_list()});
  }
  status.recommendation = std::move(recommendation);
}

bool may_be_meant_for_plumb(std::string_view key) {
  if (key.starts_with(annotation_prefix) || key.starts_with(post_processor_prefix)) return true;
  // The first letter rules out most keys cheaply, and prefixes such as `acme.vpa/`.
  if (key.find_first_of("pPvV") != 0) return false;
  constexpr std::array<std::string_view, 2> spellings{"plumb.vpa", "vpa.plumb"};
  return nearest(key.substr(0, key.find('/')), spellings).has_value();
}

/// Someone may have edited the target, or removed the owner reference.
void decode_origin(const Json& metadata, Vpa& vpa) {
  const auto label = metadata["labels"][policy_key].name();
  if (label.empty()) return;
  const auto is_named_for = [&](const std::optional<ObjectRef>& workload) {
    return workload && builtin_kind(*workload) && policy_vpa_name(*workload) == vpa.meta.key.name;
  };
  if (!is_named_for(vpa.spec.target) && !is_named_for(decode_controller(metadata))) return;
  vpa.policy_label = label;
  for (const auto owner : metadata["ownerReferences"].items()) {
    if (owner["controller"].flag()) vpa.owner_uid = owner["uid"].name();
  }
}

}  // namespace

std::string_view name_of(UpdateMode mode) {
  constexpr std::array<std::string_view, all_update_modes.size()> names{
      "Off", "Initial", "Recreate", "Auto", "InPlaceOrRecreate", "InPlace"};
  return names[static_cast<std::size_t>(mode)];
}

std::optional<UpdateMode> update_mode_named(std::string_view name) {
  for (const auto mode : all_update_modes) {
    if (name == name_of(mode)) return mode;
  }
  return std::nullopt;
}

const ContainerPolicy& VpaSpec::policy_for(const Name& container) const {
  static const ContainerPolicy defaults;
  const ContainerPolicy* fallback = &defaults;
  for (const auto& policy : policies) {
    if (policy.container == container) return policy;
    if (policy.container == "*") fallback = &policy;
  }
  return *fallback;
}

bool VpaSpec::sizes(const Container& container) const {
  if (container.role != ContainerRole::sidecar) return container.role == ContainerRole::app;
  return sizes_all_sidecars || policy_for(container.name).container == container.name;
}

bool VpaSpec::has_boost() const {
  const auto boosts = [](const std::optional<StartupBoost>& given) { return given && given->cpu; };
  return boosts(boost) || std::ranges::any_of(policies, boosts, &ContainerPolicy::boost);
}

const ContainerRecommendation* find(const Recommendation& recommendation, const Name& container) {
  const auto found =
      std::ranges::find(recommendation, container, &ContainerRecommendation::container);
  return found == recommendation.end() ? nullptr : &*found;
}

const Recommendation& Vpa::recommendation() const {
  static const Recommendation none;
  return status.recommendation ? *status.recommendation : none;
}

StringMap decode_vpa_annotations(const Json& object) {
  std::vector<StringMap::Entry> kept;
  for (const auto field : object["metadata"]["annotations"].fields()) {
    if (may_be_meant_for_plumb(field.key())) kept.emplace_back(field.key(), field.text());
  }
  return StringMap{std::move(kept)};
}

Vpa decode_vpa(const Json& object) {
  Vpa vpa{decode_metadata(object["metadata"]), decode_vpa_annotations(object)};
  try {
    decode_spec(object["spec"], vpa.spec);
  } catch (const DecodeError& error) {
    vpa.spec = {.target = vpa.spec.target, .recommenders = vpa.spec.recommenders};
    vpa.defect = Name{error.what()};
  }
  decode_origin(object["metadata"], vpa);
  try {
    decode_status(object["status"], vpa.status);
  } catch (const DecodeError&) {
    vpa.status.recommendation.reset();
  }
  return vpa;
}

}  // namespace plumb::kube

#include "kube/api/vpa_draft.hpp"

#include "kube/base/json.hpp"

namespace plumb::kube {
namespace {

std::optional<std::string> draft_word(const Json& field) {
  return field ? std::optional{field.str()} : std::nullopt;
}

std::vector<VpaDraft::NamedQuantity> draft_quantities(const Json& map) {
  std::vector<VpaDraft::NamedQuantity> all;
  for (const auto field : map.fields()) {
    all.push_back({std::string{field.key()}, field.quantity().value_or(Quantity{})});
  }
  return all;
}

std::optional<VpaDraft::Boost> draft_boost(const Json& boost) {
  if (!boost) return std::nullopt;
  const auto cpu = boost["cpu"];
  if (!cpu) return VpaDraft::Boost{};
  return VpaDraft::Boost{VpaDraft::Cpu{cpu["type"].str(), cpu["factor"].integer(),
                                       cpu["quantity"].quantity(),
                                       cpu["durationSeconds"].seconds()}};
}

VpaDraft::Policy draft_policy(const Json& json) {
  VpaDraft::Policy policy{
      .container = json["containerName"].str(),
      .mode = draft_word(json["mode"]),
      .min_allowed = draft_quantities(json["minAllowed"]),
      .max_allowed = draft_quantities(json["maxAllowed"]),
      .controlled_values = json["controlledValues"].str(),
      .overrides = {json["oomBumpUpRatio"].quantity(), json["oomMinBumpUp"].quantity(),
                    json["memoryAggregationIntervalSeconds"].seconds(),
                    json["memoryAggregationIntervalCount"].integer()},
      .boost = draft_boost(json["startupBoost"])};
  for (const auto name : json["controlledResources"].items()) {
    policy.controlled_resources.push_back(name.str());
  }
  return policy;
}

}  // namespace

VpaDraft decode_vpa_draft(const Json& object) {
  const auto spec = object["spec"];
  const auto update = spec["updatePolicy"];
  VpaDraft draft{.has_spec = spec.exists(),
                 .has_update_policy = update.exists(),
                 .mode = draft_word(update["updateMode"]),
                 .min_replicas = update["minReplicas"].integer(),
                 .evict_after_oom = update["evictAfterOOMSeconds"].seconds(),
                 .boost = draft_boost(spec["startupBoost"]),
                 .recommenders = spec["recommenders"].items().size(),
                 .annotations = decode_vpa_annotations(object)};
  for (const auto requirement : update["evictionRequirements"].items()) {
    for (const auto name : requirement["resources"].items()) {
      draft.eviction_resources.push_back(name.str());
    }
  }
  for (const auto policy : spec["resourcePolicy"]["containerPolicies"].items()) {
    draft.policies.push_back(draft_policy(policy));
  }
  return draft;
}

}  // namespace plumb::kube

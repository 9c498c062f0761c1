#include "kube/api/hpa.hpp"

#include <algorithm>
#include <limits>

#include "kube/base/json.hpp"

namespace plumb::kube {
namespace {

std::int32_t at_least_one(const Json& number) {
  return static_cast<std::int32_t>(std::clamp<std::int64_t>(
      number.integer().value_or(1), 1, std::numeric_limits<std::int32_t>::max()));
}

/// Like the HPA controller, this goes by the fields that are set, and not by the target's `type`.
std::optional<HpaMetric> decode_hpa_metric(const Json& metric, std::size_t index) {
  const auto source = metric["resource"] ? metric["resource"] : metric["containerResource"];
  const auto resource = resource_named(source["name"].text());
  if (!resource) return std::nullopt;
  HpaMetric decoded{.resource = *resource, .container = source["container"].name(), .index = index};
  if (const auto value = source["target"]["averageValue"].quantity()) {
    decoded.average_value = amount_of(*resource, *value);
  } else if (const auto percent = source["target"]["averageUtilization"]) {
    decoded.utilization_percent = at_least_one(percent);
  } else {
    return std::nullopt;
  }
  return decoded;
}

}  // namespace

Hpa decode_hpa(const Json& object) {
  const auto spec = object["spec"];
  const auto target = spec["scaleTargetRef"];
  Hpa hpa{
      decode_metadata(object["metadata"]),
      {ObjectRef::from(target["apiVersion"].text(), target["kind"].text(), target["name"].text()),
       at_least_one(spec["minReplicas"]), at_least_one(spec["maxReplicas"])}};
  for (std::size_t index = 0; const auto metric : spec["metrics"].items()) {
    if (auto decoded = decode_hpa_metric(metric, index++))
      hpa.spec.metrics.push_back(std::move(*decoded));
  }
  const auto owner = decode_controller(object["metadata"]);
  if (owner && owner->group == "keda.sh" && owner->kind == "ScaledObject")
    hpa.spec.scaled_object = owner->name;
  return hpa;
}

}  // namespace plumb::kube

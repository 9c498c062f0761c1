#include "kube/api/vpa_status_patch.hpp"

#include "kube/api/encode.hpp"

namespace plumb::kube {
namespace {

nlohmann::json encode_container_recommendation(const ContainerRecommendation& entry) {
  nlohmann::json json;
  json["containerName"] = entry.container.view();
  json["target"] = nlohmann::json::object();
  for (const auto& [field, list] : {std::pair{"target", &entry.target},
                                    {"lowerBound", &entry.lower_bound},
                                    {"upperBound", &entry.upper_bound},
                                    {"uncappedTarget", &entry.uncapped_target}}) {
    for (const auto resource : all_resources) {
      if (const auto& value = (*list)[resource]) {
        json[field][std::string{name_of(resource)}] = value->str();
      }
    }
  }
  return json;
}

nlohmann::json encode_condition(const Condition& condition) {
  nlohmann::json json;
  json["type"] = condition.type.view();
  json["status"] = condition.status.view();
  if (!condition.reason.empty()) json["reason"] = condition.reason.view();
  if (!condition.message.empty()) json["message"] = condition.message.view();
  if (condition.since) json["lastTransitionTime"] = format_time(*condition.since);
  if (condition.observed_generation) json["observedGeneration"] = *condition.observed_generation;
  return json;
}

}  // namespace

std::string encode_status_patch(const Vpa& vpa, const VpaStatus& status) {
  nlohmann::json patch;
  patch["metadata"]["resourceVersion"] = vpa.meta.version;
  // A list that stays null here is one that the patch removes.
  auto& conditions = patch["status"]["conditions"];
  for (const auto& condition : status.conditions) conditions.push_back(encode_condition(condition));
  if (status.recommendation && status.recommendation != vpa.status.recommendation) {
    auto& entries = patch["status"]["recommendation"]["containerRecommendations"];
    for (const auto& entry : *status.recommendation) {
      entries.push_back(encode_container_recommendation(entry));
    }
  }
  if (status.observed_generation) {
    patch["status"]["observedGeneration"] = *status.observed_generation;
  }
  return to_text(patch);
}

}  // namespace plumb::kube

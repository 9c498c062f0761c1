#include "kube/api/vpa_status_patch.hpp"

#include "kube/api/encode.hpp"
#include "kube/api/vpa_conditions.hpp"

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

}  // namespace

std::string encode_status_patch(const Vpa& vpa, const VpaStatus& status) {
  nlohmann::json patch;
  patch["metadata"]["resourceVersion"] = vpa.meta.version;
  patch["status"]["conditions"] = encode_conditions(status.conditions);
  if (status.recommendation && status.recommendation != vpa.status.recommendation) {
    // If the list stays null, the patch removes it.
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

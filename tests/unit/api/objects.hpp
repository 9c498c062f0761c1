#pragma once

#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "kube/base/base64.hpp"
#include "kube/base/resources.hpp"
#include "tests/unit/results.hpp"

namespace plumb::kube {

// GoogleTest looks for this name.
// NOLINTNEXTLINE(readability-identifier-naming)
inline void PrintTo(const Quantity& quantity, std::ostream* out) { *out << quantity.str(); }

}  // namespace plumb::kube

namespace plumb::objects {

using results::error_of;
using results::must;

inline kube::Quantity quantity(std::string_view text) { return must(kube::Quantity::parse(text)); }

/// From `CPU/MEMORY`, where either may be empty.
inline kube::ResourceList amounts(std::string_view text) {
  kube::ResourceList list;
  const auto parts = kube::split(text, "/");
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (!parts[i].empty()) list[all_resources.at(i)] = quantity(parts[i]);
  }
  return list;
}

inline std::string spelled(const kube::ResourceList& list) {
  return (list.cpu ? list.cpu->str() : "") + "/" + (list.memory ? list.memory->str() : "");
}

/// `100m/1Gi 200m/` is a request for both resources and a limit on CPU.
inline std::string spelled(const kube::Requirements& resources) {
  if (resources.limits == kube::ResourceList{}) return spelled(resources.requests);
  return spelled(resources.requests) + " " + spelled(resources.limits);
}

/// The reverse of `spelled`.
inline kube::Requirements requirements(std::string_view text) {
  auto parts = kube::split(text, " ");
  parts.resize(2);
  return {amounts(parts[0]), amounts(parts[1])};
}

inline std::vector<nlohmann::json> recorded_cases(std::string_view file) {
  std::ifstream lines{fmt::format("{}/tests/vectors/{}", PLUMB_SOURCE_DIR, file)};
  std::vector<nlohmann::json> cases;
  for (std::string line; std::getline(lines, line);) cases.push_back(nlohmann::json::parse(line));
  return cases;
}

/// An AdmissionReview for the creation of `object` in the namespace `shop`.
inline nlohmann::json review_of(const nlohmann::json& object) {
  const bool is_pod = object.value("kind", "Pod") == "Pod";
  const auto* group = is_pod ? "" : "autoscaling.k8s.io";
  const auto* plural = is_pod ? "pods" : "verticalpodautoscalers";
  return {{"request",
           {{"uid", "review-1"},
            {"namespace", "shop"},
            {"operation", "CREATE"},
            {"requestKind", {{"group", group}, {"kind", object.value("kind", "Pod")}}},
            {"resource", {{"group", group}, {"version", "v1"}, {"resource", plural}}},
            {"object", object}}}};
}

/// What the API server makes of `object` given the webhook's reply.
inline nlohmann::json patched_by(const std::string& reply, const nlohmann::json& object) {
  const auto response = nlohmann::json::parse(reply).at("response");
  if (!response.contains("patch")) return object;
  return object.patch(
      nlohmann::json::parse(must(kube::decode_base64(response["patch"].get<std::string>()))));
}

}  // namespace plumb::objects

#include <algorithm>

#include "kube/api/encode.hpp"
#include "tests/e2e/suites/suites.hpp"

namespace plumb::e2e {
namespace {

// A boost is of one type or the other, so it takes two objects to have every field.
constexpr std::array<std::string_view, 2> boosts{
    R"("cpu": {"type": "Factor", "factor": 2, "durationSeconds": 10})",
    R"("cpu": {"type": "Quantity", "quantity": "500m", "durationSeconds": 10})"};

constexpr std::string_view full_spec = R"(
  "targetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"},
  "recommenders": [{"name": "nobody"}],
  "updatePolicy": {
    "updateMode": "InPlace", "minReplicas": 1, "evictAfterOOMSeconds": 60,
    "evictionRequirements": [{"resources": ["cpu"], "changeRequirement": "TargetLowerThanRequests"}]},
  "resourcePolicy": {"containerPolicies": [{
    "containerName": "*", "mode": "Auto",
    "minAllowed": {"cpu": "0.05", "memory": 1000000}, "maxAllowed": {"cpu": 4, "memory": "1e10"},
    "controlledResources": ["cpu", "memory"], "controlledValues": "RequestsOnly",
    "oomBumpUpRatio": "1.5", "oomMinBumpUp": "100Mi",
    "memoryAggregationIntervalSeconds": 3600, "memoryAggregationIntervalCount": 24}]})";

constexpr std::string_view full_status = R"(
  "observedGeneration": 1,
  "recommendation": {"containerRecommendations": [{
    "containerName": "first", "target": {"cpu": "587m"}, "lowerBound": {"cpu": 0},
    "upperBound": {"cpu": "100G"}, "uncappedTarget": {"memory": "628694712320m"}}]},
  "conditions": [{
    "type": "LowConfidence", "status": "True", "reason": "Young", "message": "An hour of history",
    "lastTransitionTime": "2026-01-02T03:04:05Z", "observedGeneration": 1}])";

constexpr std::string_view full_checkpoint = R"(
  "spec": {"vpaObjectName": "full-0", "containerName": "first"},
  "status": {
    "version": "v3", "totalSamplesCount": 3, "lastUpdateTime": "2026-01-02T03:04:05Z",
    "firstSampleStart": null, "lastSampleStart": "2026-01-02T03:04:05Z",
    "cpuHistogram": {"referenceTimestamp": null, "totalWeight": 0.25, "bucketWeights": {"25": 10000}},
    "memoryHistogram": {
      "referenceTimestamp": "2026-01-02T00:00:00Z", "totalWeight": 3, "bucketWeights": {"0": 1}}})";

/// Every field that the installed CRD declares must be in one of `objects`. In the first item of
/// a list, that is.
void expect_every_field(const Scenario& it, const kube::Kind& kind,
                        const std::vector<Document>& objects) {
  const auto definition = it.admin().get(
      "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/" + kind.qualified_plural());
  std::vector<std::pair<std::string, Document>> unvisited;
  unvisited.emplace_back("", field(definition, "/spec/versions/0/schema/openAPIV3Schema"));
  expect(unvisited.front().second.contains("properties"), "{} has no schema", kind.name);
  while (!unvisited.empty()) {
    auto [pointer, schema] = std::move(unvisited.back());
    unvisited.pop_back();
    const Document::json_pointer path{pointer};
    expect(
        std::ranges::any_of(objects, [&](const Document& object) { return object.contains(path); }),
        "no {} here has {}", kind.name, pointer);
    if (schema.contains("items")) unvisited.emplace_back(pointer + "/0", schema["items"]);
    for (const auto& property : schema["properties"].items()) {
      unvisited.emplace_back(fmt::format("{}/{}", pointer, property.key()), property.value());
    }
  }
}

void expect_kept_whole(const Document& stored, const Document& sent) {
  for (const auto* part : {"spec", "status"}) expect_equal(part, stored[part], sent[part]);
}

void definitions_keep_every_field(Scenario& it) {
  std::vector<Document> autoscalers;
  for (const auto boost : boosts) {
    const Name name{fmt::format("full-{}", autoscalers.size())};
    auto sent = kube::new_object(kinds::vpa, {.name = name});
    sent["spec"] = members(full_spec);
    sent["spec"]["startupBoost"] = members(boost);
    sent["spec"]["resourcePolicy"]["containerPolicies"][0]["startupBoost"] = members(boost);
    sent["status"] = members(full_status);
    it.create(kinds::vpa, sent);
    expect_kept_whole(it.admin().patch(it.path(kinds::vpa, name.view(), "status"), sent), sent);
    autoscalers.push_back(sent);
  }
  expect_every_field(it, kinds::vpa, autoscalers);

  auto checkpoint = kube::new_object(kinds::checkpoint, {.name = Name{"full-0-first"}});
  checkpoint.update(members(full_checkpoint));
  expect_kept_whole(it.create(kinds::checkpoint, checkpoint), checkpoint);
  expect_every_field(it, kinds::checkpoint, std::vector<Document>(1, checkpoint));
}

}  // namespace

// It passes on both sets of CRDs only if they declare, and keep, the same fields.
void add_schema_cases(Suite& suite) {
  suite.add("TheCrdsKeepAnObjectThatHasEveryField", definitions_keep_every_field);
}

}  // namespace plumb::e2e

#include <gmock/gmock.h>

#include "kube/api/dry_run_vpa.hpp"
#include "kube/api/object.hpp"
#include "tests/unit/api/objects.hpp"

namespace plumb::kube {
namespace {

template <class Pointer>
Pointer object_with(const Kind& kind, std::string_view members) {
  return objects::must(parse_as<Pointer>(
      kind, fmt::format(
                R"({{"metadata": {{"name": "big", "labels": {{"zone": "a", "cores": "8"}}}}, {}}})",
                members)));
}

bool may_run_on(std::string_view pod_spec, std::string_view node_spec = "") {
  const auto pod = object_with<PodPtr>(kinds::pod, fmt::format(R"("spec": {{{}}})", pod_spec));
  const auto node = object_with<NodePtr>(kinds::node, fmt::format(R"("spec": {{{}}})", node_spec));
  return Placement{pod->placement}.allows(*node);
}

TEST(Placements, FollowTheNodeSelector) {
  EXPECT_TRUE(may_run_on(""));
  EXPECT_TRUE(may_run_on(R"("nodeSelector": {"zone": "a"})"));
  EXPECT_FALSE(may_run_on(R"("nodeSelector": {"zone": "a", "gpu": "yes"})"));
}

TEST(Placements, OfADaemonSetsPodsAreAlikeOnEveryNode) {
  const auto placement_on = [](std::string_view node) {
    const auto text = fmt::format(
        R"({{"metadata": {{"ownerReferences": [
              {{"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "logs", "controller": true}}]}},
            "spec": {{"tolerations": [{{"key": "gpu", "operator": "Exists"}}],
              "affinity": {{"nodeAffinity": {{"requiredDuringSchedulingIgnoredDuringExecution": {{
                "nodeSelectorTerms": [{{"matchFields": [
                  {{"key": "metadata.name", "operator": "In", "values": ["{}"]}}]}}]}}}}}}}}}})",
        node);
    return objects::must(parse_as<PodPtr>(kinds::pod, text))->placement;
  };
  EXPECT_EQ(placement_on("a"), placement_on("b"));
  const Placement placement{placement_on("a")};
  EXPECT_TRUE(placement.allows({.taints = {{Name{"gpu"}, {}, Name{"NoSchedule"}}}}));
  EXPECT_FALSE(placement.allows({.taints = {{Name{"repair"}, {}, Name{"NoSchedule"}}}}));
}

TEST(Placements, NeedOneTermOfTheAffinityToHoldInFull) {
  const auto on = [](std::string_view key, std::string_view op, std::string_view values = "") {
    return fmt::format(R"({{"key": "{}", "operator": "{}", "values": [{}]}})", key, op, values);
  };
  const auto labels = [](const std::string& all) {
    return R"({"matchExpressions": [)" + all + "]}";
  };
  const auto fields = [](const std::string& all) { return R"({"matchFields": [)" + all + "]}"; };
  const std::vector<std::pair<std::string, bool>> rows{
      {labels(on("zone", "In", R"("b", "a")")), true},
      {labels(on("zone", "In", R"("")")), false},
      {labels(on("zone", "NotIn", R"("a")")), false},
      {labels(on("gpu", "NotIn", R"("a")")), true},
      {labels(on("zone", "Exists")), true},
      {labels(on("zone", "DoesNotExist")), false},
      {labels(on("cores", "Gt", R"("7")")), true},
      {labels(on("cores", "Lt", R"("8")")), false},
      {labels(on("zone", "Exists") + "," + on("gpu", "Exists")), false},
      {labels(on("gpu", "Exists")) + "," + labels(on("zone", "Exists")), true},
      {fields(on("metadata.name", "In", R"("big")")), true},
      {fields(on("metadata.name", "In", R"("small")")), false},
      {fields(on("metadata.name", "NotIn", R"("small")")), true},
      {"{}", false}};
  for (const auto& [terms, allows] : rows) {
    EXPECT_EQ(may_run_on(
                  R"("affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution":
                            {"nodeSelectorTerms": [)" +
                  terms + "]}}}"),
              allows)
        << terms;
  }
}

TEST(Placements, MustTolerateEveryTaintThatKeepsPodsOff) {
  constexpr auto taints = R"("taints": [{"key": "team", "value": "x", "effect": "NoSchedule"},
                                        {"key": "old", "effect": "PreferNoSchedule"}])";
  const std::vector<std::pair<std::string, bool>> rows{
      {"", false},
      {R"({"key": "team", "value": "x"})", true},
      {R"({"key": "team", "value": "y"})", false},
      {R"({"key": "team", "operator": "Exists"})", true},
      {R"({"key": "team", "operator": "Exists", "effect": "NoExecute"})", false},
      {R"({"operator": "Exists"})", true}};
  for (const auto& [tolerations, allows] : rows) {
    EXPECT_EQ(may_run_on(R"("tolerations": [)" + tolerations + "]", taints), allows) << tolerations;
  }
  EXPECT_FALSE(may_run_on("", R"("unschedulable": true)"));
}

TEST(Placements, AllowNothingIfUnreadable) { EXPECT_FALSE(Placement{Name{"{"}}.allows({})); }

TEST(QuotaObjects, AreReadFromTheStatusInEitherSpelling) {
  const auto quota = object_with<QuotaPtr>(kinds::quota, R"("spec": {"hard": {"cpu": "9"}},
      "status": {"hard": {"cpu": "2", "requests.cpu": "3", "memory": "1Gi", "limits.memory": "4Gi"},
                 "used": {"requests.cpu": "1"}})");
  EXPECT_EQ(objects::spelled(quota->hard), "2/1Gi /4Gi");
  EXPECT_EQ(objects::spelled(quota->used), "1/");
}

TEST(HpaObjects, KeepTheMetricsOfCpuAndMemoryWithTheirPlace) {
  const auto hpa =
      object_with<HpaPtr>(kinds::hpa, R"("spec": {"minReplicas": 0, "maxReplicas": 7, "metrics": [
      {"external": {"metric": {"name": "queue"}}},
      {"resource": {"name": "cpu", "target": {"averageUtilization": 60}}},
      {"resource": {"name": "memory", "target": {"averageValue": "1Gi"}}},
      {"containerResource": {"name": "memory", "container": "app", "target": {"averageUtilization": 9}}},
      {"pods": {"metric": {"name": "cpu"}}}]})");
  const std::vector<HpaMetric> expected{{Resource::cpu, {}, 60, {}, 1},
                                        {Resource::memory, {}, 0, {1 << 30}, 2},
                                        {Resource::memory, Name{"app"}, 9, {}, 3}};
  EXPECT_EQ(hpa->spec.metrics, expected);
  EXPECT_EQ(hpa->spec.min_replicas, 1);
  EXPECT_EQ(hpa->spec.max_replicas, 7);
}

TEST(WebhookProbes, PassOnlyIfTheyComeBackWithAMode) {
  auto probe = nlohmann::json::parse(encode_dry_run_vpa(Name{"shop"}));
  probe["metadata"]["name"] = "plumb-probe-abcde";
  EXPECT_FALSE(dry_run_vpa_was_mutated(probe.dump()));
  EXPECT_FALSE(dry_run_vpa_was_mutated("<html>"));
  probe["spec"]["updatePolicy"]["updateMode"] = "Recreate";
  EXPECT_TRUE(dry_run_vpa_was_mutated(probe.dump()));
}

TEST(WebhookProbes, PassForAnInstallationOnlyIfItsOwnWebhookHasAnswered) {
  auto probe = nlohmann::json::parse(encode_dry_run_vpa(Name{"shop"}));
  probe["spec"]["updatePolicy"]["updateMode"] = "Recreate";
  EXPECT_FALSE(dry_run_vpa_was_mutated(probe.dump(), Name{"ops/plumb"}));
  auto& answers = probe["metadata"]["annotations"][std::string{answered_by_annotation}];
  answers = " ops/plumb-batch";
  EXPECT_FALSE(dry_run_vpa_was_mutated(probe.dump(), Name{"ops/plumb"}));
  answers = " ops/plumb-batch ops/plumb";
  EXPECT_TRUE(dry_run_vpa_was_mutated(probe.dump(), Name{"ops/plumb"}));
}

}  // namespace
}  // namespace plumb::kube

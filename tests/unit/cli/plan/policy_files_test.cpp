#include "cli/plan/policy_files.hpp"

#include <gmock/gmock.h>

namespace plumb::cli::plan {
namespace {

constexpr std::string_view policy_head =
    "apiVersion: plumb.vpa/v1alpha1\nkind: SizingPolicy\nmetadata: {name: prod}\n";

/// The errors, or else the names of the policies.
std::string outcome_of(std::string_view text) {
  PolicyFiles files{{}};
  files.add("p.yaml", text);
  std::string said;
  for (const auto& error : files.errors) said += error.message + "\n";
  if (!said.empty()) return said;
  for (const auto& policy : files.policies) said += policy->name().str();
  return said;
}

TEST(PolicyFiles, AreReadAmongOtherObjectsAndFromLists) {
  EXPECT_EQ(outcome_of(policy_head), "prod");
  EXPECT_EQ(outcome_of(fmt::format("kind: Service\n---\n# note\n---\n{}status: {{covered: 1}}\n",
                                   policy_head)),
            "prod");
  EXPECT_EQ(outcome_of(R"({"kind": "List", "items": [{"apiVersion": "plumb.vpa/v1alpha1",
                           "kind": "SizingPolicy", "metadata": {"name": "a"}, "spec": null}]})"),
            "a");
}

TEST(PolicyFiles, ABadSpecGetsAnErrorThatNamesTheField) {
  for (const auto& [spec, words] : std::vector<std::pair<std::string, std::string>>{
           {"priorty: 1",
            "p.yaml:1: SizingPolicy \"prod\": spec.priorty: unknown field; did you mean priority?"},
           {"priority: high", "spec.priority: must be an integer"},
           {"priority: 3000000000", "spec.priority: must be at most 2147483647"},
           {"percent: -1", "spec.percent: must be at least 0"},
           {"kinds: Deployment", "spec.kinds: must be an array"},
           {"kinds: []", "spec.kinds: is empty"},
           {"kinds: [Job, Job]", "spec.kinds[1]: repeats"},
           {"updatePolicy: {updateMode: Off}", "write \"Off\" in quotes"},
           {"updatePolicy: {updateMode: Always}", "updateMode: \"Always\" is not one of Off,"},
           {"updatePolicy: {updateMode: InPlace}", "spec.updatePolicy.updateMode"},
           {"resourcePolicy: {containerPolicies: [{mode: Auto}]}",
            "[0].containerName: is required"},
           {"resourcePolicy: {containerPolicies: [{containerName: a, minAllowed: {cpu: 2}, "
            "maxAllowed: {cpu: 1}}]}",
            "spec.resourcePolicy.containerPolicies[0]"},
           {"resourcePolicy: {containerPolicies: [{containerName: a, minAllowed: {cpu: lots}}]}",
            "minAllowed"},
           {"namespaceSelector: {env: prod}", "spec.namespaceSelector.env: unknown field"},
           {"workloadSelector: {matchLabels: {tier: 1}}", "matchLabels.tier: must be a string"},
           {"minHistory: 7d", "spec.minHistory: \"7d\" is not a duration"},
           {"limits: {cpu: none}", "spec.limits.cpu: \"none\" does not match"},
           {"limits: {memory: 0.5x}", "spec.limits: \"0.5x\" is not a multiple from 1x"},
           {"decreaseWindows: ['22:00-05:00 Mars/Base']", "spec.decreaseWindows: \"Mars/Base\""}}) {
    EXPECT_THAT(outcome_of(fmt::format("{}spec: {{{}}}", policy_head, spec)),
                testing::HasSubstr(words));
  }
}

TEST(PolicyFiles, AnythingElseThatIsWrongIsNamedToo) {
  const std::string head{policy_head};
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {"", "p.yaml has no SizingPolicy"},
           {"policies: {a: {}}", "p.yaml has no SizingPolicy"},
           {"{apiVersion: plumb.vpa/v1, kind: SizingPolicy}",
            "apiVersion: must be plumb.vpa/v1alpha1"},
           {"{apiVersion: plumb.vpa/v1alpha1, kind: Policy}", "kind: must be SizingPolicy"},
           {"{apiVersion: plumb.vpa/v1alpha1, kind: SizingPolicy, metadata: 1}", "metadata.name"},
           {head + "percent: 5", "percent: unknown field; does it belong in spec?"},
           {head + "spec: {percent: 5, percent: 6}", "percent"},
           {fmt::format("{0}---\n{0}", head), "an earlier policy has the same name"}}) {
    EXPECT_THAT(outcome_of(text), testing::HasSubstr(words));
  }
}

}  // namespace
}  // namespace plumb::cli::plan

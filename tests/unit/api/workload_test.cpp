#include <gmock/gmock.h>

#include "kube/api/object.hpp"
#include "tests/unit/api/objects.hpp"

namespace plumb::kube {
namespace {

using objects::must;

TEST(Workloads, SayHowManyPodsTheyWouldReplace) {
  const std::vector<std::tuple<const Kind*, std::string_view, std::optional<std::int64_t>>> cases{
      {&kinds::replica_set, R"({"spec":{"replicas":3}})", 3},
      {&kinds::daemon_set, R"({"status":{"desiredNumberScheduled":10,"numberReady":2}})", 10},
      {&kinds::cron_job, "{}", std::nullopt},
      {&kinds::job, "{}", 1},
      {&kinds::job, R"({"spec":{"parallelism":4,"suspend":true}})", 0},
      {&kinds::job, R"({"spec":{"parallelism":4,"completions":9}})", 4},
      {&kinds::job, R"({"spec":{"parallelism":4,"completions":9},"status":{"succeeded":7}})", 2},
      {&kinds::job, R"({"spec":{"parallelism":4,"completions":2},"status":{"succeeded":7}})", 0},
      {&kinds::job, R"({"spec":{"parallelism":4}})", 4},
      {&kinds::job, R"({"spec":{"parallelism":4},"status":{"succeeded":1}})", 0}};
  for (const auto& [kind, text, wanted] : cases) {
    EXPECT_EQ(must(parse_as<WorkloadPtr>(*kind, text))->wanted_pods, wanted) << text;
  }
}

TEST(Workloads, SayHowManyEvictionsAJobSurvives) {
  const auto policy = [](std::string_view action) {
    return fmt::format(R"({{"spec":{{"podFailurePolicy":{{"rules":[{{"action":"{}",
        "onPodConditions":[{{"type":"DisruptionTarget","status":"True"}}]}}]}}}}}})",
                       action);
  };
  const std::vector<std::pair<std::string, std::optional<std::int32_t>>> cases{
      {R"({"spec":{"backoffLimit":0}})", 0},
      {R"({"spec":{"backoffLimit":2},"status":{"failed":3}})", 0},
      {R"({"status":{"failed":1,"uncountedTerminatedPods":{"failed":["a","b"]}}})", 3},
      {R"({"spec":{"backoffLimit":2147483647,"backoffLimitPerIndex":1}})", 1},
      {policy("Count"), 6},
      {policy("FailJob"), 0},
      {policy("Ignore"), std::nullopt}};
  for (const auto& [text, spare] : cases)
    EXPECT_EQ(must(parse_as<WorkloadPtr>(kinds::job, text))->spare_failures, spare) << text;
  EXPECT_FALSE(must(parse_as<WorkloadPtr>(kinds::deployment, "{}"))->spare_failures);
}

TEST(Workloads, GoByTheFirstRuleOfAJobThatAnEvictedPodMatches) {
  const auto on_codes = [](std::string_view action, std::string_view op, std::string_view values,
                           std::string_view container = "") {
    return fmt::format(R"({{"action":"{}","onExitCodes":{{"operator":"{}","values":[{}]{}}}}})",
                       action, op, values,
                       container.empty() ? "" : fmt::format(R"(,"containerName":"{}")", container));
  };
  const std::string ignore =
      R"({"action":"Ignore","onPodConditions":[{"type":"DisruptionTarget"}]})";
  const auto fail = on_codes("FailJob", "NotIn", "40,41,42");
  const std::vector<std::pair<std::vector<std::string>, std::optional<std::int32_t>>> cases{
      {{fail}, 0},
      {{fail, ignore}, 0},
      {{ignore, fail}, std::nullopt},
      {{on_codes("FailJob", "In", "42")}, 6},
      {{on_codes("FailJob", "NotIn", "137,143"), ignore}, std::nullopt},
      {{on_codes("FailIndex", "In", "137"), ignore}, 0},
      {{on_codes("Count", "In", "137,143"), fail}, 6},
      {{on_codes("Ignore", "In", "143")}, 6},
      {{on_codes("Ignore", "In", "137,143", "main"), fail}, std::nullopt},
      {{on_codes("Ignore", "In", "137,143", "setup"), fail}, 0},
      {{on_codes("Retry", "In", "137,143"), ignore}, std::nullopt},
      {{R"({"action":"FailJob","onPodConditions":[{"type":"Ready","status":"False"}]})", ignore},
       0},
      {{R"({"action":"FailJob","onPodConditions":[{"type":"ConfigIssue"}]})"}, 6}};
  for (const auto& [rules, spare] : cases) {
    const auto text = fmt::format(R"({{"spec":{{"podFailurePolicy":{{"rules":[{}]}},
        "template":{{"spec":{{"containers":[{{"name":"main"}}]}}}}}}}})",
                                  fmt::join(rules, ","));
    EXPECT_EQ(must(parse_as<WorkloadPtr>(kinds::job, text))->spare_failures, spare) << text;
  }
}

TEST(Workloads, HaveTheSelectorOfTheirKind) {
  const std::vector<std::tuple<const Kind*, std::string_view, std::string_view>> cases{
      {&kinds::deployment, R"({"spec":{"selector":{"matchLabels":{"a":"b"}}}})", "a=b"},
      {&kinds::replication_controller, R"({"spec":{"selector":{"c":"d","a":"b"}}})", "a=b,c=d"},
      {&kinds::cron_job,
       R"({"spec":{"jobTemplate":{"spec":{"template":{"metadata":{"labels":{"a":"b"}}}}}}})",
       "a=b"},
      {&kinds::cron_job, "{}", ""}};
  for (const auto& [kind, text, selector] : cases) {
    EXPECT_EQ(must(parse_as<WorkloadPtr>(*kind, text))->selector.view(), selector);
  }
}

TEST(PressureEvictions, NameTheContainersThatUsedTooMuchMemory) {
  const auto offending_containers = [](std::string_view change) {
    auto event = R"({"reason":"Evicted","involvedObject":{"kind":"Pod"},"metadata":{"annotations":{
      "offending_containers":"a,b,c,d","offending_containers_usage":"1Ki,2Ki,much,4Ki",
      "starved_resource":"memory,ephemeral-storage,memory,memory"}}})"_json;
    event.merge_patch(nlohmann::json::parse(change));
    const auto eviction = must(parse_as<PressureEvictionPtr>(kinds::event, event.dump()));
    std::string text;
    for (const auto& [container, memory] : eviction->offending_containers) {
      text += fmt::format("{}={};", container, memory.value);
    }
    return text;
  };
  EXPECT_EQ(offending_containers("{}"), "a=1024;d=4096;");
  EXPECT_EQ(offending_containers(R"({"reason":"Killing"})"), "");
  EXPECT_EQ(offending_containers(R"({"involvedObject":{"kind":"Node"}})"), "");
  EXPECT_EQ(offending_containers(R"({"metadata":{"annotations":{"starved_resource":"memory"}}})"),
            "a=1024;b=2048;d=4096;");
  EXPECT_EQ(offending_containers(R"({"metadata":{"annotations":{"starved_resource":"pids"}}})"),
            "");
  EXPECT_EQ(
      offending_containers(R"({"metadata":{"annotations":{"starved_resource":"memory,memory"}}})"),
      "");
  EXPECT_EQ(offending_containers(R"({"metadata":null})"), "");
}

}  // namespace
}  // namespace plumb::kube

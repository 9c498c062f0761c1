#include <gmock/gmock.h>

#include "kube/api/limit_range.hpp"
#include "kube/api/pod.hpp"
#include "kube/api/server.hpp"
#include "kube/api/vpa.hpp"
#include "kube/base/json.hpp"
#include "tests/unit/api/objects.hpp"

namespace plumb::kube {
namespace {

using objects::error_of;
using objects::must;
using objects::spelled;
using testing::HasSubstr;

constexpr std::string_view running_pod = R"({
  "metadata": {"namespace": "shop", "name": "web-1", "uid": "u1", "labels": {"app": "web"},
    "annotations": {"vpaObservedContainers": "app", "other": "dropped"},
    "ownerReferences": [{"apiVersion": "v1", "kind": "Node", "name": "n1"},
      {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "controller": true}]},
  "spec": {"resources": {"limits": {"cpu": 4}},
    "initContainers": [{"name": "setup"}, {"name": "proxy", "restartPolicy": "Always"}],
    "containers": [{"name": "app",
      "resizePolicy": [{"resourceName": "memory", "restartPolicy": "RestartContainer"}],
      "resources": {"requests": {"cpu": 0.25, "memory": " 1Gi ", "nvidia.com/gpu": "1"}}}]},
  "status": {"phase": "Running",
    "conditions": [
      {"type": "Ready", "status": "True", "lastTransitionTime": "2026-01-01T00:00:10Z"},
      {"type": "PodResizeInProgress", "status": "True"},
      {"type": "PodResizePending", "status": "True", "reason": "Deferred"}],
    "containerStatuses": [{"name": "gone"}, {"name": "app",
      "resources": {"requests": {"cpu": "100m"}},
      "lastState": {"terminated": {"reason": "OOMKilled", "startedAt": "2026-01-01T00:00:00Z",
                                   "finishedAt": "2026-01-01T00:00:05Z"}}}]}})";

TEST(PodDecoding, KeepsTheControllerAndOnlyTheAnnotationsThatAreRead) {
  const auto pod = must(decode(running_pod, decode_pod));
  EXPECT_EQ(fmt::format("{}", pod.meta.key), "shop/web-1");
  EXPECT_EQ(pod.controller, ObjectRef::from("apps/v1", "ReplicaSet", "web"));
  EXPECT_EQ(pod.labels.find("app"), "web");
  EXPECT_EQ(pod.annotations, (StringMap{{"vpaObservedContainers", "app"}}));
}

TEST(PodDecoding, KnowsWhichContainersCameAfterTheWebhook) {
  for (const auto& [observed, is_injected] :
       {std::pair{"logs, app", false}, {"logs", true}, {"", true}, {"logs,proxy", false}}) {
    const auto json =
        fmt::format(R"({{"metadata": {{"annotations": {{"vpaObservedContainers": "{}"}}}},
        "spec": {{"containers": [{{"name": "app"}}], "initContainers": [{{"name": "setup"}}]}}}})",
                    observed);
    const auto pod = must(decode(json, decode_pod));
    EXPECT_EQ(pod.containers[0].is_injected, is_injected) << observed;
    EXPECT_FALSE(pod.containers[1].is_injected);
  }
}

TEST(PodDecoding, ListsAppContainersFirstAndPrefersWhatTheKubeletApplied) {
  const auto pod = must(decode(running_pod, decode_pod));
  ASSERT_EQ(pod.containers.size(), 3);
  EXPECT_EQ(pod.containers[1].role, ContainerRole::init);
  EXPECT_EQ(pod.containers[2].role, ContainerRole::sidecar);
  const auto& app = pod.containers[0];
  EXPECT_EQ(spelled(app.spec), "250m/1Gi");
  EXPECT_EQ(spelled(app.current()), "100m/");
  EXPECT_EQ(app.declared, (DeclaredResources{true, true, false}));
  EXPECT_EQ(app.restarts_on_resize, (PerResource<bool>{false, true}));
  EXPECT_EQ(spelled(*pod.pod_level), "/ 4/");
}

TEST(PodDecoding, ReadsReadinessKillsAndAPendingResizeBeforeARunningOne) {
  const auto pod = must(decode(running_pod, decode_pod));
  EXPECT_EQ(format_time(pod.ready_since.value()), "2026-01-01T00:00:10Z");
  EXPECT_EQ(pod.resize, ResizeState::deferred);
  const auto kill = pod.containers[0].oom_kill.value();
  EXPECT_EQ(kill.finished - kill.started, 5s);
  EXPECT_FALSE(pod.containers[0].is_stopped);
}

TEST(PodDecoding, CountsAResizeConditionOnlyForTheSpecThatItAnswers) {
  const auto with = [](std::string_view observed) {
    return must(decode(fmt::format(R"({{"metadata":{{"generation":3}},"status":{{"conditions":[
        {{"type":"PodResizePending","status":"True","reason":"Infeasible","message":"no"{}}}]}}}})",
                                   observed),
                       decode_pod));
  };
  EXPECT_EQ(with(R"(,"observedGeneration":2)").resize, ResizeState::none);
  const auto answered = with(R"(,"observedGeneration":3)");
  EXPECT_EQ(answered.resize, ResizeState::infeasible);
  EXPECT_EQ(answered.resize_message.view(), "no");
  EXPECT_FALSE(answered.resize_may_be_stale);
  EXPECT_EQ(with("").resize, ResizeState::infeasible);
  EXPECT_TRUE(with("").resize_may_be_stale);
}

TEST(PodDecoding, DoesNotTakeThePodsLimitForAContainers) {
  const auto pod = must(decode(R"({"spec":{"resources":{"limits":{"cpu":"1","memory":"1Gi"}},
      "containers":[{"name":"app","resources":{"limits":{"memory":"50Mi"}}}]},
      "status":{"containerStatuses":[{"name":"app",
          "resources":{"limits":{"cpu":"1","memory":"50Mi"}}}]}})",
                               decode_pod));
  EXPECT_EQ(spelled(pod.containers[0].current().limits), "/50Mi");
}

TEST(PodDecoding, ReadsWhenItWasResizedAndSinceWhenNoNodeFits) {
  const auto with = [](std::string_view reason) {
    return must(decode(fmt::format(R"({{"metadata":{{"managedFields":[
        {{"subresource":"resize","time":"2026-01-01T00:00:01Z"}},
        {{"subresource":"status","time":"2026-01-01T00:00:02Z"}}]}},
        "status":{{"conditions":[{{"type":"PodScheduled","status":"False","reason":"{}",
                                   "lastTransitionTime":"2026-01-01T00:00:03Z"}}]}}}})",
                                   reason),
                       decode_pod));
  };
  EXPECT_EQ(format_time(with("").resized_at), "2026-01-01T00:00:01Z");
  EXPECT_EQ(format_time(with("Unschedulable").unschedulable_since.value()), "2026-01-01T00:00:03Z");
  EXPECT_FALSE(with("SchedulingGated").unschedulable_since);
}

TEST(PodDecoding, TakesNoPodThatWasToldToStopForASuccess) {
  const auto succeeded = [](std::string_view change) {
    auto pod = R"({"spec":{"containers":[{"name":"app"}]},"status":{"phase":"Succeeded",
        "containerStatuses":[{"name":"app",
            "state":{"terminated":{"finishedAt":"2026-01-01T00:00:01Z"}}}]}})"_json;
    pod.merge_patch(nlohmann::json::parse(change));
    return must(decode(pod.dump(), decode_pod)).succeeded_at.has_value();
  };
  EXPECT_TRUE(succeeded("{}"));
  EXPECT_FALSE(succeeded(R"({"metadata":{"deletionTimestamp":"2026-01-01T00:00:00Z"}})"));
  EXPECT_FALSE(
      succeeded(R"({"status":{"conditions":[{"type":"DisruptionTarget","status":"True"}]}})"));
}

TEST(ServerDecoding, GoesByWhatIsServedAndByTheEmulatedRelease) {
  const auto old = with_replies({}, R"({"minor":"29+"})", R"({"resources":[{"name":"pods"}]})");
  EXPECT_EQ(old, (ServerFeatures{Release{29}, false}));
  EXPECT_EQ(with_replies(old, "connection refused", R"({"kind":"Status"})"), old);
  const auto* const resizing = R"({"resources":[{"name":"pods/resize"}]})";
  EXPECT_TRUE(with_replies(old, R"({"minor":"36"})", resizing).resizes_pod_level());
  const auto emulating = with_replies(old, R"({"minor":"36","emulationMinor":"35"})", resizing);
  EXPECT_TRUE(emulating.resizes);
  EXPECT_FALSE(emulating.resizes_pod_level());
}

TEST(PodDecoding, NamesTheFieldThatIsMalformed) {
  const std::map<std::string, std::string> refusals{
      {"{", "not JSON"},
      {"[]", "expected an object"},
      {std::string(300, '[') + std::string(300, ']'), "nested over 256 deep"},
      {R"({"metadata":{"name":7}})", "name: expected a string"},
      {R"({"spec":{"containers":{}}})", "containers: expected a list"},
      {R"({"spec":{"resources":{"limits":{"cpu":"1K"}}}})", R"(cpu: "1K" is not a quantity)"},
      {R"({"status":{"startTime":"noon"}})", R"(startTime: "noon" is not)"}};
  for (const auto& [text, why] : refusals) {
    EXPECT_THAT(error_of(decode(text, decode_pod)), HasSubstr(why));
  }
}

TEST(VpaDecoding, ChoosesTheFirstNamedPolicyElseTheLastWildcard) {
  const auto vpa = must(decode(R"({"spec":{"resourcePolicy":{"containerPolicies":[
      {"containerName":"*","mode":"Off"},
      {"containerName":"app","controlledResources":["memory"],"minAllowed":{"cpu":"50m"}},
      {"containerName":"app","mode":"Off"},
      {"containerName":"*","controlledValues":"RequestsOnly","startupBoost":{}}]}}})",
                               decode_vpa));
  const auto& app = vpa.spec.policy_for(Name{"app"});
  EXPECT_FALSE(app.off);
  EXPECT_EQ(app.controlled, (PerResource<bool>{false, true}));
  EXPECT_EQ(spelled(app.min_allowed), "50m/");
  EXPECT_TRUE(vpa.spec.policy_for(Name{"other"}).requests_only);
  EXPECT_EQ(vpa.spec.mode(), UpdateMode::recreate);
  EXPECT_FALSE(vpa.spec.has_boost());
}

TEST(VpaDecoding, AMalformedSpecBecomesADefectAndKeepsItsTarget) {
  const auto vpa = must(decode(R"({"spec":{"updatePolicy":{"updateMode":"Sometimes"},
      "targetRef":{"apiVersion":"v1","kind":"Deployment","name":"web"}}})",
                               decode_vpa));
  EXPECT_EQ(vpa.defect.view(), R"(updateMode: "Sometimes" is not a known mode)");
  EXPECT_EQ(vpa.spec.target.value().group.view(), "apps");
}

TEST(VpaDecoding, AMalformedRecommendationCountsAsNone) {
  const auto with_cpu = [](std::string_view cpu) {
    return must(decode(fmt::format(R"({{"status":{{"recommendation":{{"containerRecommendations":
        [{{"containerName":"app","target":{{"cpu":"{}"}}}}]}}}}}})",
                                   cpu),
                       decode_vpa));
  };
  EXPECT_EQ(spelled(with_cpu("1").recommendation().at(0).target), "1/");
  EXPECT_FALSE(with_cpu("lots").status.recommendation);
  EXPECT_TRUE(with_cpu("lots").defect.empty());
}

TEST(LimitRangeDecoding, LeavesOutItemsAboutStorage) {
  const auto range = must(decode(R"({"spec":{"limits":[{"type":"PersistentVolumeClaim"},
      {"type":"Pod","max":{"cpu":"2"},"maxLimitRequestRatio":{"memory":"1.5"}}]}})",
                                 decode_limit_range));
  ASSERT_EQ(range.items.size(), 1);
  EXPECT_EQ(range.items[0].type, LimitRangeItem::Type::pod);
  EXPECT_EQ(spelled(range.items[0].max_limit_request_ratio), "/1500m");
}

}  // namespace
}  // namespace plumb::kube

// The rules that need no history of Plumb's own: the time watched, heaps, and pods that must stay.

#include "tests/e2e/decreases/cases.hpp"

namespace plumb::e2e {
namespace {

const Autoscaler without_waiting{
    .annotations = {{"plumb.vpa/min-history", "0s"}, {"plumb.vpa/trial-duration", "0s"}}};

/// The status need not name it, as `plumb updater` may not write one.
void await_named_hold(const Scenario& it, const std::vector<std::string>& words) {
  const Tenant tenant{it};
  wait_until(fmt::format("plumb explain names the hold {}", fmt::join(words, ", ")), [&] {
    const auto holds = tenant.explain()["holds"].dump();
    return std::ranges::all_of(
        words, [&](const std::string& word) { return holds.find(word) != std::string::npos; });
  });
}

void nothing_is_lowered_on_thin_history(Scenario& it) {
  auto web = oversized();
  const auto before = it.deploy(web);
  auto checkpoint = checkpoint_object("web", "first");
  checkpoint["status"]["totalSamplesCount"] = 20 * 60;
  autoscale_from(it, web, {"InPlaceOrRecreate"}, checkpoint);
  it.await_target(steady_target);
  it.await_condition("LowConfidence", {"Learning"});
  await_named_hold(it, {"Learning", "4h left"});
  it.await_control_loop();
  it.expect_untouched(web, before);
  scale_to(it, web, 4);
  it.await_requests(web, large);
}

void increase_does_not_wait(Scenario& it) {
  const Workload web{.containers = {{"10m/4Gi"}}, .usage = steady_usage};
  it.deploy(web);
  it.autoscale(web, {});
  it.await_requests(web, "587m/4Gi");
}

struct HeapRow {
  std::string name;
  /// JSON members of the container.
  std::string container;
  std::string request;
  std::string limit;
  std::string declared;
};

void heap_is_respected(Scenario& it, const HeapRow& row) {
  // Its CPU makes it due.
  const Workload web{.containers = {{"10m/3584Mi", "/4Gi"}}, .usage = steady_usage};
  auto object = workload_object(web);
  object["spec"]["template"]["spec"]["containers"][0].update(members(row.container));
  it.create(kinds::deployment, object);
  it.await_requests(web, "10m/3584Mi");
  auto autoscaler = without_waiting;
  if (!row.declared.empty()) autoscaler.annotations["plumb.vpa/heap"] = row.declared;
  it.autoscale(web, autoscaler);
  const auto pods = it.await_requests(web, "587m/" + row.request);
  for (const auto& pod : pods) {
    const auto limits = pod->containers[0].spec.limits;
    expect(limits.memory == size_from("/" + row.limit).memory, "the limits are {}",
           describe(limits));
  }
  await_note(it, "HeapSetting", "first");
}

void mistyped_heap_is_reported(Scenario& it) {
  it.deploy({});
  it.autoscale({}, {.annotations = {{"plumb.vpa/heap", "frist=1Gi"}}});
  it.await_condition("UnknownContainer", {"plumb.vpa/heap", "did you mean"});
  const auto said = Tenant{it}.plumb({"explain", "web", "--min-history=1h", "--trial-duration=1m"});
  expect(said.status == 0 && said.text.find("frist") != std::string::npos, "explain says {}",
         said.text);
}

void marked_pod_is_not_evicted(const Scenario& it, Workload web) {
  web.usage = steady_usage;
  const auto before = it.deploy(web);
  it.autoscale(web, {});
  await_named_hold(it, {"NotSafeToEvict"});
  it.await_control_loop();
  it.expect_untouched(web, before);
}

void marked_pod_is_resized(Scenario& it) {
  const Workload web{.usage = steady_usage,
                     .annotations = {{"karpenter.sh/do-not-disrupt", "true"}}};
  const auto before = it.deploy(web);
  it.autoscale(web, {"InPlaceOrRecreate"});
  it.await_requests(web, steady_target);
  it.expect_kept(web, before);
}

void another_recommenders_history_is_as_old_as_its_condition(Scenario& it) {
  const Workload web{.containers = {{large}}};
  const auto before = it.deploy(web);
  it.autoscale(web, {.recommender = "nobody"});
  const auto provide_since = [&](Time since) {
    auto status = advice_status({{"200m/200Mi"}});
    status["status"]["conditions"][0] = {{"type", "RecommendationProvided"},
                                         {"status", "True"},
                                         {"lastTransitionTime", kube::format_time(since)}};
    it.admin().patch(it.path(kinds::vpa, "web", "status"), status);
  };
  provide_since(sandbox::now() - 23h);
  it.await_control_update();
  it.expect_untouched(web, before);
  provide_since(sandbox::now() - 24h);
  it.await_requests(web, "200m/200Mi");
}

}  // namespace

void add_cases_without_history(Suite& suite) {
  suite.add("NothingIsLoweredOnThinHistory", nothing_is_lowered_on_thin_history, with_resizes);
  suite.add("AnIncreaseDoesNotWaitForHistory", increase_does_not_wait);
  suite.add_rows<HeapRow>(
      {{"AJvmKeepsRoomForItsHeap", R"("args": ["java", "-Xmx3g"])", "3Gi", "3840Mi"},
       {"AHeapThatIsAShareKeepsItsLimit",
        R"("env": [{"name": "JAVA_TOOL_OPTIONS", "value": "-XX:MaxRAMPercentage=75"}])", "3Gi",
        "4Gi"},
       {"AnAnnotationDeclaresAHeap", "", "3Gi", "3840Mi", "first=3Gi"}},
      heap_is_respected);
  suite.add("AMistypedHeapIsReported", mistyped_heap_is_reported);
  suite.add("APodThatIsNotSafeToEvictStays", [](Scenario& it) {
    marked_pod_is_not_evicted(it, {.annotations = {{safe_to_evict.begin()->first, "false"}}});
  });
  suite.add("ARunningJobsPodStays",
            [](Scenario& it) { marked_pod_is_not_evicted(it, {.kind = &kinds::job}); });
  suite.add("APodThatMustNotBeDisruptedIsResized", marked_pod_is_resized, with_resizes);
  suite.add("AnotherRecommendersHistoryIsAsOldAsItsCondition",
            another_recommenders_history_is_as_old_as_its_condition);
}

}  // namespace plumb::e2e

#include "tests/e2e/add_ons/add_ons.hpp"
#include "tests/e2e/node/node.hpp"
#include "tests/e2e/node/steps.hpp"

namespace plumb::e2e {
namespace {

/// The load program holds half of the limit that it has read.
void await_heap_from(const Scenario& it, const PodPtr& pod, std::int64_t limit_mebibytes) {
  await_usage(it, pod, fmt::format("half of {}Mi", limit_mebibytes), [&](const auto& used) {
    const auto mebibytes = kube::amount_in(used, Resource::memory).value >> 20;
    return mebibytes >= limit_mebibytes / 2 && mebibytes < limit_mebibytes / 2 + 12;
  });
}

void only_a_new_process_reads_the_limit(Scenario& it) {
  auto web = limited_to("64Mi", "memory=1Mi");
  web.containers[0].limits = "400m/64Mi";
  const auto restarts_for_cpu = fmt::format(
      R"({}, "resizePolicy": [{{"resourceName": "cpu", "restartPolicy": "RestartContainer"}}])",
      reads_memory_limit);
  const auto first = launch_and_await(it, web, restarts_for_cpu).front();
  const auto rule_of = [](int mebibytes) {
    return fmt::format("first: {{memory: {{base: {}Mi, mode: only}}}}", mebibytes);
  };
  follow_rules(it, web, rule_of(128), sizing_memory("InPlace"));
  await_room_for(it, web, "127Mi");
  it.await_condition("UpdateHeld", {"AwaitingRestart"});
  await_heap_from(it, first, 64);

  expect(resize(it, *first, {"20m/128Mi", "400m/128Mi"}).ok(), "the CPU was not resized");
  await_heap_from(it, first, 128);
  wait_until("nothing awaits a restart",
             [&] { return condition_of(it.vpa(), "UpdateHeld").empty(); });

  const Document evicting{
      {"spec", autoscaler_object(web, sizing_memory("InPlaceOrRecreate"))["spec"]}};
  it.admin().patch(it.path(kinds::vpa), with_rules(evicting, rule_of(192)));
  const auto replacement = await_pod(it, "the pod has been replaced", [&](const Pod& pod) {
    return pod.meta.uid != first->meta.uid && pod.is_ready();
  });
  await_heap_from(it, replacement, 192);
  expect_equal("evictions", it.evictions().size(), 1);
}

}  // namespace

void add_heap_cases(Suite& real_node) {
  real_node.add("OnlyANewProcessReadsTheMemoryLimit", only_a_new_process_reads_the_limit,
                with_resizes);
}

}  // namespace plumb::e2e

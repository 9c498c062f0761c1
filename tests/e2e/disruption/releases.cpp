#include "tests/e2e/disruption/disruption.hpp"
#include "tests/e2e/disruption/steps.hpp"

// Workloads whose pods are not all of the template's revision.
namespace plumb::e2e {
namespace {

bool is_released(const Pod& pod) { return pod.labels.find("release").has_value(); }

void change_template(const Scenario& it, const Workload& web, const Document& release,
                     const Document& ready_after) {
  Document change;
  auto& metadata = change["spec"]["template"]["metadata"];
  metadata["labels"]["release"] = release;
  metadata["annotations"][sandbox::ready_after_annotation] = ready_after;
  const auto path = it.path(*web.kind);
  const auto generation = it.admin().patch(path, change)["metadata"]["generation"];
  wait_until("the owner has seen its new template", [&] {
    return field(it.admin().get(path), "/status/observedGeneration") >= generation;
  });
}

void release(const Scenario& it, const Workload& web, std::string_view ready_after) {
  change_template(it, web, "next", ready_after);
}

void roll_back(const Scenario& it, const Workload& web) {
  change_template(it, web, nullptr, nullptr);
}

void await_released_pod(const Scenario& it) {
  wait_until("there is a pod of the new revision", [&] { return it.ever_had_pod(is_released); });
}

void await_advised_size(const Scenario& it, const Workload& web, bool of_the_release) {
  it.await_pods(web, "has the new size, and the right revision", [&](const Pod& pod) {
    return requests_of(pod) == size_from(advised_size) && is_released(pod) == of_the_release;
  });
}

/// Of four pods, so that the tolerance has room beside the rollout. New pods get the new size.
Workload deploy_for_release(const Scenario& it, const kube::Kind& kind,
                            const std::string& strategy = {}) {
  Workload web{.kind = &kind, .replicas = 4};
  auto spec = strategy;
  if (&kind == &kinds::stateful_set)
    spec += fmt::format("{}{}", spec.empty() ? "" : ", ", in_parallel);
  deploy_with(it, web, spec);
  advise_growth(it, web, "Initial");
  it.await_webhook_cache();
  return web;
}

void release_is_left_to_finish(const Scenario& it, const kube::Kind& kind) {
  const auto web = deploy_for_release(it, kind);
  release(it, web, "3s");
  await_released_pod(it);
  change_mode(it, "Recreate");
  await_advised_size(it, web, true);
  expect(it.evictions().empty(), "{} pods were evicted, and only {} of 4 were Ready",
         it.evictions().size(), it.fewest_ready(4));
}

void halted_release_holds_until_it_is_undone(const Scenario& it, const kube::Kind& kind) {
  const auto web = deploy_for_release(it, kind);
  release(it, web, "1h");
  await_released_pod(it);
  change_mode(it, "Recreate");
  expect_held(it, {"RolloutInProgress", "RevisionDiffers"});

  roll_back(it, web);
  await_advised_size(it, web, false);
}

void on_delete_holds(const Scenario& it, const kube::Kind& kind) {
  const auto web = deploy_for_release(it, kind, R"("updateStrategy": {"type": "OnDelete"})");
  release(it, web, "0s");
  change_mode(it, "Recreate");
  expect_held(it, {"RevisionDiffers"});

  roll_back(it, web);
  await_advised_size(it, web, false);
  expect(!it.ever_had_pod(is_released), "the revision that was held back was rolled out");
}

void on_delete_lets_pods_be_resized(Scenario& it) {
  const auto web =
      deploy_for_release(it, kinds::stateful_set, R"("updateStrategy": {"type": "OnDelete"})");
  release(it, web, "0s");
  change_mode(it, "InPlaceOrRecreate");
  await_advised_size(it, web, false);
}

std::string partition_at(int ordinal) {
  return fmt::format(R"("updateStrategy": {{"rollingUpdate": {{"partition": {}}}}})", ordinal);
}

void move_partition(const Scenario& it, int ordinal) {
  it.admin().patch(it.path(kinds::stateful_set), {{"spec", members(partition_at(ordinal))}});
}

void canary_holds_the_others(Scenario& it) {
  const auto web = deploy_for_release(it, kinds::stateful_set, partition_at(3));
  release(it, web, "0s");
  await_released_pod(it);
  change_mode(it, "Recreate");
  expect_held(it, {"RolloutInProgress"});

  move_partition(it, 0);
  await_advised_size(it, web, true);
}

void staged_release_holds_nothing(Scenario& it) {
  const auto web = deploy_for_release(it, kinds::stateful_set, partition_at(4));
  release(it, web, "0s");
  change_mode(it, "Recreate");
  await_advised_size(it, web, false);
  expect(!it.ever_had_pod(is_released), "the staged revision was rolled out");
}

}  // namespace

void add_release_cases(Suite& suite) {
  for (const auto* kind : {&kinds::deployment, &kinds::stateful_set, &kinds::daemon_set}) {
    suite.add(fmt::format("AReleaseIsLeftToFinishIn{}", kind->name),
              [kind](Scenario& it) { release_is_left_to_finish(it, *kind); });
    suite.add(fmt::format("AHaltedReleaseHolds{}", kind->name),
              [kind](Scenario& it) { halted_release_holds_until_it_is_undone(it, *kind); });
    if (kind == &kinds::deployment) continue;
    suite.add(fmt::format("OnDeleteHolds{}", kind->name),
              [kind](Scenario& it) { on_delete_holds(it, *kind); });
  }
  suite.add("OnDeleteLetsPodsBeResized", on_delete_lets_pods_be_resized, with_resizes);
  suite.add("ACanaryAboveThePartitionHoldsTheOthers", canary_holds_the_others);
  suite.add("AReleaseStagedBehindThePartitionHoldsNothing", staged_release_holds_nothing);
}

}  // namespace plumb::e2e

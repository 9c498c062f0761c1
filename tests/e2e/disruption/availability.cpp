#include "tests/e2e/disruption/disruption.hpp"
#include "tests/e2e/disruption/steps.hpp"

// Which pods count as available, and what becomes of those that are not Ready.
namespace plumb::e2e {
namespace {

void min_ready_seconds_are_awaited(const Scenario& it, const kube::Kind& kind) {
  const Workload web{.kind = &kind, .replicas = 6};
  auto spec = std::string{R"("minReadySeconds": 10)"};
  if (&kind == &kinds::stateful_set) spec += fmt::format(", {}", in_parallel);
  deploy_with(it, web, spec);
  const auto* const available =
      &kind == &kinds::daemon_set ? "/status/numberAvailable" : "/status/availableReplicas";
  wait_until("all pods are available",
             [&] { return field(it.admin().get(it.path(kind)), available) == web.replicas; });
  advise_growth(it, web);
  it.await_requests(web, advised_size);
  wait_until("six evictions are on record", [&] { return it.evictions().size() == 6; });
  // The time from which a pod is Ready is cut to a second.
  expect_at_most(it, 3, 9s);
}

const Workload quorum{.kind = &kinds::stateful_set, .ready_after = "3s"};

Pods lose_quorum(const Scenario& it, OnResize on_resize) {
  auto pods = deploy_with(it, quorum, in_parallel, on_resize);
  for (const auto& pod : pods) fail_readiness_probe(it, *pod);
  return pods;
}

void quorum_is_left_to_recover(const Scenario& it, const std::string& mode) {
  const auto pods = lose_quorum(it, OnResize::restart);
  advise_growth(it, quorum, mode);
  expect_held(it, {"PodNotReady"});

  for (const auto& pod : pods) pass_readiness_probe(it, *pod);
  it.await_requests(quorum, advised_size);
  expect_at_most(it, 1, 2s);
}

/// The simulated kubelet writes a status only when its own view changes, so this one stays.
void backdate_unreadiness(const Scenario& it, const Pod& pod, Duration by) {
  Document change;
  change["status"]["conditions"][0] = {
      {"type", "Ready"}, {"lastTransitionTime", kube::format_time(sandbox::now() - by)}};
  const auto response = it.admin().send({.method = kube::Method::patch,
                                         .path = kinds::pod.path(pod.meta.key, "status"),
                                         .body = change.dump(),
                                         .content_type = kube::media::strategic_patch});
  expect(response.ok(), "the status was refused: {}", response.body);
}

void starved_pods_go_one_at_a_time(Scenario& it) {
  for (const auto& pod : lose_quorum(it, OnResize::keep_running))
    backdate_unreadiness(it, *pod, 11min);
  advise_growth(it, quorum);
  it.await_requests(quorum, advised_size);
  expect_at_most(it, 1, 2s);
}

void unready_pods_are_resized_without_a_restart(Scenario& it) {
  const auto before = lose_quorum(it, OnResize::keep_running);
  advise_growth(it, quorum, "InPlaceOrRecreate");
  wait_until("all three have the new size", [&] {
    return std::ranges::count_if(it.pods(quorum), [](const PodPtr& pod) {
             return requests_of(*pod) == size_from(advised_size);
           }) == 3;
  });
  it.expect_kept(quorum, before);
}

void later_members_wait_for_the_first(Scenario& it) {
  // The tolerance would let one more go.
  const Workload web{.kind = &kinds::stateful_set, .replicas = 4};
  const auto unsized = it.deploy(web).front();
  advise_growth(it, web, "Initial");
  it.await_webhook_cache();
  it.admin().remove(kinds::pod.path(unsized->meta.key));
  const auto first = it.await_pods(web, "is not the one that was deleted", [&](const Pod& pod) {
                         return pod.meta.uid != unsized->meta.uid;
                       }).front();
  fail_readiness_probe(it, *first);
  change_mode(it, "Recreate");
  expect_held(it, {"StatefulSetOrder"});

  pass_readiness_probe(it, *first);
  it.await_requests(web, advised_size);
}

}  // namespace

void add_availability_cases(Suite& suite) {
  for (const auto* kind : {&kinds::deployment, &kinds::stateful_set, &kinds::daemon_set}) {
    suite.add(fmt::format("MinReadySecondsCountIn{}", kind->name),
              [kind](Scenario& it) { min_ready_seconds_are_awaited(it, *kind); });
  }
  for (const std::string mode : {"Recreate", "InPlaceOrRecreate"}) {
    suite.add(
        "AnUnreadyQuorumIsLeftToRecoverIn" + mode,
        [mode](Scenario& it) { quorum_is_left_to_recover(it, mode); }, versions_for(mode));
  }
  suite.add("PodsUnreadyForTenMinutesGoOneAtATime", starved_pods_go_one_at_a_time);
  suite.add("UnreadyPodsAreResizedIfNothingRestarts", unready_pods_are_resized_without_a_restart,
            with_resizes);
  suite.add("OrderedMembersWaitForAnUnreadyFirst", later_members_wait_for_the_first);
}

}  // namespace plumb::e2e

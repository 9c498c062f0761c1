#include <algorithm>
#include <csignal>

#include "tests/e2e/suites/suites.hpp"

namespace plumb::e2e {
namespace {

/// Its one container wants more than a node's 64Gi.
const Workload giant{.name = "giant", .replicas = 1, .usage = "cpu=500m,memory=63Gi"};

/// Twenty pods at their target, with a week of history. Returns once one's kill has been counted.
void kill_one_pod_in_twenty(const Scenario& it, const Replica& recommender) {
  const Workload web{.replicas = 20, .containers = {{steady_target, "/628694953"}}};
  autoscale_from(it, web, checkpoint_object("web", "first", 7, 20));
  it.await_target(steady_target);
  it.set_usage(*it.pods(web).front(), "memory=620Mi");
  wait_until("the kill is counted", [&] { return !recommender.events("oom_counted").empty(); });
}

void floor_mends_one_pod_in_twenty(Scenario& it) {
  constexpr auto bumped = "587m/754433943";
  const ReplicaOptions options{.flags = {{"leader-elect", "false"}}, .default_timing = true};
  const auto& first = start_afresh(it, options);
  kill_one_pod_in_twenty(it, first);
  it.await_target(bumped);
  wait_until("the victim's replacement has the bumped size", [&] {
    return it.ever_had_pod([&](const Pod& pod) { return requests_of(pod) == size_from(bumped); });
  });
  first.process().signal(SIGTERM);
  first.process().wait();

  it.admin().patch(it.path(kinds::vpa, "web", "status"), members(R"("status": null)"));
  it.start(options);
  expect_equal("the target after a restart",
               describe(recommended(it.await_recommendation(), "target")), bumped);
  expect_equal("evictions", it.evictions().size(), 1);
}

void flags_widen_what_is_done(Scenario& it) {
  const Workload scaled{.name = "scaled", .replicas = 2, .usage = steady_usage};
  const Workload meshed{.name = "meshed",
                        .replicas = 2,
                        .usage = steady_usage,
                        .spec = with_sidecar("100m", "100Mi")};
  for (const auto& workload : {scaled, meshed, giant}) it.deploy(workload);
  scale_on_cpu(it, scaled);
  start_afresh(it, {Command::run,
                    {{"leader-elect", "false"},
                     {"yield-to-hpa", "true"},
                     {"native-sidecars", "true"},
                     {"largest-node", "cpu=32,memory=70Gi"}}});
  for (const auto& workload : {scaled, meshed, giant}) it.autoscale(workload, {});

  it.await_condition("HpaConflict", {"LeftToHpa"}, "scaled");
  it.await_requests(scaled, "100m/628694953");
  it.await_requests(meshed, steady_target);
  it.await_target("587m/70Gi", "giant");
}

void dry_run_writes_nothing(Scenario& it) {
  forget_vpas(it);
  const Workload web{.usage = steady_usage};
  const Workload resized{.name = "resized", .usage = steady_usage};
  const auto before = it.deploy(web);
  it.deploy(resized);
  // The test is the recommender that is in charge, and it is content with the pods.
  it.autoscale(web, {}, {{"100m/100Mi"}});
  it.autoscale(resized, {"InPlaceOrRecreate"}, {{"100m/100Mi"}});
  const auto& plumb = it.start({Command::run, {{"dry-run", "true"}}});

  for (const auto* event : {"target_differs", "would_evict", "would_resize"}) {
    wait_until(fmt::format("Plumb logs {}", event), [&] { return !plumb.events(event).empty(); });
  }
  const auto difference = plumb.events("target_differs").front();
  expect_equal("the target in the status", difference["in_status"], "100m");
  expect_equal("Plumb's target", difference["plumb"], "587m");
  for (const auto* label : {R"(action="evict")", R"(action="resize")"}) {
    expect(plumb.metric("plumb_dry_run_actions_total", label) > 0, "nothing is counted for {}",
           label);
  }
  expect(plumb.metric("plumb_dry_run_target_differences_count") > 0, "no difference is counted");
  expect_equal("plumb_leader", plumb.metric("plumb_leader"), 0);
  expect_equal("claims to lead", plumb.events("leading_started").size(), 0);

  plumb.process().signal(SIGTERM);
  expect_equal("the exit status", plumb.process().wait(), 0);
  expect(!plumb.requests(&AuditEntry::is_usage_read).empty(), "the audit log shows no read");
  expect_equal("writes", plumb.requests(&AuditEntry::is_write).size(), 0);
  // The sandbox gives every replica flags for its webhook and its election.
  for (const auto& warning : plumb.complaints())
    expect(warning.find("has no effect in a dry run") != std::string::npos, "{}", warning);
  it.expect_untouched(web, before);
}

void expect_to_lack(const Replica& role, const std::vector<std::string>& features) {
  for (const auto& feature : features) await_complaint(role, {"feature_off", feature});
  expect_equal("the features that a role says it lacks", role.events("feature_off").size(),
               features.size());
}

void single_roles_say_what_they_lack(Scenario& it) {
  const auto& webhook = start_afresh(it, {Command::admission_controller});
  const auto& recommender = it.start({Command::recommender});
  const auto& updater = it.start({Command::updater});
  kill_one_pod_in_twenty(it, recommender);

  const Workload crowd{.name = "crowd", .replicas = 30, .usage = steady_usage};
  for (const auto& workload : {crowd, giant}) {
    it.deploy(workload);
    it.autoscale(workload, {});
  }
  it.await_requests(crowd, steady_target);
  expect_equal("the target after one kill in twenty", describe(recommended(it.vpa(), "target")),
               steady_target);
  expect(recommended(it.await_recommendation("giant"), "target").memory > size_from("/70Gi").memory,
         "the target was capped, though --largest-node was not set");

  expect_to_lack(webhook, {"ResourceQuotas", "HorizontalPodAutoscalers"});
  expect_to_lack(recommender, {"HorizontalPodAutoscalers"});
  expect_to_lack(updater, {"ResourceQuotas", "HorizontalPodAutoscalers", "on a namespace",
                           "not checked before an eviction", "not in the status"});
}

}  // namespace

void add_installation_cases(Suite& suite) {
  suite.add("AFloorMendsOnePodInTwentyAndSurvivesARestart", floor_mends_one_pod_in_twenty);
  suite.add("FlagsYieldToAnHpaSizeSidecarsAndStateALargerNode", flags_widen_what_is_done,
            with_native_sidecars);
  suite.add("ADryRunSaysWhatItWouldDoAndWritesNothing", dry_run_writes_nothing, with_resizes);
  suite.add("SingleRolesSayWhatTheyLackAndKeepUpstreamsNumbers", single_roles_say_what_they_lack);
}

}  // namespace plumb::e2e

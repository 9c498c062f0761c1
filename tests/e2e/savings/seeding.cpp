#include "tests/e2e/harness/tenant.hpp"
#include "tests/e2e/savings/savings.hpp"

namespace plumb::e2e {
namespace {

/// It is idle now, after eight days of the steady usage.
const Workload idle_web{.containers = {{"2/4Gi"}}, .usage = "cpu=10m,memory=10Mi"};

void deploy_idle_web(const Scenario& it, const Prometheus& prometheus,
                     const std::string& mode = "Off") {
  write_past(prometheus, std::array{deploy_with_past(it, idle_web, steady(0.5, 500))});
  it.autoscale(idle_web, {mode});
}

Replica& start_plumb(Scenario& it, sandbox::Flags flags, Command command = Command::run) {
  flags["vpa-object-namespace"] = it.ns().str();
  flags["leader-elect"] = "false";
  return it.start({.command = command, .flags = std::move(flags), .waits_to_decrease = true});
}

void stop(const Replica& replica) {
  replica.process().signal(SIGTERM);
  expect_equal("the exit status", replica.process().wait(), 0);
}

sandbox::Flags seeding_from(const Prometheus& prometheus) {
  return {{"seed-from-prometheus", "true"}, {"prometheus-address", prometheus.url()}};
}

/// In days, of one sample a minute from each of the three pods.
double saved_days(const Scenario& it) {
  const auto checkpoint = it.admin().find(it.path(kinds::checkpoint, "web-first"));
  const auto samples = field(checkpoint.value_or(Document{}), "/status/totalSamplesCount");
  return samples.is_null() ? 0 : samples.get<double>() / (3 * 1440);
}

void await_eight_saved_days(const Scenario& it) {
  it.await_target(steady_target);
  wait_until("the checkpoint has the history", [&] { return saved_days(it) > 7.9; });
  expect(saved_days(it) < 8.5, "{} days were saved", saved_days(it));
}

void seeds_once_and_lowers_on_the_first_day(Scenario& it) {
  const Prometheus prometheus{it.cluster().scratch};
  deploy_idle_web(it, prometheus, "InPlaceOrRecreate");
  auto flags = seeding_from(prometheus);
  flags["trial-duration"] = "2s";
  const auto& first = start_plumb(it, flags);
  await_eight_saved_days(it);
  it.await_requests(idle_web, steady_target);

  wait_until("the metric shows what is released", [&] {
    return std::abs(first.metric("plumb_released_requests", R"(resource="cpu")") -
                    3 * (2 - 0.587)) < 1e-6;
  });
  const auto report = report_on(it, {});
  expect_equal("released", field(report, "/total/cpu/released"), 3 * (2000 - 587));
  expect_equal("left to save", field(report, "/total/monthlySavings"), 0);

  const Workload late{.name = "late", .usage = idle_web.usage};
  write_past(prometheus, std::array{deploy_with_past(it, late, steady(0.5, 500))});
  it.autoscale(late, {"Off"});
  it.await_target(steady_target, late.name);

  stop(first);
  const auto& second = start_plumb(it, flags);
  wait_until("samples are taken", [&] {
    return !second.events("caches_synced").empty() && second.metric("plumb_samples_total") > 12;
  });
  expect_equal("imports after a restart", second.events("history_loaded").size(), 0);
}

void keeps_the_history_when_the_storage_changes(Scenario& it) {
  const Prometheus prometheus{it.cluster().scratch};
  deploy_idle_web(it, prometheus, "Initial");
  const auto& first =
      start_plumb(it, {{"storage", "prometheus"}, {"prometheus-address", prometheus.url()}});
  it.await_condition("HistoryImported", {"8 days"});
  wait_until("a checkpoint without history exists",
             [&] { return it.admin().find(it.path(kinds::checkpoint, "web-first")).has_value(); });
  const auto explained = Tenant{it}.plumb({"explain", "web"}).text;
  expect_words("the explanation", explained, {"8 days of usage came from Prometheus"});
  expect(explained.find("no usage") == std::string::npos &&
             explained.find("StatusDiffers") == std::string::npos,
         "it doubts the import:\n{}", explained);
  expect_equal("the history in the report", field(report_on(it, {}), "/workloads/0/historyHours"),
               192);

  stop(first);
  start_plumb(it, seeding_from(prometheus));
  await_eight_saved_days(it);
}

void reports_and_repeats_an_import_of_nothing(Scenario& it) {
  const Prometheus prometheus{it.cluster().scratch};
  deploy_idle_web(it, prometheus);
  for (sandbox::Flags flags :
       {sandbox::Flags{{"storage", "prometheus"}, {"prometheus-address", prometheus.url()}},
        seeding_from(prometheus)}) {
    flags["prometheus-cadvisor-job-name"] = "wrong";
    const auto& replica = start_plumb(it, flags, Command::recommender);
    await_complaint(replica, {"history_incomplete", "job is one of kubelet"});
    it.await_condition("HistoryNotImported", {"NoSeries", "job is one of kubelet"});
    expect_words("the doctor", inspect_as_admin(it, {"doctor"}).out, {"1 VPA got no history"});
    if (flags.contains("seed-from-prometheus"))
      wait_until("a checkpoint exists", [&] { return saved_days(it) > 0; });
    stop(replica);
  }
  start_plumb(it, seeding_from(prometheus), Command::recommender);
  await_eight_saved_days(it);
  expect_equal("the condition", condition_of(it.vpa(), "HistoryNotImported"), "");
}

void commands_use_the_controllers_flags(Scenario& it) {
  const Prometheus prometheus{it.cluster().scratch};
  deploy_idle_web(it, prometheus);
  write_past(prometheus,
             std::array{deploy_with_past(it, {.name = "without-vpa"}, steady(0.5, 500))});
  auto flags = seeding_from(prometheus);
  flags.insert({{"recommendation-margin-fraction", "1"}, {"confidence-interval-cpu", "1m"}});
  start_plumb(it, flags);
  wait_until("the checkpoint has the history", [&] { return saved_days(it) > 7.9; });
  wait_until("the status has it", [&] {
    return field(it.vpa(), "/status/recommendation/containerRecommendations/0/target/cpu") ==
           "1022m";
  });

  const Tenant tenant{it};
  const auto explained = tenant.explain();
  expect_equal("the target", field(explained, "/containers/0/workedOut/target/cpu"), "1022m");
  expect(explained.dump().find("StatusDiffers") == std::string::npos, "it differs: {}",
         explained.dump());
  const auto report =
      Document::parse(tenant.plumb({"report", "-ojson", address_flag(prometheus)}).text);
  for (const auto* const name : {"web", "without-vpa"})
    expect_equal(name, field(entry_named(report["workloads"], name), "/containers/0/cpu/target"),
                 1022);
}

}  // namespace

/// The controller with history from Prometheus. Each case has replicas of its own.
PLUMB_SUITE(seeding_suite) {
  Suite suite{.name = "Seeding", .one_at_a_time = true};
  suite.add("AVpaIsSeededOnceAndLoweredOnTheFirstDay", seeds_once_and_lowers_on_the_first_day,
            with_resizes);
  suite.add("SwitchingToCheckpointsKeepsTheHistory", keeps_the_history_when_the_storage_changes);
  suite.add("AnImportOfNothingIsReportedAndRepeated", reports_and_repeats_an_import_of_nothing);
  suite.add("ExplainAndReportUseTheControllersFlags", commands_use_the_controllers_flags);
  return suite;
}

}  // namespace plumb::e2e

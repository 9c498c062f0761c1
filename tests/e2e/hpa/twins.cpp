#include <csignal>

#include "tests/e2e/hpa/cases.hpp"
#include "tests/sandbox/leadership.hpp"

namespace plumb::e2e {
namespace {

/// At 50% of one CPU this takes six pods.
const Workload busy{.replicas = 6, .containers = {{"1/1Gi"}}, .usage = demand_of("2850m")};

/// The same workload and HPA, without a VPA.
Workload run_twin_of(const Scenario& it, Workload twin) {
  twin.name = "twin";
  deploy_then_load(it, twin);
  it.create(kinds::hpa, hpa_object(twin, utilization(50)));
  return twin;
}

/// Over the Ready pods.
Amount cpu_sum(const Scenario& it, const Workload& workload,
               kube::ResourceList kube::Requirements::* side = &kube::Requirements::requests) {
  Amount sum;
  for (const auto& pod : it.pods(workload)) {
    if (pod->is_ready())
      sum.value += kube::amount_in(pod->containers.front().current().*side, Resource::cpu).value;
  }
  return sum;
}

void busy_workload_stays_with_its_twin(Scenario& it) {
  auto web = busy;
  web.ready_after = "1s";
  const auto twin = run_twin_of(it, web);
  run_with_hpa(it, web, hpa_object(web, utilization(50)),
               {.mode = "InPlaceOrRecreate",
                .spec = R"("startupBoost": {"cpu": {"type": "Factor", "factor": 3,
                                                    "durationSeconds": 600}})"});
  const auto compare_until = [&](std::string_view what, const std::function<bool()>& holds) {
    wait_until(what, [&] {
      const auto [ours, theirs] = std::pair{replicas_of(it, web), replicas_of(it, twin)};
      expect(std::abs(ours - theirs) <= 1, "{} replicas, and {} in the twin", ours, theirs);
      return holds();
    });
  };
  // Longer than the HPA takes to scale in.
  const auto compare_a_while = [&] {
    compare_until("time has passed", [end = sandbox::now() + 7s] { return sandbox::now() > end; });
  };
  const auto all_have = [&](const Scenario::PodTest& test) {
    const auto pods = it.pods(web);
    return std::ranges::all_of(pods, [&](const PodPtr& pod) {
      return pod->is_ready() && requests_of(*pod).cpu == size_from("1").cpu && test(*pod);
    });
  };
  compare_until("memory is lowered", [&] {
    return all_have(
        [](const Pod& pod) { return requests_of(pod).memory < size_from("/1Gi").memory; });
  });

  for (const auto& name : {web.name, twin.name}) {
    it.admin().patch(it.path(kinds::deployment, name),
                     members(R"("spec": {"template": {"metadata": {"labels": {"v": "2"}}}})"));
  }
  compare_until("the rollout and its boosts have ended", [&] {
    return all_have([](const Pod& pod) { return pod.labels.find("v").has_value(); });
  });
  expect(it.ever_had_pod([](const Pod& pod) { return requests_of(pod).cpu == size_from("3").cpu; }),
         "no pod was boosted");

  const auto first = lease_holder(it.cluster(), sandbox::election_lease);
  auto& replicas = it.stage().replicas;
  const auto leader = std::ranges::find(replicas, first, &Replica::election_identity);
  leader->process().signal(SIGKILL);
  replicas.erase(leader);
  compare_until("the other replica leads",
                [&] { return lease_holder(it.cluster(), sandbox::election_lease) != first; });
  compare_a_while();
  expect(all_have([](const Pod&) { return true; }), "a pod does not have the template's CPU");
}

void tenfold_step_is_served(Scenario& it) {
  const Workload web{.replicas = 2, .containers = {{"1/1Gi", "2"}}, .usage = demand_of("200m")};
  const auto twin = run_twin_of(it, web);
  run_with_hpa(it, web, hpa_object(web, utilization(50)));
  await_size(it, web, {"200m/1Gi", "2"});
  wait_until("an event says that the decrease had a trial", [&] {
    return std::ranges::any_of(
        field(it.admin().get(kinds::event.path(it.ns())), "/items"),
        [](const Document& event) { return event["reason"] == "TrialStarted"; });
  });
  expect_equal("the CPU that the pods may use", cpu_sum(it, web, &kube::Requirements::limits).value,
               cpu_sum(it, twin, &kube::Requirements::limits).value);
  for (const auto& one : {web, twin}) it.set_usage(one, demand_of("2"));
  wait_until("both request twice their demand",
             [&] { return std::min(cpu_sum(it, web), cpu_sum(it, twin)) >= Amount{3600}; });
}

/// Prints the delays in docs/how-to/use-with-an-hpa.md. `maxAllowed` keeps Plumb from helping,
/// which it would not do at once with a day of history.
void measure_tenfold_step(const Scenario& it, const std::string& limit) {
  const Workload web{.replicas = 2, .containers = {{"1/1Gi", limit}}, .usage = demand_of("200m")};
  const auto twin = run_twin_of(it, web);
  auto autoscaler = cpu_in_place;
  autoscaler.policy += R"(, "maxAllowed": {"cpu": "200m"})";
  run_with_hpa(it, web, hpa_object(web, utilization(50)), autoscaler);
  it.await_requests(web, "200m/1Gi");
  expect_hpa_at_rest(it, web, 50);

  for (const auto& one : {web, twin}) it.set_usage(one, demand_of("2"));
  const auto stepped = sandbox::now();
  std::map<std::string, Duration> delays;
  const auto note = [&](const Workload& one, std::string_view what, Amount sum, Amount enough) {
    if (sum >= enough)
      delays.emplace(fmt::format("{} {}", one.name, what), sandbox::now() - stepped);
  };
  const auto has_all_delays = [&] {
    for (const auto& one : {web, twin}) {
      note(one, "may use the demand", cpu_sum(it, one, &kube::Requirements::limits), {2000});
      note(one, "requests the demand", cpu_sum(it, one), {2000});
      note(one, "is at the HPA's target", cpu_sum(it, one), {3600});
    }
    return delays.size() == 6;
  };
  wait_until("both have enough CPU", has_all_delays, 5min);
  for (const auto& [what, delay] : delays)
    fmt::print("With a limit of {}, {} after {} s\n", limit, what, delay / 1s);
}

void suggested_change_frees_cpu(const Scenario& it, const Sizes& size) {
  auto web = busy;
  web.containers = {size};
  run_with_hpa(it, web, hpa_object(web, utilization(50)));
  const Tenant tenant{it};
  Document change;
  wait_until("plumb explain suggests a change", [&] {
    change = tenant.explain()["hpaChange"];
    return !change.is_null();
  });
  const auto reported = tenant.plumb({"report"}).text;
  expect(reported.find("500m}") != std::string::npos, "the report says: {}", reported);

  it.cluster().control_plane.kubectl({"patch", "hpa", web.name, "-n", it.ns().str(), "--type=json",
                                      "-p", change["edits"][0]["patch"].dump()});
  const auto freed = change["freedMillicores"].get<std::int64_t>();
  expect(freed >= 6000 / 4, "the change frees only {}m", freed);
  wait_until("the pods request what was promised", [&] {
    expect_equal("the replicas", replicas_of(it, web), web.replicas);
    return cpu_sum(it, web).value == 6000 - freed;
  });
}

}  // namespace

void add_hpa_twin_cases(Suite& suite) {
  suite.add("AfterATenfoldStepThePodsMayUseAsMuchAsTheTwins", tenfold_step_is_served);
  suite.add("TheSuggestedChangeFreesCpu",
            [](Scenario& it) { suggested_change_frees_cpu(it, {"1/1Gi"}); });
  suite.add("TheSuggestedChangeFreesCpuOfGuaranteedPods",
            [](Scenario& it) { suggested_change_frees_cpu(it, {"1/1Gi", "1/1Gi"}); });
  suite.add_alone("ABusyWorkloadStaysWithItsTwinThroughARolloutABoostAndAFailover",
                  busy_workload_stays_with_its_twin);
}

/// It has the HPA controller's default timing, and so takes minutes.
PLUMB_SUITE(hpa_step_suite) {
  Suite suite{.name = "HpaStep",
              .versions = with_resizes,
              .is_long = true,
              .cluster = {.nodes = {.count = 16}, .hpa_controller = sandbox::HpaController::on},
              .replicas = {{}}};
  suite.add("WithALimitAboveTheRequest", [](Scenario& it) { measure_tenfold_step(it, "2"); });
  suite.add("WithALimitEqualToTheRequest", [](Scenario& it) { measure_tenfold_step(it, "1"); });
  return suite;
}

}  // namespace plumb::e2e

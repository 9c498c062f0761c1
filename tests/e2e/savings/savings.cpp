#include "tests/e2e/savings/savings.hpp"

#include "kube/base/base64.hpp"
#include "kube/client/read_file.hpp"

namespace plumb::e2e {
namespace {

constexpr double bytes_in_1gi = 1U << 30U;
/// What `steady(0.5, 500)` gives.
constexpr PerResource<double> target_for_steady{0.587, 628694953 / bytes_in_1gi};
constexpr double least_memory = 250.0 / 1024;

/// At `--price=cpu=0.04,memory=0.005`.
double monthly(double cores, double gibibytes) { return 730 * (0.04 * cores + 0.005 * gibibytes); }

void expect_close(std::string_view what, const Document& actual, double expected) {
  expect(actual.is_number() &&
             std::abs(actual.get<double>() - expected) <= 0.005 * std::abs(expected) + 0.01,
         "{}: expected {}, found {}", what, expected, actual.dump());
}

/// Workloads without VPAs, and what each would save.
struct KnownFleet {
  std::vector<WorkloadPast> pasts;
  std::map<std::string, double> savings;

  explicit KnownFleet(const Scenario& it) {
    const auto [cpu, memory] = target_for_steady;
    const std::vector<Sizes> large{{"2/4Gi"}};
    // The pods that run now are idle, so the target must come from pods that are gone.
    add(it, {.name = "web", .containers = large}, 3 * monthly(2 - cpu, 4 - memory),
        [](Duration age, std::size_t pod) {
          return age < 6h ? steady(0.01, 10)(age, pod) : steady(0.5, 500)(age, pod);
        })
        .period = 6h;
    add(it, {.name = "web-admin", .replicas = 1, .containers = {{"100m/128Mi"}}},
        monthly(0.1 - 0.025, 0.125 - least_memory), steady(0.001, 19));
    add(it,
        {.kind = &kinds::stateful_set, .name = "db", .replicas = 2, .containers = {{"200m/1Gi"}}},
        2 * monthly(0.2 - cpu, 1 - memory), steady(0.5, 500));
    // A mean of five minutes would hide one busy minute in five.
    add(it, {.name = "bursty", .replicas = 1, .containers = large}, monthly(2 - cpu, 4 - memory),
        [](Duration age, std::size_t pod) {
          return steady(age / 1min % 5 == 2 ? 0.5 : 0.05, 500)(age, pod);
        });
    add(it, {.name = "young", .replicas = 1, .containers = large}, 0, steady(0.5, 500)).length = 3h;
    add_cron_job(it);
    it.deploy({.name = "unscraped", .replicas = 1});
  }

  WorkloadPast& add(const Scenario& it, const Workload& workload, double saves,
                    sandbox::UsageCurve usage) {
    savings[workload.name] = saves;
    return pasts.emplace_back(deploy_with_past(it, workload, std::move(usage)));
  }

  /// It runs for half of the time, and has no pod now.
  void add_cron_job(const Scenario& it) {
    const auto [cpu, memory] = target_for_steady;
    it.create(
        kinds::cron_job,
        workload_object({.kind = &kinds::cron_job, .name = "export", .containers = {{"2/4Gi"}}}));
    pasts.push_back({.kind = &kinds::cron_job,
                     .key = {it.ns(), Name{"export"}},
                     .containers = {{"first", steady(0.5, 500)}},
                     .period = 48h,
                     .run_takes = 24h});
    savings["export"] = monthly(2 - cpu, 4 - memory) / 2;
  }

  void expect_in(const Document& report) const {
    double total = 0;
    for (const auto& [name, saves] : savings) {
      expect_close(name, field(entry_named(report["workloads"], name), "/monthlySavings"), saves);
      total += saves;
    }
    expect_close("the net savings", field(report, "/total/monthlySavings"), total);
  }
};

const std::string own_prices = "--price=cpu=0.04,memory=0.005";

void figures_are_the_known_answer(Scenario& it) {
  const KnownFleet fleet{it};
  it.admin().patch(it.path(kinds::deployment),
                   members(R"("metadata": {"labels": {"team": "web"}})"));
  it.admin().patch(kinds::name_space.path({.name = it.ns()}, ""),
                   members(R"("metadata": {"labels": {"team": "shop"}})"));
  const Prometheus prometheus{it.cluster().scratch};
  write_past(prometheus, fleet.pasts,
             {.copies = {{{"job", "kubelet"}, {"replica", "a"}},
                         {{"job", "kubelet"}, {"replica", "b"}},
                         {{"job", "cadvisor"}}}});

  const auto report = report_on(it, {address_flag(prometheus), own_prices, "--by=label:team"});
  fleet.expect_in(report);
  expect_close("the team of one workload",
               field(entry_named(report["groups"], "web"), "/monthlySavings"),
               fleet.savings.at("web"));
  expect_equal("the namespace's team", field(entry_named(report["groups"], "shop"), "/workloads"),
               5);
  expect_equal("not covered", field(report, "/notCovered/0/name"), "unscraped");
  expect_equal("too little history", field(report, "/total/tooLittleHistory"), 1);
  expect_equal("the risks of a pod below the minimum",
               entry_named(report["workloads"], "web-admin")["risks"], Document::array());
  const auto web = entry_named(report["workloads"], "web");
  expect_close("the history", web["historyHours"], 192);

  it.cluster().control_plane.kubectl(
      {"patch", "deployment", "web", "-n", it.ns().str(), "--patch", web["patch"].dump()});
  it.await_requests({}, "587m/600Mi");
}

void needs_no_owners_and_no_large_queries(Scenario& it) {
  const KnownFleet fleet{it};
  const Prometheus prometheus{it.cluster().scratch, {}, {}, {"--query.max-samples=2000"}};
  write_past(prometheus, fleet.pasts,
             {.has_owners = false, .labels = {"namespace", "pod_name", "container_name"}});
  const auto reader = confined_user(it, {"list"},
                                    {"pods", "deployments", "replicasets", "statefulsets",
                                     "cronjobs", "horizontalpodautoscalers"});
  const auto printed = inspect(
      it, reader, {"report", "-n", it.ns().str(), "-ojson", address_flag(prometheus), own_prices});
  expect(printed.status == 0, "the report failed: {}", printed.err);
  fleet.expect_in(Document::parse(printed.out));
}

void add_hpa(const Scenario& it, const std::string& name) {
  auto hpa = members(R"("spec": {"minReplicas": 2, "maxReplicas": 10,
      "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment"},
      "metrics": [{"type": "Resource", "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 50}}}]})");
  hpa["metadata"]["name"] = hpa["spec"]["scaleTargetRef"]["name"] = name;
  it.create(kinds::hpa, hpa);
}

void follows_heaps_hpas_and_busy_pods(Scenario& it) {
  const std::vector<Sizes> large{{"2/4Gi"}};
  std::vector pasts{
      deploy_with_past(it, {.name = "scaled", .replicas = 2, .containers = large},
                       steady(0.5, 500)),
      deploy_with_past(it, {.name = "java", .replicas = 1, .containers = large}, steady(0.5, 500)),
      deploy_with_past(it, {.name = "skewed", .replicas = 12, .containers = large},
                       [](Duration age, std::size_t pod) {
                         return steady(pod == 0 ? 1.5 : 0.5, 500)(age, pod);
                       })};
  it.admin().patch(it.path(kinds::deployment, "java"),
                   members(R"("metadata": {"annotations": {"plumb.vpa/heap": "first=2Gi"}})"));
  add_hpa(it, "scaled");
  const Prometheus prometheus{it.cluster().scratch};
  // A rate needs two samples, however far apart they are.
  write_past(prometheus, pasts, {.interval = 5min});

  const auto workloads = report_on(it, {address_flag(prometheus)})["workloads"];
  const auto figure = [&](const char* name, const std::string& pointer) {
    return field(entry_named(workloads, name), pointer);
  };
  // A steady demand gets room for one more replica's share.
  expect_equal("the request for 1 core on 2 pods at 50%",
               figure("scaled", "/containers/0/cpu/target"), 1500);
  expect_equal("its notice", figure("scaled", "/notices/0/reason"), "SizedForHpa");
  expect_close("the memory of a heap", figure("java", "/containers/0/memory/target"),
               2 * bytes_in_1gi);
  expect_close("the CPU freed beside a busy pod", figure("skewed", "/cpu/freed"),
               11 * (2000 - 587) + 500);
}

void are_exported_with_the_change_to_an_hpa(Scenario& it) {
  const std::array pasts{
      deploy_with_past(it, {.replicas = 4, .containers = {{"2/4Gi"}}}, steady(1, 500))};
  add_hpa(it, "web");
  const Prometheus prometheus{it.cluster().scratch};
  write_past(prometheus, pasts, {.interval = 5min});
  const auto exported = [&](std::string flag) {
    const auto printed = inspect_as_admin(
        it, {"export", "-n", it.ns().str(), "--hpa", address_flag(prometheus), std::move(flag)});
    expect(printed.status == 0, "plumb export failed: {}", printed.err);
    return printed.out;
  };
  expect_words("the patches", exported("-oyaml"), {"memory: 600Mi", "averageValue: 1000m"});

  const auto saved = [&](const kube::Kind& kind) {
    return it.admin().get(it.path(kind, "web")).dump();
  };
  const auto file = it.cluster().scratch.write(
      it.ns().str() + ".yaml", saved(kinds::deployment) + "\n---\n" + saved(kinds::hpa));
  expect_words("the edit", exported("--write=" + file.string()), {"Changed 1 file"});
  expect_words("the file", sandbox::must(kube::read_file(file)),
               {"600Mi", "AverageValue", "1000m"});
  expect_words("a second edit", exported("--write=" + file.string()), {"Changed 0 files"});
}

void says_what_it_found_instead(Scenario& it) {
  const std::array pasts{deploy_with_past(it, {.replicas = 1}, steady(0.5, 500))};
  const auto complaint = [&](const Prometheus& prometheus, std::string flag = "-otext") {
    const auto printed = inspect_as_admin(
        it, {"report", "-n", it.ns().str(), address_flag(prometheus), std::move(flag)});
    expect(printed.status == 1 && printed.out.empty(), "there is a report:\n{}", printed.out);
    return printed.err;
  };
  const Prometheus odd{it.cluster().scratch};
  expect_words("an empty server", complaint(odd),
               {"has no series of container_memory_working_set_bytes"});
  write_past(odd, pasts, {.labels = {"ns", "po", "co"}});
  expect_words("unknown labels", complaint(odd),
               {"has the labels co, id, job, ns, po", "--container-name-label"});
  report_on(it, {address_flag(odd), "--container-namespace-label=ns",
                 "--container-pod-name-label=po", "--container-name-label=co"});

  const Prometheus shared{it.cluster().scratch};
  write_past(shared, pasts, {.copies = {{{"cluster", "prod"}}}});
  expect_words("one metric alone", complaint(shared, "--history-memory-metric=typo"),
               {"not in typo; check --history-memory-metric"});
  auto elsewhere = pasts;
  elsewhere[0].containers["first"] = steady(4, 4000);
  write_past(shared, elsewhere, {.copies = {{{"cluster", "test"}}}});
  expect_words("two clusters", complaint(shared),
               {"the values prod, test", "--prometheus-cluster-label=cluster=VALUE"});
  expect_words("a wrong cluster", complaint(shared, "--prometheus-cluster-label=cluster=\"}"),
               {"cluster is one of prod, test"});
  expect_equal(
      "the target in one cluster",
      field(report_on(it, {address_flag(shared), "--prometheus-cluster-label=cluster=prod"}),
            "/workloads/0/containers/0/cpu/target"),
      587);
}

void takes_prices_from_opencost(Scenario& it) {
  const Prometheus prometheus{it.cluster().scratch};
  write_past(prometheus, std::array{deploy_with_past(it, {.replicas = 1, .containers = {{"2/4Gi"}}},
                                                     steady(0.5, 500))});
  const auto expect_prices = [&](double of_cpu, double of_memory, const char* source) {
    const auto report = report_on(it, {address_flag(prometheus)});
    const auto [cpu, memory] = target_for_steady;
    expect_close("the savings", field(report, "/total/monthlySavings"),
                 730 * (of_cpu * (2 - cpu) + of_memory * (4 - memory)));
    expect_equal("the source", field(report, "/prices/cpu/source"), source);
  };
  expect_prices(0.031611, 0.004237, "default");
  sandbox::RemoteWriter writer{prometheus};
  const auto node = it.pods({}).at(0)->node.str();
  for (const auto& [metric, name, price] : {std::tuple{"node_cpu_hourly_cost", node, 0.1},
                                            {"node_cpu_hourly_cost", "other", 0.7},
                                            {"node_ram_hourly_cost", "other", 0.02}}) {
    writer.add(metric, {{"node", name}}, std::array{kube::Point{sandbox::now() - 2h, price}});
  }
  writer.flush();
  expect_prices(0.1, 0.02, "opencost");
}

/// The API server refuses to store endpoints on loopback, so they go straight into etcd.
void add_service_for(const Scenario& it, const Prometheus& prometheus, const Pod& behind) {
  it.admin().create(
      fmt::format("/api/v1/namespaces/{}/services", it.ns()),
      members(
          R"("metadata": {"name": "prometheus"}, "spec": {"ports": [{"name": "web", "port": 9090}]})"));
  const auto pod = it.path(kinds::pod, behind.meta.key.name.view(), "status");
  it.admin().patch(pod,
                   members(R"("status": {"podIP": "127.0.0.1", "podIPs": [{"ip": "127.0.0.1"}]})"));
  const auto address = prometheus.port().address();
  const auto endpoints = fmt::format(
      R"({{"apiVersion": "v1", "kind": "Endpoints", "metadata": {{"name": "prometheus", "namespace": "{0}"}},
          "subsets": [{{"addresses": [{{"ip": "127.0.0.1", "targetRef": {{"kind": "Pod", "namespace": "{0}", "name": "{1}"}}}}],
                        "ports": [{{"name": "web", "port": {2}}}]}}]}})",
      it.ns(), behind.meta.key.name, address.substr(address.find(':') + 1));
  const sandbox::Client etcd{
      {.server = "http://" + it.cluster().control_plane.etcd_port().address()}};
  etcd.create("/v3/kv/put", {{"key", kube::encode_base64(fmt::format(
                                         "/registry/services/endpoints/{}/prometheus", it.ns()))},
                             {"value", kube::encode_base64(endpoints)}});
}

void goes_through_the_api_server(Scenario& it) {
  const Prometheus prometheus{it.cluster().scratch};
  write_past(prometheus, std::array{deploy_with_past(it, {.replicas = 1}, steady(0.5, 500))});
  add_service_for(it, prometheus, *it.pods({}).at(0));
  const auto flag = fmt::format("--prometheus-service={}/prometheus:9090", it.ns());
  const auto as = [&](const sandbox::Path& user) {
    return inspect(it, user, {"report", "-n", it.ns().str(), "-ocsv", flag});
  };
  const auto reader = confined_user(it, {"get", "list"}, {"*"});
  wait_until("the report has come through the proxy", [&] { return as(reader).status == 0; });
  expect_words("the report", as(reader).out, {",first,1,100,,587,"});
  expect_words("the refusal", as(confined_user(it, {"list"}, {"*"})).err, {"services/proxy"});
}

}  // namespace

WorkloadPast deploy_with_past(const Scenario& it, const Workload& workload,
                              sandbox::UsageCurve usage) {
  WorkloadPast past{.kind = workload.kind,
                    .key = {it.ns(), Name{workload.name}},
                    .containers = {{"first", std::move(usage)}}};
  for (const auto& pod : it.deploy(workload)) past.pods.push_back(pod->meta.key.name);
  return past;
}

Document report_on(const Scenario& it, std::vector<std::string> flags) {
  flags.insert(flags.begin(), {"report", "-n", it.ns().str(), "-o", "json"});
  const auto printed = inspect_as_admin(it, std::move(flags));
  expect(printed.status == 0, "the report failed: {}", printed.err);
  return Document::parse(printed.out);
}

Document entry_named(const Document& list, std::string_view name) {
  const auto found =
      std::ranges::find_if(list, [&](const Document& one) { return one["name"] == name; });
  return found == list.end() ? Document{} : *found;
}

/// `plumb report` on a cluster that has neither Plumb nor its CRDs.
PLUMB_SUITE(savings_suite) {
  Suite suite{
      .name = "Savings", .cluster = {.manifests = {}, .nodes = {.count = 16}}, .most_at_once = 3};
  suite.add("AreTheKnownAnswerAcrossRolloutsAndDuplicateSeries", figures_are_the_known_answer);
  suite.add("NeedNoOwnerMetricsAndNoLargeQueries", needs_no_owners_and_no_large_queries);
  suite.add("FollowHeapsHpasAndBusyPods", follows_heaps_hpas_and_busy_pods);
  suite.add("AreExportedWithTheChangeToAnHpa", are_exported_with_the_change_to_an_hpa);
  suite.add("FailWithTheLabelsThatWereFound", says_what_it_found_instead);
  suite.add("TakeTheirPricesFromOpenCost", takes_prices_from_opencost);
  suite.add("AreReadThroughTheApiServer", goes_through_the_api_server);
  return suite;
}

}  // namespace plumb::e2e

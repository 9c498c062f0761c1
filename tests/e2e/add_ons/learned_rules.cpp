#include "sizing/settings/proportional_rule_text.hpp"
#include "tests/e2e/add_ons/add_ons.hpp"
#include "tests/e2e/harness/suite.hpp"
#include "tests/e2e/harness/tenant.hpp"
#include "tests/e2e/node/steps.hpp"

namespace plumb::e2e {
namespace {

const Autoscaler acting{.mode = "InPlaceOrRecreate"};

/// What the stand-in for Karpenter needs.
PerResource<Amount> need_at(std::int64_t nodes) {
  return {{100 + nodes}, {(250 + 6 * nodes) << 20}};
}

std::string usage_at(std::int64_t nodes) {
  return fmt::format("cpu={}m,memory={}", need_at(nodes).cpu.value, need_at(nodes).memory.value);
}

Workload stand_in(const std::string& size) { return {.replicas = 2, .containers = {{size, size}}}; }

void expect_in(const std::string& text, std::string_view words) {
  expect(text.find(words) != std::string::npos, "{:?} is not in {}", words, text);
}

void expect_to_cover_the_need(const Document& suggested) {
  const auto rules = sandbox::must(sizing::parse_rules(suggested.dump()));
  expect_equal("the number of rules", rules.size(), 2);
  double most = 0;
  for (const auto& rule : rules) {
    for (std::int64_t nodes = 10; nodes <= 500; ++nodes) {
      const auto size = sizing::counts_for(rule.rule, {{nodes}});
      expect(size.has_value(), "{} does not go by nodes", suggested.dump());
      const auto ratio = static_cast<double>(amount_at(rule, *size).value) /
                         static_cast<double>(need_at(nodes)[rule.resource].value);
      expect(ratio >= 1 && ratio <= 1.35, "{} gives {} times the need at {} nodes",
             suggested.dump(), ratio, nodes);
      most = std::max(most, ratio);
    }
  }
  fmt::print("{} has at most {:.1f}% to spare\n", suggested.dump(), 100 * (most - 1));
}

void await_record_of(const Scenario& it, int nodes) {
  const Tenant tenant{it};
  wait_until(fmt::format("the usage at {} nodes is recorded", nodes), [&] {
    return field(tenant.explain(), "/suggestedRuleBasis/containers/0/nodes/to") == nodes;
  });
}

void expect_no_harm(const Scenario& it) {
  expect(!it.ever_had_pod([](const Pod& pod) { return pod.was_oom_killed(); }),
         "a pod in {} was OOM-killed", it.ns());
  expect(!it.ever_had_pod([](const Pod& pod) {
    return pod.containers[0].current().limits.cpu < size_from("1").cpu;
  }),
         "a pod in {} lost CPU", it.ns());
}

/// Returns once every pod has room for the cluster, and has read a limit within a stride of its
/// own.
void await_room_for(const Scenario& it, const Workload& web, std::int64_t nodes) {
  it.await_pods(web, fmt::format("has a heap for {} nodes", nodes), [&](const Pod& pod) {
    const auto& container = pod.containers[0];
    const auto limit = kube::memory_size(container.current()).limit;
    const auto was_read = pod.resized_at == Time{} ? limit : container.limit_at_start;
    return limit >= need_at(nodes).memory && 5 * was_read.value > 4 * limit.value;
  });
}

void rule_is_learned_and_carries_a_surge(Scenario& it) {
  const auto roomy = stand_in("1/4Gi");
  const auto web = stand_in("1/1Gi");
  const auto by_docs = it.neighbour("by-docs");
  it.deploy(roomy);
  launch_and_await(by_docs, web, reads_memory_limit);
  follow_rules(it, roomy, "learn");
  follow_rules(by_docs, web, "first: {memory: {base: 512Mi, perNode: 16Mi, shrinkAfter: 5s}}",
               acting);
  const auto have = [&](int from, int to) {
    add_surge_nodes(it, from, to);
    it.set_usage(roomy, usage_at(to));
    by_docs.set_usage(web, usage_at(to));
    await_record_of(it, to);
  };
  have(10, 10);
  expect_in(Tenant{it}.plumb({"explain", "web"}).text, "No rule is suggested yet");
  expect_equal("the rule", Tenant{it}.explain()["suggestedRule"], nullptr);
  for (const auto& [from, to] : {std::pair{10, 100}, {100, 250}, {250, 500}}) {
    have(from, to);
    by_docs.await_pods(web, "has the rule's amount", [to = to](const Pod& pod) {
      return kube::memory_size(pod.containers[0].current()).limit.value >= (512 + 16LL * to) << 20;
    });
  }
  await_room_for(by_docs, web, 500);
  const auto& plumb = it.stage().replicas.front();
  expect_equal("the nodes", plumb.metric("plumb_cluster_size", R"(unit="nodes")"), 500);
  expect(plumb.metric("plumb_proportional_rule_amount",
                      fmt::format("vpa_namespace={:?}", by_docs.ns().view())) >= 8512.0 * (1 << 20),
         "the rule's amount is no metric");
  // Usage falls first, because deleting the nodes can take longer than `shrinkAfter`.
  it.set_usage(roomy, usage_at(10));
  by_docs.set_usage(web, usage_at(10));
  remove_surge_nodes(it);
  by_docs.await_requests(web, "1/1Gi");
  expect_no_harm(by_docs);
  expect_in(await_pod_event(by_docs, "EvictedByVPA").dump(), "first: its heap is sized for ");
  expect_equal("the VPA's own rule", condition_of(it.vpa(), "SizedByCluster"), "");
  // The upper ratio depends on which sizes were sampled while nodes were being added.
  expect_in(Tenant{by_docs}.plumb({"explain", "web"}).text, "rule gives 2.17 to ");
  const auto report = Tenant{by_docs}.plumb({"report", "-ojson"}).text;
  expect(report.find("MemoryAboveRequest") == std::string::npos, "the surge is a risk: {}", report);

  auto suggested = Tenant{it}.explain()["suggestedRule"];
  expect_to_cover_the_need(suggested);
  for (auto& rule : suggested["first"]) rule["shrinkAfter"] = "5s";
  const auto pasted = it.neighbour("pasted");
  launch_and_await(pasted, web, reads_memory_limit);
  pasted.set_usage(web, usage_at(10));
  follow_rules(pasted, web, suggested.dump(), acting);
  for (const auto& [from, to] : {std::pair{10, 100}, {100, 250}, {250, 500}}) {
    add_surge_nodes(it, from, to);
    await_room_for(pasted, web, to);
    pasted.set_usage(web, usage_at(to));
    await_record_of(pasted, to);
  }
  pasted.set_usage(web, usage_at(10));
  remove_surge_nodes(it);
  pasted.await_requests(web, "1/1Gi");
  expect_no_harm(pasted);
  fmt::print("the suggested rule took {} resizes and {} evictions\n",
             pasted.attempts("pods/resize").size(), pasted.evictions().size());
}

void leak_is_reported(Scenario& it) {
  const auto web = stand_in("1/8Gi");
  it.deploy(web);
  follow_rules(it, web, "learn");
  it.set_usage(web, "memory=1024Mi");
  await_record_of(it, 10);
  const auto began = sandbox::now();
  wait_until("the leak is reported", [&] {
    it.set_usage(web, fmt::format("memory={}Mi", 1024 + (sandbox::now() - began) / 25ms));
    return condition_of(it.vpa(), "LikelyLeak") == "True";
  });
  it.await_condition("LikelyLeak", {"container first grows by about", "Gi an hour"});
  Document basis;
  wait_until("explain has the leak", [&] {
    basis = field(Tenant{it}.explain(), "/suggestedRuleBasis/containers/0");
    return !basis["leakPerHour"].is_null();
  });
  expect(bytes_in(basis["usage"][0]["memory"].get<std::string>()) < bytes_in("1150Mi"),
         "the leak is in the record: {}", basis.dump());
}

void kills_raise_a_rule_in_mode_only(Scenario& it) {
  const auto web = stand_in("1/400Mi");
  it.deploy(web);
  follow_rules(it, web, "first: {memory: {base: 300Mi, perNode: 10Mi, mode: only}}", acting);
  it.await_target("/400Mi");
  it.set_usage(web, "memory=500Mi");
  it.await_condition("ProportionalRuleTooLow", {"OomKilled", "it gives 400Mi"});
  await_room_for(it, web, "500Mi");
}

void floor_lowers_no_later_workload(Scenario& it) {
  const auto web = stand_in("1/4Gi");
  follow_rules(it, web, "first: {memory: {base: 368Mi, perNode: 16Mi}}",
               {.mode = "Recreate", .annotations = {{"plumb.vpa/min-history", "0s"}}});
  it.await_target("/528Mi");
  it.await_webhook_cache();
  it.deploy(web);
  it.await_requests(web, "1/4Gi");
  expect_equal("evictions", it.evictions().size(), 0);
}

void pods_keep_their_size_without_a_count(Scenario& it) {
  const auto web = stand_in("1/1792Mi");
  const auto before = it.deploy(web);
  it.set_usage(web, "cpu=100m,memory=100Mi");
  follow_rules(it, web, "first: {memory: {base: 512Mi, perNode: 16Mi}}",
               {.recommender = "tenant", .annotations = {{"plumb.vpa/min-history", "0s"}}});
  start_tenants_recommender(it);
  it.await_target("126m/1792Mi");
  it.await_control_update();
  it.expect_untouched(web, before);
}

void in_place_awaits_a_restart(Scenario& it) {
  const auto web = stand_in("1/1Gi");
  const auto before = launch_and_await(it, web, reads_memory_limit);
  follow_rules(it, web, "first: {memory: {base: 1Gi, perNode: 1Gi}}", {"InPlace"});
  it.await_requests(web, "1/11Gi");
  await_hold(it, {"AwaitingRestart", "memory limit of 1Gi, and would now start with 11Gi"});
  it.expect_kept(web, before);
}

/// Two hours at each size, with a standby and with another workload whose name begins alike.
std::string past_of_a_surge(const Name& ns) {
  constexpr std::array sizes{10, 100, 500, 100, 10};
  constexpr int points = 120;
  const auto first = std::chrono::floor<std::chrono::seconds>(sandbox::now()).time_since_epoch() -
                     std::ssize(sizes) * points * 60s;
  std::string text;
  const auto add_series = [&](const std::string& series, const auto& value_at) {
    for (int point = 0; point < std::ssize(sizes) * points; ++point) {
      text += fmt::format("{} {} {}\n", series,
                          value_at(sizes.at(static_cast<std::size_t>(point / points))),
                          (first + point * 60s).count());
    }
  };
  const std::array pods{std::pair{"web-5d9c7b-x7k2p", 1.0}, std::pair{"web-5d9c7b-b4n8q", 0.3},
                        std::pair{"web-agent-h6w2z", 9.0}};
  for (const auto resource : all_resources) {
    for (const auto& [pod, share] : pods) {
      const bool is_cpu = resource == Resource::cpu;
      double total = 0;
      add_series(
          fmt::format(
              R"({}{{job="kubernetes-cadvisor",namespace="{}",pod_name="{}",name="first"}})",
              is_cpu ? "container_cpu_usage_seconds_total" : "container_memory_working_set_bytes",
              ns, pod),
          [&, share = share](int nodes) {
            const double need = share * static_cast<double>(need_at(nodes)[resource].value);
            return is_cpu ? total += need * 60 / 1000 : need;
          });
    }
  }
  add_series(R"(apiserver_storage_objects{resource="nodes"})", [](int nodes) { return nodes; });
  for (const auto* const node : {"a", "b"})
    add_series(fmt::format(R"(up{{node="{}"}})", node), [](int) { return 1; });
  return text + "# EOF\n";
}

void rule_is_had_from_prometheus(Scenario& it) {
  const Workload web{.replicas = 1};
  it.deploy(web);
  it.deploy({.name = "web-agent", .replicas = 1});
  it.autoscale(web, {"Off"});
  const Prometheus prometheus{it.cluster().scratch, past_of_a_surge(it.ns())};
  const auto explain = [&](std::vector<std::string> words) {
    words.insert(words.begin(), {"explain", "web", "--prometheus-address=" + prometheus.url()});
    return Tenant{it}.plumb(std::move(words)).text;
  };
  expect_to_cover_the_need(Document::parse(explain({"-ojson"}))["suggestedRule"]);
  expect_in(explain({}), "3 cluster sizes, with 10 to 500 nodes");
  expect_in(explain({"--history-length=1h"}), "No rule is suggested yet");
  expect_in(explain({"--nodes-query=absent_metric"}), "no count of nodes or pods");
  expect_in(explain({"--nodes-query=up"}), "up must give one series, not 2");
  expect_in(explain({"--container-pod-name-label=pod"}), "has no series");
  expect_in(Tenant{it}.plumb({"explain", "web", "--history-length=1h"}).text,
            "--history-length needs --prometheus-address");
}

}  // namespace

/// Add-ons with usage, while decreases wait as they do by default.
PLUMB_SUITE(learned_rules_suite) {
  Suite suite{.name = "LearnedRules",
              .replicas = {{.flags = every_gate, .waits_to_decrease = true}}};
  suite.cluster.nodes.count = 10;
  suite.add("ALeakIsReportedAndLeftOut", leak_is_reported);
  suite.add("KillsRaiseARuleInModeOnly", kills_raise_a_rule_in_mode_only, with_resizes);
  suite.add("AFloorLowersNoLaterWorkload", floor_lowers_no_later_workload);
  suite.add("PodsKeepTheirSizeWithoutACount", pods_keep_their_size_without_a_count);
  suite.add("InPlaceAwaitsARestart", in_place_awaits_a_restart, with_resizes);
  suite.add("ARuleIsHadFromPrometheus", rule_is_had_from_prometheus);
  suite.add_alone("ARuleIsLearnedAndCarriesASurge", rule_is_learned_and_carries_a_surge,
                  with_resizes);
  return suite;
}

}  // namespace plumb::e2e

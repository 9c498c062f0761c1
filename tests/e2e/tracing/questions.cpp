// What someone on call asks of `plumb trace`.

#include <csignal>

#include "kube/api/vpa.hpp"
#include "tests/e2e/harness/surroundings.hpp"
#include "tests/e2e/inspection/inspection.hpp"
#include "tests/e2e/install/release.hpp"

namespace plumb::e2e {
namespace {

/// Runs `plumb trace` as the admin, in the scenario's namespace.
class Asker {
 public:
  Asker(const Scenario& it, std::map<std::string, std::string> environment)
      : it_(it), environment_(std::move(environment)) {
    environment_["KUBECONFIG"] = it.cluster().control_plane.admin_kubeconfig();
  }

  /// As in the sandbox.
  Asker(const Scenario& it, const Replica& replica)
      : Asker(it, {{"PLUMB_TRACE_ADDRESS", replica.debug_address()}}) {}

  sandbox::Launch command(std::vector<std::string> words) {
    words.insert(words.begin(), {"trace", "-n", it_.ns().str()});
    return {.program = PLUMB_PROGRAM,
            .arguments = std::move(words),
            .environment = environment_,
            .output = it_.cluster().scratch / fmt::format("asked-{}-{}", it_.ns(), ++commands_)};
  }

  /// Asks until the answer has all of `wanted`.
  std::string await_answer(const std::vector<std::string>& words,
                           const std::vector<std::string>& wanted) {
    return await_text(wanted, [&] {
      const sandbox::Process process{command(words)};
      process.wait();
      return text_of(process);
    });
  }

  static std::string await_output(const sandbox::Process& viewer,
                                  const std::vector<std::string>& wanted) {
    return await_text(wanted, [&] { return text_of(viewer); });
  }

 private:
  static std::string text_of(const sandbox::Process& process) {
    return fmt::to_string(fmt::join(process.output(), "\n"));
  }

  static std::string await_text(const std::vector<std::string>& wanted,
                                const std::function<std::string()>& read) {
    std::string text;
    try {
      wait_until("the answer is complete", [&] {
        text = read();
        return std::ranges::all_of(wanted,
                                   [&](auto& one) { return text.find(one) != std::string::npos; });
      });
    } catch (const Failure&) {
      expect_words("the answer", text, wanted);
    }
    return text;
  }

  const Scenario& it_;
  std::map<std::string, std::string> environment_;
  int commands_ = 0;
};

Replica& start_for_namespace(Scenario& it, sandbox::Flags flags = {}) {
  flags.merge(sandbox::Flags{{"vpa-object-namespace", it.ns().str()},
                             {"leader-elect", "false"},
                             {"register-webhook", "false"},
                             {"use-admission-controller-status", "false"}});
  auto& replica = it.start({.flags = std::move(flags)});
  wait_until("the replica leads",
             [&] { return replica.get("/readyz").ok() && replica.metric("plumb_leader") > 0; });
  return replica;
}

const Workload asked_about{
    .replicas = 2, .containers = {{"100m/1Gi", "/1Gi"}}, .usage = steady_usage};

void what_happened_earlier(Scenario& it) {
  const auto& replica = start_for_namespace(it);
  const auto victim = it.deploy(asked_about).front();
  it.autoscale(asked_about, {"Off"});
  it.await_recommendation();
  it.set_usage(*victim, "memory=1100Mi");
  const auto answer = Asker{it, replica}.await_answer(
      {"deployment/web", "--since=10m"},
      {"reaches back", "to its start", "LeadingStarted",
       "TargetChanged  first: cpu none -> 587m (percentile", "OomCounted",
       fmt::format("trigger: Pod {}: container first was OOM-killed", victim->meta.key.name)});
  fmt::print("{}\n", answer);
  expect_equal("spans", replica.metric("plumb_trace_spans_total"), 0);
}

void why_was_this_pod_evicted(Scenario& it) {
  const auto policy = deny_writes(it, "pods/eviction", "not during the sale");
  Asker asker{it, start_for_namespace(it, {{"allow-fault-injection", "true"}})};
  const auto pods = it.deploy(asked_about);
  const sandbox::Process viewer{asker.command({})};
  Asker::await_output(viewer, {"Ctrl-C ends it"});
  it.autoscale(asked_about, {.recommender = "nobody"},
               {{"400m/1Gi", "first", "300m/1Gi", "900m/1Gi"}});
  const std::string reason =
      ", because a request is outside the bounds; first: cpu 100m -> 400m; first cpu target 400m, "
      "bounds 300m to 900m";
  Asker::await_output(viewer, {"= Evict  pod web-", reason, "/eviction 422  FAILED",
                               "= FAILED EvictionFailed", "not during the sale"});
  it.admin().remove(policy);
  it.await_eviction();

  Name evicted;
  wait_until("a pod is gone", [&] {
    for (const auto& pod : pods) {
      if (!it.admin().find(kinds::pod.path(pod->meta.key))) evicted = pod->meta.key.name;
    }
    return !evicted.empty();
  });
  fmt::print("{}\n", asker.await_answer(
                         {"pod/" + evicted.str(), "--since=5m"},
                         {"it belonged to Deployment/web", fmt::format("pod {}{}", evicted, reason),
                          "EvictedPod  pod " + evicted.str()}));
  it.deploy({.name = "web-admin", .replicas = 1});
  asker.await_answer({"pod/web-admin-8dfc6b99d-wqhzw", "--since=5m"},
                     {"no VPA targets Deployment/web-admin"});
  inject_fault(it, "web", "updater");
  Asker::await_output(viewer, {"= FAILED ActorFailed  vpa_updater: the fault injected"});
}

void why_so_late_and_which_actor(Scenario& it) {
  Asker asker{it, start_for_namespace(it, {{"kube-api-qps", "3"},
                                           {"kube-api-burst", "1"},
                                           {"update-worker-count", "4"},
                                           {"recommender-interval", "1m"}})};
  const sandbox::Process viewer{asker.command({"-o", "json"})};
  const sandbox::Process watcher{asker.command({"--actors", "--watch", "-o", "json"})};
  const sandbox::Process screen{asker.command({"--actors", "--watch"})};
  Asker::await_output(viewer, {"Ctrl-C ends it"});
  for (int number = 0; number < 20; ++number)
    it.autoscale({.name = fmt::format("late-{}", number)}, {"Off"});

  fmt::print("{}\n", asker.await_answer({"late-19", "--since=5m"},
                                        {"StatusWrittenLate", "s for the status write queue"}));
  const auto any_line = [](const sandbox::Process& process, const char* list, const auto& test) {
    return std::ranges::any_of(process.output(), [&](const std::string& line) {
      return std::ranges::any_of(field(Document::parse(line, nullptr, false), list), test);
    });
  };
  for (const std::string what : {"the status write queue", "the API rate limit"}) {
    wait_until("a span waits for " + what, [&] {
      return any_line(viewer, "/spans", [&](const Document& span) {
        return span["type"] == "Wait" && span.value("detail", "").starts_with(what) &&
               span["waitNanos"] > 500'000'000;
      });
    });
  }
  expect(any_line(viewer, "/spans",
                  [](const Document& span) {
                    return span["type"] == "Request" && span["handlingNanos"] > 500'000 &&
                           span.value("detail", "").ends_with("/status 200");
                  }),
         "no span is as long as a request");
  for (const std::string kind : {"status_writer", "gateway"}) {
    expect(any_line(watcher, "/actors",
                    [&](const Document& row) {
                      return row["kind"] == kind && row["queued"] > 2 &&
                             row["messagesPerSecond"] > 0 && row["busyShare"] > 0;
                    }),
           "the queue of {} was not shown", kind);
  }
  Asker::await_output(screen, {"MSG/S", "BUSY", "QUEUE", "20 others"});
}

/// Simulated nodes forward no ports. This `kubectl` gives each pod that it is asked for one of the
/// release's processes. The suite NodeChart runs the real one.
std::string folder_with_kubectl(const Scenario& it, const Release& release) {
  Pods pods;
  wait_until("the chart's pods run", [&] {
    pods = it.cluster().pods.in(release.key().ns);
    return std::ranges::count_if(pods, &Pod::is_ready) == std::ssize(release.pods());
  });
  std::string script = "#!/bin/sh\ncase \"$*\" in\n";
  for (auto pod = pods.begin(); const auto& process : release.pods()) {
    script += fmt::format(
        "'port-forward --address=127.0.0.1 --namespace={} pod/{} :8945') echo 'Forwarding from {} "
        "-> "
        "8945' ;;\n",
        release.key().ns, (*pod++)->meta.key.name, process.debug_port().address());
  }
  const auto folder = it.ns().str() + "-bin";
  std::filesystem::create_directory(it.cluster().scratch / folder);
  const auto file = it.cluster().scratch.write(
      folder + "/kubectl", script + "*) exit 1 ;;\nesac\nexec /bin/sleep 600\n");
  std::filesystem::permissions(file, std::filesystem::perms::owner_all);
  return file.parent_path();
}

void what_happened_in_the_failover(Scenario& it) {
  Release release{it, R"("flags": {"leader-elect-lease-duration": "4s",
                                   "leader-elect-renew-deadline": "3s"})"};
  release.start(3);
  Asker asker{it, {{"PATH", folder_with_kubectl(it, release)}}};
  const auto holder = [&] {
    return it.admin().get(kinds::lease.path(release.key()))["spec"].value("holderIdentity", "");
  };
  const auto& frozen = release.leader();
  const auto old_holder = holder();
  frozen.process().signal(SIGSTOP);
  wait_until("another replica has the Lease", [&] { return holder() != old_holder; });
  frozen.process().signal(SIGCONT);

  const auto answer = Document::parse(asker.await_answer(
      {"--since=5m", "--grep=Leading", "-o", "json"}, {"LeadingStopped", " last renewed it"}));
  expect_equal("missing decisions", answer["missingUntil"], nullptr);
  expect_equal("replicas", answer["replicas"].size(), 3);
  const auto& decisions = answer["decisions"];
  const auto takeover = std::ranges::find_if(decisions, [&](const Document& one) {
    return one.value("detail", "").ends_with(fmt::format("s after {} last renewed it", old_holder));
  });
  expect(takeover != decisions.end() && takeover->at("replica") != decisions[0]["replica"] &&
             decisions[0].value("detail", "").starts_with(old_holder),
         "the timeline is {}", decisions.dump(1));
  const std::string detail = takeover->at("detail");
  expect(std::stod(detail.substr(detail.find(", ") + 2)) >= 4, "the gap is too short in: {}",
         detail);
  fmt::print("{}\n", asker.await_answer({"--since=5m"}, {"LeadingStopped"}));
  frozen.process().signal(SIGKILL);
  asker.await_answer({"--since=5m"},
                     {"a replica is left out", "The decisions of the leader before"});
  Asker{it, {{"PATH", "/nowhere"}}}.await_answer({"--since=5m"},
                                                 {"kubectl port-forward is not installed"});
}

void what_did_the_surge_do(Scenario& it) {
  Asker asker{it, start_for_namespace(it)};
  const Workload agent{.kind = &kinds::daemon_set, .name = "agent", .usage = steady_usage};
  it.create(*agent.kind, workload_object(agent));
  it.autoscale(agent, {"Off"});
  it.await_recommendation("agent");
  const Workload add_on{.replicas = 1};
  it.deploy(add_on);
  it.autoscale(add_on,
               {.mode = "Off",
                .annotations = {{std::string{kube::proportional_annotation},
                                 "first: {memory: {base: 512Mi, perNode: 16Mi, mode: only}}"}}});
  it.await_recommendation();
  const sandbox::Process viewer{asker.command({})};
  Asker::await_output(viewer, {"Ctrl-C ends it"});
  for (int index = 0; index < 50; ++index)
    it.admin().create(kinds::node.path(),
                      {{"metadata", {{"name", fmt::format("surge-{}", index)}}}});

  const std::vector<std::string> wanted{"the count of nodes went from", "TargetChanged",
                                        " nodes x 16Mi"};
  Asker::await_output(viewer, wanted);
  viewer.signal(SIGINT);
  viewer.wait();
  const auto lines = viewer.output();
  const auto count = [&](std::string_view text) {
    return std::ranges::count_if(lines,
                                 [&](auto& line) { return line.find(text) != std::string::npos; });
  };
  fmt::print("the surge took {} lines\n", lines.size());
  expect(count("/agent  ") == 0, "a VPA for which nothing was decided is shown");
  asker.await_answer({"web", "--since=5m"}, wanted);
  asker.await_answer({"--recent", "--show-all"}, {"/agent  ", "AddSamples"});
}

}  // namespace

PLUMB_SUITE(on_call_suite) {
  Suite suite{.name = "OnCall"};
  suite.add("WhatHappenedEarlier", what_happened_earlier);
  suite.add("WhyWasThisPodEvicted", why_was_this_pod_evicted, with_admission_policies);
  suite.add("WhyDidThisStatusTakeSoLongAndWhichActorIsTheBottleneck", why_so_late_and_which_actor);
  suite.add("FailoverHasBothHoldersAndTheGap", what_happened_in_the_failover);
  suite.add_alone("WhatDidThisSurgeOfNodesDo", what_did_the_surge_do);
  return suite;
}

}  // namespace plumb::e2e

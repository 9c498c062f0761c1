#include <algorithm>
#include <csignal>

#include <sys/socket.h>

#include "bootstrap/listeners/http_server.hpp"
#include "tests/e2e/harness/suite.hpp"
#include "tests/sandbox/leadership.hpp"

namespace plumb::e2e {
namespace {

using Variables = std::map<std::string, std::string>;

/// A replica that serves one namespace, and its debug listener.
class Traced {
 public:
  enum class Election : std::uint8_t { none, held };

  explicit Traced(Scenario& it, const Variables& environment = {},
                  Election election = Election::none)
      : it_(it),
        replica_(
            it.start({.flags = {{"vpa-object-namespace", it.ns().str()},
                                {"leader-elect", election == Election::held ? "true" : "false"},
                                {"register-webhook", "false"},
                                {"recommender-interval", "1m"},
                                {"updater-interval", "1m"}},
                      .environment = environment})) {
    wait_until("the replica leads",
               [&] { return replica_.get("/readyz").ok() && replica_.metric("plumb_leader") > 0; });
  }

  const Replica& replica() const { return replica_; }
  const sandbox::Client& debug() const { return debug_; }
  std::string address() const { return replica_.debug_address(); }

  std::size_t targets() const { return debug_.get("/tracing")["targets"].size(); }

  sandbox::Launch command(std::vector<std::string> words) {
    words.insert(words.begin(), {"trace", "--address", address()});
    return {.program = PLUMB_PROGRAM,
            .arguments = std::move(words),
            .output = it_.cluster().scratch / fmt::format("trace-{}-{}", it_.ns(), ++commands_)};
  }

  /// Both streams of a command that must end with that status.
  std::string output_of(std::vector<std::string> words, int status = 0) {
    const sandbox::Process process{command(std::move(words))};
    expect(process.wait() == status, "plumb trace: {}", process.last_words());
    return fmt::format("{}", fmt::join(process.output(), "\n"));
  }

  /// A workload whose VPA has its actors.
  Pods autoscaled(const std::string& name = "web") const {
    const Workload workload{.name = name, .replicas = 2, .containers = {{"100m/1Gi", "/1Gi"}}};
    auto pods = it_.deploy(workload);
    it_.autoscale(workload, {"InPlaceOrRecreate"});
    wait_until("Plumb has seen the VPA",
               [&] { return !condition_of(it_.vpa(name), "RecommendationProvided").empty(); });
    return pods;
  }

 private:
  Scenario& it_;
  Replica& replica_;
  sandbox::Client debug_{{.server = "http://" + address()}};
  int commands_ = 0;
};

void expect_text(std::string_view text, std::string_view part) {
  expect(text.find(part) != std::string_view::npos, "no {:?} in:\n{}", part, text);
}

std::vector<Document> spans_printed_by(const sandbox::Process& viewer) {
  std::vector<Document> spans;
  for (const auto& line : viewer.output()) {
    if (line.starts_with('{'))
      std::ranges::copy(field(Document::parse(line), "/spans"), std::back_inserter(spans));
  }
  return spans;
}

/// A line for each span, from the start of its trace down to `last`.
std::string ancestry_in(const std::vector<Document>& spans, const Document& last) {
  std::string lines;
  for (auto id = last["span"]; !id.is_null();) {
    const auto span = std::ranges::find(spans, id, [](const auto& one) { return one["span"]; });
    if (span == spans.end()) break;
    lines.insert(0, fmt::format("{} {} {}\n", span->value("receiver", ""), span->value("type", ""),
                                span->value("detail", "")));
    id = field(*span, "/parent");
  }
  return lines;
}

void oom_kill_is_traced_to_the_resize(Scenario& it) {
  Traced plumb{it};
  const auto victim = plumb.autoscaled().front();
  const sandbox::Process viewer{
      plumb.command({"web", "-n", it.ns().str(), "--grep=OOM", "-o", "json"})};
  wait_until("tracing is on", [&] { return plumb.targets() == 1; });
  plumb.autoscaled("bystander");
  it.set_usage(*victim, "memory=1100Mi");

  const auto resize = fmt::format(
      "pods/{}/resize 200\ngateway Completed 200\nvpa_updater Reply 200\n", victim->meta.key.name);
  std::string story;
  wait_until("the reply to the resize is printed", [&] {
    const auto spans = spans_printed_by(viewer);
    return std::ranges::any_of(spans, [&](const auto& span) {
      return (story = ancestry_in(spans, span)).ends_with(resize);
    });
  });
  std::string_view rest = story;
  for (const std::string_view step :
       {"container first was OOM-killed", "vpa_recommender Observe", "status_writer ProposeStatus",
        "verticalpodautoscalers/web/status", "ObjectsChanged VerticalPodAutoscaler web changed",
        "vpa_updater Observe", "rate_limiter RequestPermit", "vpa_updater Permit", "/resize"}) {
    expect(rest.find(step) != std::string_view::npos, "{:?} is out of place in:\n{}", step, story);
    rest.remove_prefix(rest.find(step));
  }
  viewer.signal(SIGINT);
  expect_equal("the status after Ctrl-C", viewer.wait(), 0);

  const auto text = plumb.output_of({"-A", "--recent", "--grep=OOM", "--count=1"});
  fmt::print("{}\n", text);
  expect_text(text, "rate_limiter → vpa_updater  Permit");
  expect(plumb.output_of({"-A", "--recent", "--show-all"}).find("bystander") == std::string::npos,
         "a VPA that nobody asked for was traced");
  const auto events = Document::parse(plumb.output_of({"-A", "--recent", "-o", "perfetto"}));
  expect(std::ranges::any_of(events, [](const auto& one) { return one["name"] == "Permit"; }),
         "the file for Perfetto lacks the permit");
}

void tracing_ends_with_a_killed_viewer(Scenario& it) {
  Traced plumb{it};
  plumb.autoscaled();
  expect_equal("spans before tracing", plumb.replica().metric("plumb_trace_spans_total"), 0);
  const sandbox::Process viewer{plumb.command({"-A", "--show-all"})};
  wait_until("tracing is on", [&] { return plumb.targets() == 1; });
  plumb.autoscaled("second");
  wait_until("a tree is printed", [&] {
    return std::ranges::any_of(viewer.output(), [&](const std::string& line) {
      return line.starts_with(it.ns().str() + "/second");
    });
  });
  viewer.signal(SIGKILL);
  wait_until("tracing is off", [&] { return plumb.targets() == 0; });
  const auto spans = plumb.replica().metric("plumb_trace_spans_total");
  plumb.autoscaled("third");
  expect_equal("spans after tracing", plumb.replica().metric("plumb_trace_spans_total"), spans);
}

void viewer_tells_of_a_lost_lead(Scenario& it) {
  Traced plumb{it, {}, Traced::Election::held};
  const sandbox::Process viewer{plumb.command({"-n", it.ns().str()})};
  const auto await_words = [&](std::string_view words) {
    wait_until(words, [&] {
      return std::ranges::any_of(viewer.output(), [&](const std::string& line) {
        return line.find(words) != std::string::npos;
      });
    });
  };
  await_words("Ctrl-C ends it");
  const auto lease = kinds::lease.path({Name{"kube-system"}, Name{sandbox::election_lease}});
  it.admin().patch(lease,
                   {{"spec", {{"holderIdentity", "rival"}, {"leaseDurationSeconds", 3600}}}});
  await_words("is no longer the leader");
  it.admin().patch(lease, {{"spec", {{"holderIdentity", ""}}}});
  await_words("is now the leader");
}

void actors_are_shown_and_measured(Scenario& it) {
  Traced plumb{it};
  plumb.autoscaled();
  const auto tree = plumb.output_of({"--actors"});
  fmt::print("{}\n", tree);
  for (const auto* const line :
       {"\nwatcher of pods ", "\nelector ", "\n  term ", "\n      vpa_updater "})
    expect_text(tree, line);
  expect_text(tree, it.ns().str() + "/web");
  expect_equal("the first actor",
               Document::parse(plumb.output_of({"--actors", "-o", "json"}))["actors"][0]["kind"],
               "gateway");
  for (const auto* const name : {"plumb_actor_messages_total", "plumb_actor_wait_seconds_count",
                                 "plumb_actor_handling_seconds_sum"}) {
    expect(plumb.replica().metric(name, R"(actor="vpa_recommender")") > 0, "{} is 0", name);
  }
  expect_text(plumb.output_of({"wbe", "-n", it.ns().str(), "--for=1ms"}), "has no VPA");
  expect_text(plumb.output_of({"a/b/c", "-n", "shop"}, 2), "is neither the name of a VPA");
  expect_text(plumb.output_of({"-A", "--address", it.stage().dead_port.address()}, 1),
              "kubectl port-forward");
}

void only_a_deliberate_request_switches(Scenario& it) {
  using enum kube::Method;
  const Traced plumb{it};
  struct Row {
    kube::Method method;
    std::string path;
    std::vector<std::string> headers;
    int status;
  };
  const std::vector<Row> refused{{get, "/tracing?target=all", {}, 400},
                                 {post, "/tracing?target=all", {}, 405},
                                 {put, "/tracing?target=all", {"Origin: http://page.test"}, 403},
                                 {put, "/tracing?target=all", {"Host: page.test:8945"}, 403},
                                 {get, "/spans", {"Host: page.test"}, 403},
                                 {put, "/tracing", {}, 400},
                                 {put, "/tracing?target=web", {}, 400},
                                 {put, "/tracing?target=all&for=25h", {}, 400},
                                 {get, "/spans?from=-1", {}, 400},
                                 {get, "/decisions?since=soon", {}, 400},
                                 {get, "/", {}, 404}};
  for (const auto& [method, path, headers, status] : refused) {
    const sandbox::Client client{{.server = "http://" + plumb.address(), .headers = headers}};
    expect_equal(path, client.send({.method = method, .path = path}).status, status);
  }
  expect_equal("targets after refusals", plumb.targets(), 0);
  expect_equal("the metrics port", plumb.replica().get("/actors").status, 404);
  plumb.debug().send({.method = put, .path = "/tracing?target=shop/*&for=1h"});
  expect_equal("the target", plumb.debug().get("/tracing")["targets"][0]["target"], "shop/*");
  plumb.debug().send({.method = remove, .path = "/tracing"});
  expect_equal("targets after DELETE", plumb.targets(), 0);
}

void collector_gets_spans_until_it_refuses(Scenario& it) {
  std::mutex mutex;
  std::vector<listeners::HttpRequest> posts;
  std::atomic<bool> refuses = false;
  const auto collector = sandbox::must(listeners::HttpServer::start(
      {.address = {"127.0.0.1"}},
      [&](listeners::HttpRequest post, const listeners::Respond& respond) {
        const std::scoped_lock lock{mutex};
        if (refuses) {
          respond({.status = 401, .body = post.authorization});
          return;
        }
        posts.push_back(std::move(post));
        respond({200, "application/json", "{}"});
      }));
  Traced plumb{
      it,
      {{"OTEL_EXPORTER_OTLP_ENDPOINT", fmt::format("http://127.0.0.1:{}", collector->port())},
       {"OTEL_EXPORTER_OTLP_HEADERS", "Authorization=Bearer%20hunter2"},
       {"OTEL_SERVICE_NAME", "sizer"}}};
  plumb.autoscaled();
  const auto metric = [&](std::string_view name) { return plumb.replica().metric(name); };
  wait_until("every span is exported", [&] {
    const std::scoped_lock lock{mutex};
    double received = 0;
    for (const auto& post : posts) {
      received += static_cast<double>(
          field(Document::parse(post.body), "/resourceSpans/0/scopeSpans/0/spans").size());
    }
    return received == metric("plumb_trace_spans_exported_total") &&
           received == metric("plumb_trace_spans_total");
  });
  expect_equal("dropped spans", metric("plumb_trace_spans_dropped_total"), 0);
  {
    const std::scoped_lock lock{mutex};
    refuses = true;
  }
  expect_equal("the path", posts.front().target, "/v1/traces");
  expect_equal("the header", posts.front().authorization, "Bearer hunter2");
  expect_text(posts.front().body, R"({"key":"service.name","value":{"stringValue":"sizer"}})");

  plumb.autoscaled("second");
  await_complaint(plumb.replica(), {"span_export_failed", "401"});
  auto shown = plumb.replica().process().output();
  shown.push_back(plumb.replica().get("/metrics").body +
                  plumb.output_of({"-A", "--recent", "--show-all"}) +
                  plumb.output_of({"-A", "--since=1h"}));
  for (const auto& text : shown)
    expect(text.find("hunter2") == std::string::npos, "the header is shown in: {}", text);
}

/// `collector` refuses connections, or takes them and says nothing.
void useless_collector_costs_only_spans(Scenario& it, const sandbox::Port& collector) {
  const Traced plumb{it,
                     {{"OTEL_EXPORTER_OTLP_ENDPOINT", "http://" + collector.address()},
                      {"OTEL_EXPORTER_OTLP_TIMEOUT", "2000"}}};
  const auto victim = plumb.autoscaled().front();
  it.set_usage(*victim, "memory=1100Mi");
  wait_until("the pod is resized", [&] { return !it.attempts("pods/resize").empty(); });
  const auto& replica = plumb.replica();
  const auto recorded = replica.metric("plumb_trace_spans_total");
  expect(recorded > 0, "nothing was traced");
  wait_until("every span is counted as dropped", [&] {
    return replica.metric("plumb_trace_spans_dropped_total", R"(reason="failed")") >= recorded;
  });
  expect_equal("exported spans", replica.metric("plumb_trace_spans_exported_total"), 0);
  expect(replica.get("/healthz").ok(), "the replica is not healthy");
}

}  // namespace

/// The debug listener, `plumb trace` and OTLP, each case with a replica of its own.
PLUMB_SUITE(tracing_suite) {
  Suite suite{.name = "Tracing",
              .prepare = [](Stage& stage) { stage.cluster.metrics.set_down(true); }};
  suite.add("OneTraceRunsFromAnOomKillToTheReplyToTheResize", oom_kill_is_traced_to_the_resize,
            with_resizes);
  suite.add("TracingGoesOffWhenItsViewerIsKilled", tracing_ends_with_a_killed_viewer);
  suite.add("TheViewerSaysWhenItsReplicaLosesTheLead", viewer_tells_of_a_lost_lead);
  suite.add("ActorsAreShownAndMeasured", actors_are_shown_and_measured);
  suite.add("NeitherAGetNorAWebPageSwitchesTracing", only_a_deliberate_request_switches);
  suite.add("ACollectorGetsEverySpanAndItsHeaderStaysSecret",
            collector_gets_spans_until_it_refuses);
  suite.add(
      "ADeadCollectorCostsOnlyCountedSpans",
      [](Scenario& it) { useless_collector_costs_only_spans(it, it.stage().dead_port); },
      with_resizes);
  suite.add(
      "ASilentCollectorCostsOnlyCountedSpans",
      [](Scenario& it) {
        const sandbox::Port silent;
        expect(listen(silent.socket(), 16) == 0, "cannot listen on {}", silent.address());
        useless_collector_costs_only_spans(it, silent);
      },
      with_resizes);
  return suite;
}

}  // namespace plumb::e2e

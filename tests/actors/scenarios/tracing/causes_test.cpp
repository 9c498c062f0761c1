#include <set>

#include "tests/actors/scenarios/cluster.hpp"

namespace plumb::model {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using tracing::Span;

class Causes : public Cluster {
 protected:
  /// Starts a replica, and lets it bring every workload to its size.
  void settle() {
    replica = &start();
    run_for(4min + 10s);
  }

  void trace(std::string_view target, Duration lasting = 24h) {
    auto& tracer = replica->tracer();
    ASSERT_TRUE(tracer.selection.add(tracing::Target::parse(target).value(),
                                     tracer.clock.uptime() + lasting));
  }

  std::vector<Span> spans() const {
    return replica->tracer().spans.read(0, tracing::SpanBuffer::usual_capacity).spans;
  }

  static std::string text_of(const Span& span) {
    return fmt::format("{}>{} {} {}", span.sender, span.receiver, span.type, span.detail);
  }

  std::vector<Span> spans_with(std::string_view text) const {
    auto all = spans();
    std::erase_if(all, [&](auto& span) { return text_of(span).find(text) == std::string::npos; });
    return all;
  }

  /// From the start of its trace down to it.
  std::vector<std::string> ancestry_of(const Span& last) const {
    const auto all = spans();
    std::vector<std::string> line{text_of(last)};
    for (auto parent = last.parent; parent != tracing::SpanId::none;) {
      const auto found = std::ranges::find(all, tracing::SpanRef{last.id.trace, parent}, &Span::id);
      if (found == all.end()) throw std::runtime_error{"no parent above " + line.front()};
      line.insert(line.begin(), text_of(*found));
      parent = found->parent;
    }
    return line;
  }

  /// The reply to the only request with that text.
  Span reply_to(std::string_view request) const {
    auto calls = spans_with(request);
    std::erase_if(calls, [](const Span& span) { return span.type != tracing::span_type::request; });
    if (calls.size() != 1) throw std::runtime_error{fmt::format("{} requests", calls.size())};
    auto span = calls.front();
    for (const auto* const type : {"Completed", "Reply"}) {
      const auto candidates = spans_with(type);
      const auto next = std::ranges::find(candidates, span.id.span, &Span::parent);
      if (next == candidates.end()) throw std::runtime_error{fmt::format("no {}", type)};
      span = *next;
    }
    return span;
  }

  void expect_each_trace_to_have_one_vpa() const {
    std::map<tracing::SpanId, std::set<kube::ObjectKey>> vpas;
    for (const auto& span : spans()) {
      vpas[span.id.trace].insert(span.vpa);
      if (span.type == "Call" && span.detail.view().find("/app-") != std::string::npos) {
        EXPECT_THAT(span.detail.str(), HasSubstr(fmt::format("/{}", span.vpa.name)));
        EXPECT_FALSE(span.vpa.name.empty()) << span.detail.view();
      }
    }
    for (const auto& [trace, own] : vpas) EXPECT_THAT(own, SizeIs(1));
  }

  Process* replica = nullptr;
  const std::string ns = address_of(kinds::vpa, "web").ns;
};

TEST_F(Causes, OneTraceRunsFromAnOomKillToTheReplyToTheResize) {
  const auto& web = running({.mode = "InPlaceOrRecreate"});
  settle();
  trace(ns + "/web");
  const auto victim = workloads.pods_of(web).front();
  workloads.oom_kill(victim);
  run_for(2s);

  auto line = ancestry_of(reply_to(victim + "/resize"));
  EXPECT_EQ(line.front(), fmt::format("watcher>cluster_index ObjectsChanged Pod {}: container app "
                                      "was OOM-killed",
                                      victim));
  EXPECT_THAT(
      line,
      ElementsAre(HasSubstr("OOM-killed"), "cluster_index>recommender VpasChanged ",
                  "recommender>vpa_recommender Observe ",
                  "vpa_recommender>status_writer ProposeStatus ",
                  HasSubstr("verticalpodautoscalers/web/status"), HasSubstr("web/status 200"),
                  "watcher>cluster_index ObjectsChanged VerticalPodAutoscaler web changed",
                  "cluster_index>updater VpasChanged ", "updater>vpa_updater Observe ",
                  "vpa_updater>rate_limiter RequestPermit ", "rate_limiter>vpa_updater Permit ",
                  HasSubstr("/resize"), HasSubstr("/resize 200"), "outside>gateway Completed 200",
                  "gateway>vpa_updater Reply 200"));
}

class CausesInQueues : public Causes, public testing::WithParamInterface<const char*> {};

INSTANTIATE_TEST_SUITE_P(, CausesInQueues, testing::Values("Recreate", "InPlaceOrRecreate"),
                         [](const auto& mode) { return mode.param; });

TEST_P(CausesInQueues, KillsThatShareBatchesAndQueuesEachKeepTheirOwnTrace) {
  settings.writes_in_flight = 1;
  settings.api = {.requests_per_second = 10, .burst = 1};
  settings.updater->actions_per_second = 0.5;
  settings.updater->burst = 1;
  run_fleet(6, {.mode = GetParam()});
  settle();
  trace("all");
  std::map<std::string, std::string> victims;
  for (const auto& [name, pod] : workloads.pods()) victims.emplace(pod.workload->name, name);
  for (const auto& [vpa, pod] : victims) workloads.oom_kill(pod);
  run_for(30s);

  const std::string_view means = GetParam() == std::string{"Recreate"} ? "eviction" : "resize";
  for (const auto& [vpa, pod] : victims) {
    const auto reply = reply_to(fmt::format("{}/{}", pod, means));
    EXPECT_EQ(reply.vpa.name.view(), vpa);
    EXPECT_THAT(ancestry_of(reply).front(), HasSubstr(pod + ": container app was OOM-killed"));
  }
  for (const auto& save : spans_with("TakeWrites")) {
    if (save.sent < spans().front().sent + 3s) {
      EXPECT_THAT(ancestry_of(save), Contains(HasSubstr("SaveCheckpoints")));
    }
  }
  expect_each_trace_to_have_one_vpa();
}

TEST_F(Causes, EachWaitIsASpanThatSaysWhatForAndTheyAddUpOnOneClock) {
  settings.writes_in_flight = 2;
  settings.api = {.requests_per_second = 2, .burst = 1};
  settings.updater->actions_per_second = 0.1;
  settings.updater->burst = 1;
  run_fleet(6, {.mode = "InPlaceOrRecreate"});
  settle();
  run_for(10min);
  trace("all");
  std::map<std::string, std::string> victims;
  for (const auto& [name, pod] : workloads.pods()) victims.emplace(pod.workload->name, name);
  for (const auto& [vpa, pod] : victims) workloads.oom_kill(pod);
  run_for(2min);

  for (const auto* const what : {"status write queue", "--kube-api-qps", "--eviction-rate-limit"})
    EXPECT_THAT(spans_with(what), Contains(testing::Field(&Span::wait, testing::Ge(400ms))))
        << what;
  const auto all = spans();
  for (const auto& [vpa, pod] : victims) {
    const auto reply = reply_to(pod + "/resize");
    Duration explained{};
    for (auto span = std::ranges::find(all, reply.id, &Span::id); span != all.end();
         span = std::ranges::find(all, tracing::SpanRef{span->id.trace, span->parent}, &Span::id)) {
      explained += span->wait + span->handling;
      EXPECT_EQ(span->triggered, reply.triggered);
    }
    EXPECT_NEAR(to_seconds(explained), to_seconds(reply.ended() - reply.triggered), 0.1) << pod;
  }
}

TEST_F(Causes, ARetryAfterAPauseStaysInTheTraceOfTheKill) {
  const auto& web = running({.mode = "InPlaceOrRecreate"});
  settle();
  trace(ns + "/web");
  refuse([](const Call& call) { return call.subresource == "resize"; }, {.status = 503});
  workloads.oom_kill(workloads.pods_of(web).front());
  ASSERT_TRUE(run_until([&] { return !spans_with("Reply 503").empty(); }, 2s));
  server.intercept = {};
  run_for(30s);

  const auto resizes = spans_with("/resize ");
  ASSERT_THAT(resizes, SizeIs(2));
  EXPECT_TRUE(resizes.front().has_failed);
  EXPECT_FALSE(resizes.back().has_failed);
  const auto line = ancestry_of(resizes.back());
  EXPECT_THAT(line.front(), HasSubstr("OOM-killed"));
  EXPECT_THAT(line, Contains("vpa_updater>vpa_updater Wake "));
}

TEST_F(Causes, ARoundBeginsATraceForEachVpaWithALinkToItself) {
  run_fleet(3);
  settle();
  trace("all");
  run_for(1min);
  const auto round = spans_with("Attributed");
  ASSERT_THAT(round, SizeIs(1));
  const auto shares = spans_with("AddSamples");
  ASSERT_THAT(shares, SizeIs(3));
  for (const auto& share : shares) {
    EXPECT_EQ(share.id.trace, share.id.span);
    EXPECT_EQ(share.link, round.front().id);
  }
}

TEST_F(Causes, EveryMessageIsTracedAndNoTraceGrowsForEver) {
  run_fleet(3, {.mode = "Recreate"});
  replica = &start();
  trace("all");
  run_for(1h);
  replica->tracer().collect();
  std::map<Name, double> received;
  std::map<tracing::SpanId, int> sizes;
  for (const auto& span : spans()) {
    if (span.type != tracing::span_type::wait && span.type != tracing::span_type::request)
      ++received[span.receiver];
    ++sizes[span.id.trace];
  }
  for (const auto* const kind : {"gateway", "elector", "vpa_updater", "checkpoint_writer"}) {
    EXPECT_EQ(received[Name{kind}],
              replica->metrics()(metric::actor_messages, {{"actor", kind}}).Value())
        << kind;
  }
  EXPECT_THAT(sizes, Each(testing::Pair(testing::_, testing::Lt(250))));
  expect_each_trace_to_have_one_vpa();
}

TEST_F(Causes, OnlyTheChosenVpaIsTracedAndOnlyForTheTimeAsked) {
  run_fleet(3, {.mode = "Recreate"});
  settle();
  EXPECT_THAT(spans(), IsEmpty());
  trace(ns + "/app-1", 2min);
  run_for(3min);
  const auto traced = spans();
  EXPECT_THAT(traced, Not(IsEmpty()));
  for (const auto& span : traced) EXPECT_EQ(span.vpa.name.view(), "app-1");
  EXPECT_FALSE(replica->tracer().selection.is_on());
  run_for(3min);
  EXPECT_EQ(spans(), traced);
}

TEST(TracingEverything, ChangesNothingThatAReplicaDoes) {
  const auto requests = [](bool is_traced) {
    World world;
    const auto& web = world.workloads.deploy({.mode = "InPlaceOrRecreate"});
    auto& process = world.start();
    EXPECT_TRUE(!is_traced || process.tracer().selection.add({}, Uptime::max()));
    world.run_for(5min);
    world.workloads.oom_kill(world.workloads.pods_of(web).front());
    world.run_for(5min);
    return testing::PrintToString(world.server.audit);
  };
  EXPECT_EQ(requests(true), requests(false));
}

class ActorTree : public Causes {
 protected:
  std::vector<std::string> lines(std::string_view foremost = "all") const {
    std::vector<std::string> all;
    for (const auto& row : replica->tracer().registry.tree(*tracing::Target::parse(foremost),
                                                           replica->tracer().clock.uptime())) {
      all.push_back(fmt::format("{} {} {} running={} mailbox={} restarts={}", row.level, row.kind,
                                row.vpa.name, row.running, row.mailbox, row.restarts));
    }
    return all;
  }

  double depth(const char* kind) const {
    replica->tracer().collect();
    return replica->metrics()(metric::actor_mailbox, {{"actor", kind}}).Value();
  }
};

TEST_F(ActorTree, ShowsTheMailOfAnActorThatIsStuck) {
  running({.mode = "Recreate"});
  settle();
  trace("all");
  replica->jam("vpa_updater");
  const auto sent = [&] {
    replica->tracer().collect();
    return replica->metrics()(metric::actor_messages, {{"actor", "vpa_updater"}}).Value();
  };
  const auto before = sent();
  run_for(2min);
  const auto unread = sent() - before;
  EXPECT_GE(unread, 2);
  EXPECT_THAT(lines(),
              Contains(fmt::format("3 vpa_updater web running=1 mailbox={} restarts=0", unread)));
  EXPECT_THAT(lines(), testing::IsSupersetOf({"0 elector  running=1 mailbox=0 restarts=0",
                                              "1 term  running=1 mailbox=0 restarts=0",
                                              "2 updater  running=1 mailbox=0 restarts=0"}));
  EXPECT_EQ(depth("vpa_updater"), unread);
  replica->jam("");
  run_for(1s);
  EXPECT_EQ(depth("vpa_updater"), 0);
  EXPECT_GT(spans_with("Recheck").front().wait, 1min);
}

TEST_F(ActorTree, MailThatIsDroppedWithItsActorLeavesTheCount) {
  running({.mode = "Recreate"});
  settle();
  replica->jam("vpa_updater");
  run_for(2min);
  replica->kill();
  EXPECT_EQ(depth("vpa_updater"), 0);
  EXPECT_THAT(lines(), IsEmpty());
}

TEST_F(ActorTree, ListsFailingAndChosenVpasAndFoldsTheRest) {
  settings.allows_fault_injection = true;
  only_recommend();
  run_fleet(30);
  settle();
  const auto inject = [&](std::string_view tree) {
    store.merge(
        address_of(kinds::vpa, "app-8"),
        fmt::format(R"({{"metadata":{{"annotations":{{"plumb.vpa/inject-fault":"{}"}}}}}})", tree));
  };
  inject("recommender");
  run_for(4s);
  EXPECT_THAT(lines(ns + "/app-9"),
              testing::IsSupersetOf({"3 vpa_recommender app-9 running=1 mailbox=0 restarts=0",
                                     "3 vpa_recommender app-8 running=0 mailbox=0 restarts=4",
                                     "3 vpa_recommender  running=10 mailbox=0 restarts=0"}));
  inject("");
  run_for(1min);
  EXPECT_THAT(lines(), Contains("3 vpa_recommender app-8 running=1 mailbox=0 restarts=4"));
  store.erase(address_of(kinds::vpa, "app-8"));
  run_for(1s);
  EXPECT_THAT(lines(), Not(Contains(HasSubstr("app-8"))));
}

TEST_F(ActorTree, MetricsAreKeptWithoutTracingAndNoneNamesAVpa) {
  run_fleet(3);
  replica = &start();
  run_for(10min);
  EXPECT_EQ(depth("vpa_recommender"), 0);
  const actors::Metrics::Labels kind{{"actor", "vpa_recommender"}};
  auto& metrics = replica->metrics();
  const auto sampled = std::ceil(metrics(metric::actor_messages, kind).Value() / 17);
  EXPECT_GT(sampled, 1);
  EXPECT_EQ(metrics(metric::actor_wait, kind).Collect().histogram.sample_count, sampled);
  EXPECT_EQ(metrics(metric::actor_handling, kind).Collect().histogram.sample_count, sampled);
  EXPECT_THAT(metrics.render(), Not(HasSubstr("app-1")));
}

TEST(SpanBuffer, KeepsTheLatestAndSaysHowManyAReaderMissed) {
  tracing::SpanBuffer buffer{4};
  for (int number = 0; number < 10; ++number) buffer.add({.wait = Duration{number}});
  const auto page = buffer.read(1, 3);
  EXPECT_EQ(page.missed, 5);
  EXPECT_THAT(page.spans, ElementsAre(Span{.wait = 6ns}, Span{.wait = 7ns}, Span{.wait = 8ns}));
  EXPECT_TRUE(page.has_more);
  EXPECT_THAT(buffer.read(page.next, 3).spans, ElementsAre(Span{.wait = 9ns}));
  EXPECT_EQ(buffer.read(99, 3).next, 10);
}

TEST(PendingWrites, AChangeIsTakenForTheOldestWriteThatNeitherFailedNorIsOverdue) {
  constexpr std::string_view pod = "/api/v1/namespaces/shop/pods/web";
  const auto write = [](std::uint64_t id) { return tracing::SpanRef{{}, tracing::SpanId{id}}; };
  tracing::PendingWrites pending_writes;
  pending_writes.expect(pod, {write(1)}, Uptime{0s});
  pending_writes.expect(pod, {write(2)}, Uptime{20s});
  pending_writes.withdraw(pod);
  pending_writes.expect(fmt::format("{}/resize", pod), {write(3)}, Uptime{20s});
  EXPECT_FALSE(pending_writes.take(fmt::format("{}-2", pod), Uptime{31s}).origin);
  EXPECT_EQ(pending_writes.take(pod, Uptime{31s}).origin, write(3));
  EXPECT_FALSE(pending_writes.take(pod, Uptime{31s}).origin);
}

TEST(Selection, AViewerCannotCutAnotherShortAndTargetsAreLimited) {
  tracing::Selection selection;
  const kube::ObjectKey web{Name{"shop"}, Name{"web"}};
  ASSERT_TRUE(selection.add({web.ns}, Uptime{1min}));
  ASSERT_TRUE(selection.add({web.ns}, Uptime{1s}));
  EXPECT_TRUE(selection.covers(web, Uptime{59s}));
  EXPECT_FALSE(selection.covers({}, Uptime{59s}));
  for (std::size_t more = 1; more < tracing::most_targets; ++more)
    ASSERT_TRUE(selection.add({Name{std::to_string(more)}}, Uptime{1min}));
  EXPECT_FALSE(selection.add({}, Uptime{1min}));
  EXPECT_THAT(selection.entries(Uptime{1min}), IsEmpty());
}

}  // namespace
}  // namespace plumb::model

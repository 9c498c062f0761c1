#include "cli/trace/trace.hpp"

#include <sstream>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "cli/common/dispatch.hpp"
#include "cli/trace/perfetto.hpp"
#include "cli/trace/trees.hpp"
#include "messages/spans/otlp.hpp"
#include "messages/spans/wire.hpp"
#include "tests/unit/client/wire.hpp"

namespace plumb::cli {
namespace {

using tracing::SpanId;

tracing::Span traced(std::uint64_t id, std::uint64_t parent, std::string_view type,
                     std::string_view detail = {}, std::uint64_t trace = 1) {
  return {.id = {SpanId{trace}, SpanId{id}},
          .parent = SpanId{parent},
          .sender = Name{"updater"},
          .receiver = Name{"gateway"},
          .receiver_id = tracing::ActorId{7},
          .type = Name{type},
          .vpa = {Name{"shop"}, Name{"web"}},
          .detail = Name{detail},
          .triggered = Time{1'800'000'000s + 1ms},
          .sent = Time{1'800'000'000s + 1ms * static_cast<int>(id)},
          .wait = 20us,
          .handling = 1500us};
}

// NOLINTNEXTLINE(misc-misleading-bidirectional): that is what is tested.
constexpr std::string_view hostile_detail = "\"}\x1b[2J\n\u202e";

TEST(TraceOutput, EachMessageStandsUnderItsCauseAndOnlyForksIndent) {
  std::ostringstream out;
  Console console{out, out};
  print_trace(console,
              {traced(1, 0, "A"), traced(2, 1, "B"), traced(3, 1, "C", hostile_detail),
               traced(4, 2, "D", "PATCH /api/v1/namespaces/shop/pods/web-1/resize")},
              "plumb-1");
  EXPECT_EQ(
      out.str(),
      R"(shop/web  4 spans in 4.5ms  2027-01-15T08:00:00.001000Z  plumb-1  trace 0000000000000001
     SENT   WAITED  HANDLED
     +0µs     20µs    1.5ms  updater → gateway  A
   +1.0ms     20µs    1.5ms  ├ updater → gateway  B
   +3.0ms     20µs    1.5ms  │ updater → gateway  D  PATCH pods/web-1/resize
   +2.0ms     20µs    1.5ms  updater → gateway  C  "}\x1b[2J\n\u202e

)");
}

tracing::Span refused() {
  auto span = traced(12'801, 2, "Reply", "403");
  span.decisions = {{Name{"EvictionFailed"}, std::string{hostile_detail}, true}};
  span.has_failed = true;
  return span;
}

TEST(TraceOutput, ALaterPartKeepsTheClockOfItsTraceAndAFailureIsMarked) {
  std::ostringstream out;
  Console console{out, out};
  print_trace(console, {refused()}, "plumb-1");
  EXPECT_THAT(out.str(), testing::HasSubstr("continued\n"));
  EXPECT_THAT(out.str(), testing::EndsWith(R"(
  +12.80s     20µs    1.5ms  updater → gateway  Reply  403
                               = FAILED EvictionFailed  "}\x1b[2J\n\u202e

)"));
}

TEST(TraceOutput, OtlpHasADecisionAsAnEventAndAFailureAsTheStatus) {
  const Trace spans{refused(), traced(1, 0, "Request")};
  const auto sent = nlohmann::json::parse(encode_otlp(spans, {}));
  const auto& all = sent["resourceSpans"][0]["scopeSpans"][0]["spans"];
  EXPECT_EQ(all[0]["status"], (nlohmann::json{{"code", 2}, {"message", hostile_detail}}));
  EXPECT_EQ(all[0]["events"][0]["name"], "EvictionFailed");
  EXPECT_FALSE(all[1].contains("status"));
  EXPECT_EQ(all[1]["kind"], 3);
}

TEST(TraceOutput, DecisionsSurviveTheWire) {
  const tracing::DecisionPage page{.records = {{.at = Time{9s},
                                                .vpa = {Name{"shop"}, Name{"web"}},
                                                .actor = Name{"gateway"},
                                                .decision = refused().decisions.front(),
                                                .trigger = Name{hostile_detail},
                                                .delay = 3s,
                                                .waited_for = Name{"a timer"},
                                                .waited = 2s,
                                                .count = 4,
                                                .first_at = Time{5s}}},
                                   .replica_started = Time{1s},
                                   .complete_since = Time{2s}};
  EXPECT_TRUE(tracing::parse_decision_page(encode(page)) == page);
}

TEST(TraceOutput, SpansSurviveTheWireWhateverTheirText) {
  tracing::SpanPage page{
      {traced(1, 0, "A"), traced(2, 1, "B", hostile_detail), refused()}, 9, 3, true};
  page.spans[0].link = {SpanId{~0ULL}, SpanId{5}};
  page.spans[0].vpa = {};
  const auto text = encode(page);
  EXPECT_TRUE(std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; }));
  const auto read = tracing::parse_span_page(text);
  ASSERT_TRUE(read);
  EXPECT_EQ(read->spans, page.spans);
  EXPECT_EQ(encode(*read), text);
}

TEST(TraceOutput, AnotherServersAnswerIsRefused) {
  for (const auto* const text : {"", "OK", "{}", R"({"next":-1,"actors":[{"level":999}]})"}) {
    EXPECT_FALSE(tracing::parse_span_page(text)) << text;
    EXPECT_FALSE(tracing::parse_actor_tree(text)) << text;
    EXPECT_FALSE(tracing::parse_decision_page(text)) << text;
    EXPECT_FALSE(tracing::parse_tracing_state(text)) << text;
  }
}

TEST(TraceOutput, PerfettoGetsASliceForEachMessageAndAnArrowFromItsCause) {
  std::ostringstream out;
  PerfettoFile{out}.add(
      {traced(1, 0, "A"), traced(2, 1, "B", hostile_detail), traced(3, 2, "Wait")}, "plumb-1");
  const auto events = nlohmann::json::parse(out.str());
  std::string phases;
  for (const auto& event : events) phases += event["ph"].get<std::string>();
  EXPECT_EQ(phases, "MMXXsfbe");
  EXPECT_EQ(events[3]["dur"], 1500);
  EXPECT_EQ(events[3]["args"]["detail"], hostile_detail);
  EXPECT_EQ(events[4]["ts"], events[2]["ts"]);
  EXPECT_EQ(events[5]["ts"], events[3]["ts"]);
}

TEST(TraceOutput, OtlpHasHexadecimalIdsAndTimesAsStrings) {
  Trace spans{traced(1, 0, "A"), traced(255, 1, "B", hostile_detail)};
  spans[0].link = {SpanId{2}, SpanId{3}};
  const auto sent = nlohmann::json::parse(encode_otlp(spans, {{"service.name", "\""}}));
  const auto& resource = sent["resourceSpans"][0];
  EXPECT_EQ(resource["resource"]["attributes"][0]["value"]["stringValue"], "\"");
  const auto& all = resource["scopeSpans"][0]["spans"];
  EXPECT_EQ(all[0]["links"][0]["spanId"], "0000000000000003");
  EXPECT_FALSE(all[0].contains("parentSpanId"));
  EXPECT_EQ(all[0]["startTimeUnixNano"], "1800000000001000000");
  EXPECT_EQ(all[0]["endTimeUnixNano"], "1800000000002520000");
  EXPECT_EQ(all[1]["traceId"], std::string(31, '0') + "1");
  EXPECT_EQ(all[1]["spanId"], "00000000000000ff");
  EXPECT_EQ(all[1]["parentSpanId"], all[0]["spanId"]);
  EXPECT_EQ(all[1]["attributes"].back()["value"]["stringValue"], hostile_detail);
}

TEST(TraceOutput, SpansThatACollectorRejectsAreCounted) {
  EXPECT_EQ(tracing::rejected_spans_in(R"({"partialSuccess":{"rejectedSpans":"3"}})"), 3);
  EXPECT_EQ(tracing::rejected_spans_in(R"({"partialSuccess":{"rejectedSpans":4}})"), 4);
  EXPECT_EQ(tracing::rejected_spans_in("{}"), 0);
  EXPECT_EQ(tracing::rejected_spans_in(""), 0);
}

TEST(TraceCommand, FailsIfSpansLeaveTheBufferWhileItReads) {
  for (const std::uint64_t missed : {0U, 3U}) {
    const loopback::ScriptedServer replica{[missed](loopback::Wire& client) {
      const bool is_first = client.read_head().find("from=0 ") != std::string::npos;
      const tracing::SpanPage page{
          .next = 9, .missed = is_first ? 5 : missed, .has_more = is_first};
      client.send("HTTP/1.0 200 OK\r\n\r\n" + tracing::encode(page));
    }};
    std::ostringstream out;
    Console console{out, out};
    const auto url = replica.url();
    const std::vector<std::string> words{"plumb",    "trace",     "-A",
                                         "--recent", "--address", url.substr(url.rfind('/') + 1)};
    EXPECT_EQ(dispatch(words, {"1", {trace_command()}, {}}, {}, console),
              missed > 0 ? Exit::failure : Exit::success)
        << out.str();
  }
}

TEST(TraceGatherer, HandsOutATraceOnceItIsQuietAndKeepsTheLaterPartsOfAMatch) {
  TraceGatherer gatherer{[](const tracing::Span& span) { return mentions(span, "OOM"); }};
  gatherer.add(traced(2, 1, "B"), Uptime{0s});
  gatherer.add(traced(9, 0, "Other", "", 9), Uptime{0s});
  gatherer.add(traced(1, 0, "A", "OOM-killed"), Uptime{1s});
  EXPECT_THAT(gatherer.take_settled(Uptime{2s}), testing::IsEmpty());
  EXPECT_THAT(gatherer.take_settled(Uptime{3s}),
              testing::ElementsAre(Trace{traced(1, 0, "A", "OOM-killed"), traced(2, 1, "B")}));
  gatherer.add(traced(3, 2, "C"), Uptime{60s});
  EXPECT_THAT(gatherer.take_settled(Uptime::max()), testing::ElementsAre(Trace{traced(3, 2, "C")}));
}

TEST(TraceGatherer, KeepsTheStartOfATraceWhoseDecisionComesAfterAWait) {
  TraceGatherer gatherer{[](const tracing::Span& span) { return !span.decisions.empty(); }};
  gatherer.add(traced(1, 0, "A"), Uptime{0s});
  EXPECT_THAT(gatherer.take_settled(Uptime{10s}), testing::IsEmpty());
  gatherer.add(refused(), Uptime{13s});
  EXPECT_THAT(gatherer.take_settled(Uptime{15s}),
              testing::ElementsAre(Trace{traced(1, 0, "A"), refused()}));
}

TEST(TraceGatherer, GrepIgnoresCaseAndFindsEveryFailure) {
  EXPECT_TRUE(mentions(traced(1, 0, "A", "OOM-killed"), "oom"));
  EXPECT_TRUE(mentions(tracing::Decision{Name{"UsageMissing"}, "", true}, "FAILED"));
  EXPECT_FALSE(mentions(tracing::Decision{Name{"Evict"}}, "failed"));
}

TEST(TraceCommand, RefusesFlagsThatWouldHaveNoEffect) {
  const std::vector<std::vector<std::string>> mistakes{{"--watch"},
                                                       {"--since=1m", "--for=1m"},
                                                       {"--since=1m", "-operfetto"},
                                                       {"--since=0s"},
                                                       {"--since=25h"},
                                                       {"--actors", "--for=1m"},
                                                       {"--actors", "--since=1m"},
                                                       {"--plumb-namespace=plumb"},
                                                       {"web"}};
  for (auto words : mistakes) {
    words.insert(words.begin(), {"plumb", "trace", "-A", "--address=127.0.0.1:1"});
    std::ostringstream out;
    Console console{out, out};
    EXPECT_EQ(dispatch(words, {"1", {trace_command()}, {}}, {}, console), Exit::bad_usage)
        << words[4];
  }
}

}  // namespace
}  // namespace plumb::cli

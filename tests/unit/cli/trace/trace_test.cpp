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
          .sent = Time{1'800'000'000s + 1ms * static_cast<int>(id)},
          .wait = 20us,
          .handling = 1500us};
}

// NOLINTNEXTLINE(misc-misleading-bidirectional): that is what is tested.
constexpr std::string_view hostile_detail = "\"}\x1b[2J\n\u202e";

TEST(TraceOutput, EachMessageStandsUnderItsCauseAndOnlyForksIndent) {
  std::ostringstream out;
  Console console{out, out};
  print_trace(console, {traced(1, 0, "A"), traced(2, 1, "B"), traced(3, 1, "C", hostile_detail),
                        traced(4, 2, "D", "PATCH /api/v1/namespaces/shop/pods/web-1/resize")});
  EXPECT_EQ(out.str(),
            R"(shop/web  4 messages in 4.5ms  2027-01-15T08:00:00.001000Z  trace 0000000000000001
     SENT   WAITED  HANDLED
     +0µs     20µs    1.5ms  updater → gateway  A
   +1.0ms     20µs    1.5ms  ├ updater → gateway  B
   +3.0ms     20µs    1.5ms  │ updater → gateway  D  PATCH pods/web-1/resize
   +2.0ms     20µs    1.5ms  updater → gateway  C  "}\x1b[2J\n\u202e

)");
}

TEST(TraceOutput, SpansSurviveTheWireWhateverTheirText) {
  tracing::SpanPage page{{traced(1, 0, "A"), traced(2, 1, "B", hostile_detail)}, 9, 3, true};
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
    EXPECT_FALSE(tracing::parse_tracing_state(text)) << text;
  }
}

TEST(TraceOutput, PerfettoGetsASliceForEachMessageAndAnArrowFromItsCause) {
  std::ostringstream out;
  PerfettoFile{out}.add({traced(1, 0, "A"), traced(2, 1, "B", hostile_detail)});
  const auto events = nlohmann::json::parse(out.str());
  std::string phases;
  for (const auto& event : events) phases += event["ph"].get<std::string>();
  EXPECT_EQ(phases, "MMXXsf");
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
  TraceGatherer gatherer{"OOM"};
  gatherer.add(traced(2, 1, "B"), Uptime{0s});
  gatherer.add(traced(9, 0, "Other", "", 9), Uptime{0s});
  gatherer.add(traced(1, 0, "A", "OOM-killed"), Uptime{1s});
  EXPECT_THAT(gatherer.take_settled(Uptime{2s}), testing::IsEmpty());
  EXPECT_THAT(gatherer.take_settled(Uptime{3s}),
              testing::ElementsAre(Trace{traced(1, 0, "A", "OOM-killed"), traced(2, 1, "B")}));
  gatherer.add(traced(3, 2, "C"), Uptime{60s});
  EXPECT_THAT(gatherer.take_settled(Uptime::max()), testing::ElementsAre(Trace{traced(3, 2, "C")}));
}

}  // namespace
}  // namespace plumb::cli

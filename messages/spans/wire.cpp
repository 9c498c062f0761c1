#include "messages/spans/wire.hpp"

#include <fmt/compile.h>

#include "kube/api/encode.hpp"
#include "kube/base/json.hpp"

namespace plumb::tracing {
namespace {

void append_vpa(std::string& text, const kube::ObjectKey& vpa) {
  if (!vpa.name.empty()) text += R"(,"vpa":)" + json_string(fmt::format("{}", vpa));
}

template <class Items, class Append>
std::string array_of(const Items& items, Append append) {
  std::string text = "[";
  for (const auto& item : items) {
    if (text.size() > 1) text += ',';
    append(text, item);
  }
  text += ']';
  return text;
}

std::int64_t unix_nanos(Time time) { return time.time_since_epoch().count(); }

/// Without the braces.
std::string members_of(const Decision& decision) {
  return fmt::format(R"("reason":{},"detail":{},"failed":{})", json_string(decision.reason.view()),
                     json_string(decision.detail), decision.is_failure);
}

void append_record(std::string& text, const DecisionRecord& record) {
  text += fmt::format(
      R"({{"time":"{}","unixNano":{},"actor":{},{},"trigger":{},"delayNanos":{},"count":{},)"
      R"("firstUnixNano":{})",
      kube::format_micro_time(record.at), unix_nanos(record.at), json_string(record.actor.view()),
      members_of(record.decision), json_string(record.trigger.view()), record.delay.count(),
      record.count, unix_nanos(record.first_at));
  append_vpa(text, record.vpa);
  if (!record.waited_for.empty()) {
    text += fmt::format(R"(,"waitedFor":{},"waitNanos":{})", json_string(record.waited_for.view()),
                        record.waited.count());
  }
  text += '}';
}

void append_span(std::string& text, const Span& span) {
  text += fmt::format(
      FMT_COMPILE(R"({{"trace":"{}","span":"{}","sender":{},"receiver":{},"receiverId":{},)"
                  R"("type":{},"triggerUnixNano":{},"sentUnixNano":{},"waitNanos":{},)"
                  R"("handlingNanos":{})"),
      hex_of(span.id.trace), hex_of(span.id.span), json_string(span.sender.view()),
      json_string(span.receiver.view()), static_cast<std::uint64_t>(span.receiver_id),
      json_string(span.type.view()), unix_nanos(span.triggered), unix_nanos(span.sent),
      span.wait.count(), span.handling.count());
  if (span.parent != SpanId::none) text += fmt::format(R"(,"parent":"{}")", hex_of(span.parent));
  if (span.link) {
    text += fmt::format(R"(,"link":{{"trace":"{}","span":"{}"}})", hex_of(span.link.trace),
                        hex_of(span.link.span));
  }
  append_vpa(text, span.vpa);
  if (!span.detail.empty()) text += R"(,"detail":)" + json_string(span.detail.view());
  if (span.has_failed) text += R"(,"failed":true)";
  if (!span.decisions.empty()) {
    text += R"(,"decisions":)" + array_of(span.decisions, [](auto& all, const Decision& one) {
              all += '{' + members_of(one) + '}';
            });
  }
  text += '}';
}

void append_row(std::string& text, const ActorRow& row) {
  text +=
      fmt::format(R"({{"level":{},"kind":{},"running":{},"mailbox":{},"restarts":{})", row.level,
                  json_string(row.kind.view()), row.running, row.mailbox, row.restarts);
  text += fmt::format(R"(,"queued":{},"messagesPerSecond":{:.2f},"busyShare":{:.5f})", row.queued,
                      row.rate, row.busy);
  append_vpa(text, row.vpa);
  if (!row.label.empty()) text += R"(,"label":)" + json_string(row.label.view());
  text += '}';
}

void append_switch(std::string& text, const TracingState::Switch& one) {
  text += R"({"target":)" + json_string(one.target.str());
  if (one.left) text += fmt::format(R"(,"secondsLeft":{})", *one.left / 1s);
  text += '}';
}

/// The limit keeps sums of times from overflowing.
std::int64_t count_in(const kube::Json& json, std::int64_t most = std::int64_t{1} << 60) {
  const auto count = json.integer();
  if (!count || *count < 0 || *count > most) json.reject("a count is missing or out of range");
  return *count;
}

SpanId id_in(const kube::Json& json) {
  const auto id = json ? kube::parse_integer<std::uint64_t>(json.text(), 16) : 0;
  if (!id) json.reject("is not a span's id");
  return SpanId{*id};
}

SpanRef ref_in(const kube::Json& json) { return {id_in(json["trace"]), id_in(json["span"])}; }

kube::ObjectKey vpa_in(const kube::Json& json) {
  const auto parts = kube::split(json["vpa"].text(), "/");
  return parts.size() == 2 ? kube::ObjectKey{Name{parts[0]}, Name{parts[1]}} : kube::ObjectKey{};
}

Time time_in(const kube::Json& json) {
  return Time{Duration{count_in(json, std::int64_t{1} << 62)}};
}

Decision decision_in(const kube::Json& json) {
  return {json["reason"].name(), json["detail"].str(), json["failed"].flag()};
}

Span span_in(const kube::Json& json) {
  Span span{.id = ref_in(json),
            .parent = id_in(json["parent"]),
            .link = ref_in(json["link"]),
            .sender = json["sender"].name(),
            .receiver = json["receiver"].name(),
            .receiver_id = static_cast<ActorId>(count_in(json["receiverId"])),
            .type = json["type"].name(),
            .vpa = vpa_in(json),
            .detail = json["detail"].name(),
            .triggered = time_in(json["triggerUnixNano"]),
            .sent = time_in(json["sentUnixNano"]),
            .wait = Duration{count_in(json["waitNanos"])},
            .handling = Duration{count_in(json["handlingNanos"])},
            .has_failed = json["failed"].flag()};
  for (const auto one : json["decisions"].items()) span.decisions.push_back(decision_in(one));
  return span;
}

DecisionRecord record_in(const kube::Json& json) {
  return {.at = time_in(json["unixNano"]),
          .vpa = vpa_in(json),
          .actor = json["actor"].name(),
          .decision = decision_in(json),
          .trigger = json["trigger"].name(),
          .delay = Duration{count_in(json["delayNanos"])},
          .waited_for = json["waitedFor"].name(),
          .waited = Duration{json["waitedFor"] ? count_in(json["waitNanos"]) : 0},
          .count = count_in(json["count"]),
          .first_at = time_in(json["firstUnixNano"])};
}

}  // namespace

std::string json_string(std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, is_plain)) return fmt::format(FMT_COMPILE("\"{}\""), text);
  return nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

std::string hex_of(SpanId id) {
  return fmt::format(FMT_COMPILE("{:016x}"), static_cast<std::uint64_t>(id));
}

std::string encode(std::span<const Span> spans) { return array_of(spans, append_span); }

std::string encode(const SpanPage& page) {
  return fmt::format(R"({{"next":{},"missed":{},"hasMore":{},"spans":{}}})", page.next, page.missed,
                     page.has_more, encode(page.spans));
}

std::string encode(std::span<const ActorRow> tree) {
  return fmt::format(R"({{"actors":{}}})", array_of(tree, append_row));
}

std::string encode(const TracingState& state) {
  return fmt::format(R"({{"leads":{},"nextSpan":{},"targets":{}}})", state.leads, state.next_span,
                     array_of(state.switches, append_switch));
}

std::string encode(const DecisionRecord& record) {
  std::string text;
  append_record(text, record);
  return text;
}

std::string encode(const DecisionPage& page) {
  return fmt::format(
      R"({{"identity":{},"startedUnixNano":{},"completeSinceUnixNano":{},"decisions":{}}})",
      json_string(page.identity), unix_nanos(page.replica_started), unix_nanos(page.complete_since),
      array_of(page.records, append_record));
}

Result<DecisionPage> parse_decision_page(std::string_view text) {
  return kube::decode(text, [](const kube::Json& json) {
    DecisionPage page{.identity = json["identity"].str(),
                      .replica_started = time_in(json["startedUnixNano"]),
                      .complete_since = time_in(json["completeSinceUnixNano"])};
    for (const auto one : json["decisions"].items()) page.records.push_back(record_in(one));
    return page;
  });
}

Result<SpanPage> parse_span_page(std::string_view text) {
  return kube::decode(text, [](const kube::Json& json) {
    SpanPage page{.next = static_cast<std::uint64_t>(count_in(json["next"])),
                  .missed = static_cast<std::uint64_t>(count_in(json["missed"])),
                  .has_more = json["hasMore"].flag()};
    for (const auto span : json["spans"].items()) page.spans.push_back(span_in(span));
    return page;
  });
}

Result<std::vector<ActorRow>> parse_actor_tree(std::string_view text) {
  return kube::decode(text, [](const kube::Json& json) {
    constexpr std::int64_t deepest = 32;
    if (!json["actors"]) json.reject("has no actors");
    std::vector<ActorRow> tree;
    for (const auto row : json["actors"].items()) {
      tree.push_back({count_in(row["level"], deepest), row["kind"].name(), vpa_in(row),
                      count_in(row["running"]), count_in(row["mailbox"]), count_in(row["restarts"]),
                      row["label"].name(), count_in(row["queued"]),
                      row["messagesPerSecond"].number().value_or(0),
                      row["busyShare"].number().value_or(0)});
    }
    return tree;
  });
}

Result<TracingState> parse_tracing_state(std::string_view text) {
  return kube::decode(text, [](const kube::Json& json) {
    TracingState state{json["leads"].flag(),
                       static_cast<std::uint64_t>(count_in(json["nextSpan"]))};
    for (const auto one : json["targets"].items()) {
      auto target = Target::parse(one["target"].text());
      if (!target) one.reject(target.error().message);
      state.switches.push_back({std::move(*target), one["secondsLeft"].seconds()});
    }
    return state;
  });
}

}  // namespace plumb::tracing

#include "messages/spans/otlp.hpp"

#include <fmt/compile.h>

#include "kube/base/json.hpp"
#include "messages/spans/wire.hpp"

namespace plumb::tracing {
namespace {

std::string otlp_attribute(std::string_view key, std::string_view value) {
  return fmt::format(FMT_COMPILE(R"({{"key":{},"value":{{"stringValue":{}}}}})"), json_string(key),
                     json_string(value));
}

/// A trace's id has 128 bits there.
std::string otlp_ids(SpanRef ref) {
  return fmt::format(FMT_COMPILE(R"("traceId":"0000000000000000{}","spanId":"{}")"),
                     hex_of(ref.trace), hex_of(ref.span));
}

int otlp_kind_of(const Span& span) {
  constexpr int internal = 1;
  constexpr int client = 3;
  constexpr int consumer = 5;
  if (span.type == span_type::request) return client;
  return span.type == span_type::wait ? internal : consumer;
}

/// Each decision is an event, and a failure is also the span's status.
void append_otlp_decisions(std::string& text, const Span& span) {
  std::vector<std::string> events;
  events.reserve(span.decisions.size());
  for (const auto& [reason, detail, is_failure] : span.decisions) {
    events.push_back(fmt::format(R"({{"timeUnixNano":"{}","name":{},"attributes":[{}]}})",
                                 span.ended().time_since_epoch().count(),
                                 json_string(reason.view()),
                                 otlp_attribute("plumb.detail", detail)));
  }
  if (!events.empty()) text += fmt::format(R"(,"events":[{}])", fmt::join(events, ","));
  if (!span.has_failed) return;
  constexpr int error = 2;
  const auto failure = std::ranges::find_if(span.decisions, &Decision::is_failure);
  text += fmt::format(
      R"(,"status":{{"code":{},"message":{}}})", error,
      json_string(failure == span.decisions.end() ? span.detail.view() : failure->detail));
}

void append_otlp(std::string& text, const Span& span) {
  text += fmt::format(
      FMT_COMPILE(R"({{{},"name":{},"kind":{},"startTimeUnixNano":"{}","endTimeUnixNano":"{}",)"
                  R"("attributes":[{{"key":"plumb.wait_ns","value":{{"intValue":"{}"}}}},)"
                  R"({{"key":"plumb.handling_ns","value":{{"intValue":"{}"}}}})"),
      otlp_ids(span.id),
      json_string(fmt::format(FMT_COMPILE("{} {}"), span.receiver.view(), span.type.view())),
      otlp_kind_of(span), span.sent.time_since_epoch().count(),
      span.ended().time_since_epoch().count(), span.wait.count(), span.handling.count());
  const auto add = [&](std::string_view key, const Name& value) {
    if (!value.empty()) text.append(",").append(otlp_attribute(key, value.view()));
  };
  add("plumb.sender", span.sender);
  add("plumb.receiver", span.receiver);
  add("plumb.message", span.type);
  add("plumb.namespace", span.vpa.ns);
  add("plumb.vpa", span.vpa.name);
  add("plumb.detail", span.detail);
  text += ']';
  if (span.parent != SpanId::none)
    text.append(R"(,"parentSpanId":")").append(hex_of(span.parent)).append("\"");
  if (span.link) text.append(R"(,"links":[{)").append(otlp_ids(span.link)).append("}]");
  append_otlp_decisions(text, span);
  text += '}';
}

}  // namespace

std::string encode_otlp(std::span<const Span> spans,
                        const std::map<std::string, std::string>& resource) {
  std::vector<std::string> attributes;
  attributes.reserve(resource.size());
  for (const auto& [key, value] : resource) attributes.push_back(otlp_attribute(key, value));
  auto text = fmt::format(R"({{"resourceSpans":[{{"resource":{{"attributes":[{}]}},)"
                          R"("scopeSpans":[{{"scope":{{"name":"plumb"}},"spans":[)",
                          fmt::join(attributes, ","));
  constexpr std::size_t usual_span_bytes = 800;
  text.reserve(text.size() + spans.size() * usual_span_bytes);
  for (const auto& span : spans) {
    if (&span != spans.data()) text += ',';
    append_otlp(text, span);
  }
  text += "]}]}]}";
  return text;
}

std::size_t rejected_spans_in(std::string_view reply) {
  const auto read = [](const kube::Json& json) {
    // A 64-bit number may be written as one, or as a string.
    auto digits = json["partialSuccess"]["rejectedSpans"].dump();
    std::erase(digits, '"');
    return kube::parse_integer<std::size_t>(digits).value_or(0);
  };
  return kube::decode(reply, read).value_or(0);
}

}  // namespace plumb::tracing

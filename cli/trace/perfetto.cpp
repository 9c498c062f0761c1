#include "cli/trace/perfetto.hpp"

#include <ostream>

#include "messages/spans/wire.hpp"

namespace plumb::cli {
namespace {

using tracing::hex_of;
using tracing::json_string;

std::string microseconds_in(Duration span) { return fmt::format("{:.3f}", to_seconds(span) * 1e6); }

std::string track_name_of(const tracing::Span& span) {
  const bool has_one_vpa = span.receiver.view().starts_with("vpa_");
  return has_one_vpa ? fmt::format("{} {}", span.receiver, span.vpa) : span.receiver.str();
}

std::string arguments_of(const tracing::Span& span) {
  std::vector<std::string> decisions;
  decisions.reserve(span.decisions.size());
  for (const auto& one : span.decisions)
    decisions.push_back(json_string(fmt::format("{}: {}", one.reason, one.detail)));
  return fmt::format(
      R"("args":{{"sender":{},"vpa":{},"detail":{},"wait_us":{},"trace":"{}","failed":{},)"
      R"("decisions":[{}]}})",
      json_string(span.sender.view()),
      json_string(span.vpa.name.empty() ? "" : fmt::format("{}", span.vpa)),
      json_string(span.detail.view()), microseconds_in(span.wait), hex_of(span.id.trace),
      span.has_failed, fmt::join(decisions, ","));
}

/// Waits and requests overlap on one actor, which slices on a track may not.
bool is_asynchronous(const tracing::Span& span) {
  return span.type == tracing::span_type::wait || span.type == tracing::span_type::request;
}

}  // namespace

PerfettoFile::PerfettoFile(std::ostream& out) : out_(out) { out_ << '['; }

PerfettoFile::~PerfettoFile() { out_ << "]\n"; }

void PerfettoFile::add(const Trace& trace, const std::string& replica) {
  // Parts of older traces may yet come, and times must not be negative.
  if (!origin_) origin_ = std::chrono::floor<std::chrono::days>(trace.front().sent - 1h);
  auto& process = processes_[replica];
  const auto name = [&](std::string_view what, tracing::ActorId track, const std::string& text) {
    write('M', process, track, *origin_,
          fmt::format(R"("name":"{}_name","args":{{"name":{}}})", what, json_string(text)));
  };
  if (process.id == 0) {
    process.id = processes_.size();
    name("process", tracing::ActorId::none, "plumb " + replica);
  }
  std::unordered_map<tracing::SpanId, const tracing::Span*> by_id;
  for (const auto& span : trace) by_id.emplace(span.id.span, &span);
  for (const auto& span : trace) {
    const auto track = span.receiver_id;
    if (process.named.insert(track).second) name("thread", track, track_name_of(span));
    const auto type = json_string(span.type.view());
    const auto id = fmt::format(R"("id":"0x{}")", hex_of(span.id.span));
    if (is_asynchronous(span)) {
      const auto event = fmt::format(R"("name":{0},"cat":{0},{1})", type, id);
      write('b', process, track, span.sent, fmt::format("{},{}", event, arguments_of(span)));
      write('e', process, track, span.ended(), event);
      continue;
    }
    write('X', process, track, span.began(),
          fmt::format(R"("name":{},"cat":"message","dur":{},{})", type,
                      microseconds_in(span.handling), arguments_of(span)));
    // An arrow starts at a slice, so it skips a request and the wait before that.
    auto cause = by_id.find(span.parent);
    for (int skipped = 0; skipped < 2 && cause != by_id.end() && is_asynchronous(*cause->second);
         ++skipped)
      cause = by_id.find(cause->second->parent);
    if (cause == by_id.end()) continue;
    const auto arrow = R"("name":"cause","cat":"cause",)" + id;
    write('s', process, cause->second->receiver_id, cause->second->began(), arrow);
    write('f', process, track, span.began(), arrow + R"(,"bp":"e")");
  }
}

void PerfettoFile::write(char phase, const Process& process, tracing::ActorId track, Time at,
                         std::string_view members) {
  out_ << (std::exchange(is_empty_, false) ? "" : ",\n")
       << fmt::format(R"({{"ph":"{}","pid":{},"tid":{},"ts":{},{}}})", phase, process.id,
                      static_cast<std::uint64_t>(track), microseconds_in(at - *origin_), members);
}

}  // namespace plumb::cli

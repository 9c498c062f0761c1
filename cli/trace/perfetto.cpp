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

std::string slice_of(const tracing::Span& span) {
  return fmt::format(
      R"("name":{},"cat":"message","dur":{},"args":{{"sender":{},"vpa":{},"detail":{},)"
      R"("wait_us":{},"trace":"{}"}})",
      json_string(span.type.view()), microseconds_in(span.handling),
      json_string(span.sender.view()),
      json_string(span.vpa.name.empty() ? "" : fmt::format("{}", span.vpa)),
      json_string(span.detail.view()), microseconds_in(span.wait), hex_of(span.id.trace));
}

}  // namespace

PerfettoFile::PerfettoFile(std::ostream& out) : out_(out) {
  out_ << R"([{"ph":"M","pid":1,"name":"process_name","args":{"name":"plumb"}})";
}

PerfettoFile::~PerfettoFile() { out_ << "]\n"; }

void PerfettoFile::add(const Trace& trace) {
  // Parts of older traces may yet come, and times must not be negative.
  if (!origin_) origin_ = std::chrono::floor<std::chrono::days>(trace.front().sent - 1h);
  std::unordered_map<tracing::SpanId, const tracing::Span*> by_id;
  for (const auto& span : trace) by_id.emplace(span.id.span, &span);
  for (const auto& span : trace) {
    if (named_.insert(span.receiver_id).second) {
      write('M', span, *origin_,
            fmt::format(R"("name":"thread_name","args":{{"name":{}}})",
                        json_string(track_name_of(span))));
    }
    write('X', span, span.began(), slice_of(span));
    const auto cause = by_id.find(span.parent);
    if (cause == by_id.end()) continue;
    const auto arrow =
        fmt::format(R"("name":"cause","cat":"cause","id":"0x{}")", hex_of(span.id.span));
    write('s', *cause->second, cause->second->began(), arrow);
    write('f', span, span.began(), arrow + R"(,"bp":"e")");
  }
}

void PerfettoFile::write(char phase, const tracing::Span& on, Time at, std::string_view members) {
  out_ << ",\n"
       << fmt::format(R"({{"ph":"{}","pid":1,"tid":{},"ts":{},{}}})", phase,
                      static_cast<std::uint64_t>(on.receiver_id), microseconds_in(at - *origin_),
                      members);
}

}  // namespace plumb::cli

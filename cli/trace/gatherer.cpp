#include "cli/trace/gatherer.hpp"

namespace plumb::cli {

void TraceGatherer::add(tracing::Span span, Uptime now) {
  auto& open = open_.try_emplace(span.id.trace, Open{.first_seen = now}).first->second;
  open.last_seen = now;
  open.spans.push_back(std::move(span));
}

std::vector<Trace> TraceGatherer::take_settled(Uptime now) {
  std::vector<Trace> settled;
  for (auto at = open_.begin(); at != open_.end();) {
    auto& [spans, first_seen, last_seen] = at->second;
    if (now < std::min(last_seen + quiet_for, first_seen + held_at_most)) {
      ++at;
      continue;
    }
    std::ranges::stable_sort(spans, {}, &tracing::Span::sent);
    if (is_wanted(spans)) settled.push_back(std::move(spans));
    at = open_.erase(at);
  }
  std::ranges::sort(settled, {}, [](const Trace& trace) { return trace.front().sent; });
  return settled;
}

bool TraceGatherer::is_wanted(const Trace& trace) {
  constexpr std::size_t most_remembered = 100'000;
  if (wanted_.empty() || matched_.contains(trace.front().id.trace)) return true;
  const auto has_text = [&](const tracing::Span& span) {
    return fmt::format("{} {}", span.type, span.detail).find(wanted_) != std::string::npos;
  };
  if (std::ranges::none_of(trace, has_text)) return false;
  if (matched_.size() == most_remembered) matched_.clear();
  matched_.insert(trace.front().id.trace);
  return true;
}

}  // namespace plumb::cli

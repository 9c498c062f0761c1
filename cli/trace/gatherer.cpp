#include "cli/trace/gatherer.hpp"

#include "kube/base/text.hpp"

namespace plumb::cli {

bool mentions(std::string_view words, std::string_view text) {
  return kube::lower_case(words).find(kube::lower_case(text)) != std::string::npos;
}

bool mentions(const tracing::Decision& decision, std::string_view text) {
  return mentions(fmt::format("{}{} {}", decision.is_failure ? "failed " : "", decision.reason,
                              decision.detail),
                  text);
}

bool mentions(const tracing::Span& span, std::string_view text) {
  return mentions(fmt::format("{} {}{}", span.type, span.detail, span.has_failed ? " failed" : ""),
                  text) ||
         std::ranges::any_of(span.decisions, [&](const auto& one) { return mentions(one, text); });
}

void TraceGatherer::add(tracing::Span span, Uptime now) {
  auto& open = open_[span.id.trace];
  if (!open.is_wanted && (matched_.contains(span.id.trace) || is_wanted_(span))) {
    open.is_wanted = true;
    open.first_seen = now;
  }
  open.last_seen = now;
  open.spans.push_back(std::move(span));
}

std::vector<Trace> TraceGatherer::take_settled(Uptime now) {
  constexpr std::size_t most_remembered = 100'000;
  if (matched_.size() > most_remembered) matched_.clear();
  std::vector<Trace> settled;
  for (auto at = open_.begin(); at != open_.end();) {
    auto& [spans, first_seen, last_seen, is_wanted] = at->second;
    if (now < (is_wanted ? std::min(last_seen + quiet_for, first_seen + held_at_most)
                         : last_seen + unwanted_kept_for)) {
      ++at;
      continue;
    }
    if (is_wanted) {
      std::ranges::stable_sort(spans, {}, &tracing::Span::sent);
      settled.push_back(std::move(spans));
      matched_.insert(at->first);
    }
    at = open_.erase(at);
  }
  std::ranges::sort(settled, {}, [](const Trace& trace) { return trace.front().sent; });
  return settled;
}

}  // namespace plumb::cli

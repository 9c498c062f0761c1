#include "cli/trace/trees.hpp"

#include <ranges>

#include "cli/common/human.hpp"
#include "messages/spans/wire.hpp"

namespace plumb::cli {
namespace {

using tracing::SpanId;

/// A request's path from the resource on, since the heading has the namespace.
std::string brief_detail(const tracing::Span& span) {
  const auto detail = span.detail.view();
  const auto scope = fmt::format("/namespaces/{}/", span.vpa.ns);
  const auto at = detail.find(scope);
  if (at == std::string_view::npos) return std::string{detail};
  return fmt::format("{} {}", detail.substr(0, detail.find(' ')), detail.substr(at + scope.size()));
}

struct TreeLine {
  const tracing::Span* span;
  /// The prefixes of this span's line and of its children's lines.
  std::string lead;
  std::string indent;
};

std::vector<TreeLine> arrange(const Trace& trace) {
  std::unordered_set<SpanId> present;
  for (const auto& span : trace) present.insert(span.id.span);
  std::unordered_map<SpanId, std::vector<const tracing::Span*>> effects;
  for (const auto& span : trace)
    effects[present.contains(span.parent) ? span.parent : SpanId::none].push_back(&span);

  std::vector<TreeLine> pending;
  const auto descend = [&](SpanId cause, const std::string& indent) {
    const auto found = effects.extract(cause);
    if (!found) return;
    const auto& all = found.mapped();
    for (const auto* const span : all | std::views::reverse) {
      // The last child continues at the same indentation. The others branch off.
      pending.push_back(span == all.back() ? TreeLine{span, indent, indent}
                                           : TreeLine{span, indent + "├ ", indent + "│ "});
    }
  };
  std::vector<TreeLine> lines;
  for (descend(SpanId::none, ""); !pending.empty();) {
    lines.push_back(std::move(pending.back()));
    pending.pop_back();
    descend(lines.back().span->id.span, lines.back().indent);
  }
  return lines;
}

Line heading_of(const Trace& trace, std::string_view replica) {
  const auto& first = trace.front();
  const auto ended = std::ranges::max(trace, {}, &tracing::Span::ended).ended();
  const bool has_start =
      std::ranges::any_of(trace, [](const auto& span) { return span.parent == SpanId::none; });
  return {{first.vpa.name.empty() ? "No single VPA" : fmt::format("{}", first.vpa), Style::bold},
          fmt::format("  {} in {}  ", counted(trace.size(), "span"),
                      brief_time(ended - first.triggered)),
          {fmt::format("{}  {}  trace {}{}", kube::format_micro_time(first.triggered), replica,
                       tracing::hex_of(first.id.trace), has_start ? "" : ", continued"),
           Style::dim}};
}

Line words_on(const tracing::Span& span) {
  const bool has_failure = std::ranges::any_of(span.decisions, &tracing::Decision::is_failure);
  const auto route =
      span.type == tracing::span_type::wait || span.type == tracing::span_type::request
          ? span.receiver.str()
          : fmt::format("{} → {}", span.sender, span.receiver);
  return {route + "  ",
          {span.type, Style::accent},
          (span.type == tracing::span_type::wait ? "  for " : "  ") + brief_detail(span),
          {span.has_failed && !has_failure ? "  FAILED" : "", Style::bad}};
}

}  // namespace

std::string brief_time(Duration span) {
  if (span < 1ms) return fmt::format("{}µs", span / 1us);
  if (span < 1s) return fmt::format("{:.1f}ms", to_seconds(span) * 1000);
  return fmt::format("{:.2f}s", to_seconds(span));
}

Span reason_of(const tracing::Decision& decision) {
  if (decision.is_failure) return {fmt::format("FAILED {}", decision.reason), Style::bad};
  return {decision.reason, Style::bold};
}

void print_trace(Console& console, const Trace& trace, std::string_view replica) {
  constexpr auto columns = "{:>9} {:>8} {:>8}  ";
  console.line(heading_of(trace, replica));
  console.line({{fmt::format(columns, "SENT", "WAITED", "HANDLED"), Style::dim}});
  for (const auto& [span, lead, indent] : arrange(trace)) {
    auto line = words_on(*span);
    line.insert(line.begin(), {fmt::format(columns, "+" + brief_time(span->sent - span->triggered),
                                           brief_time(span->wait), brief_time(span->handling)),
                               {lead, Style::dim}});
    console.line(line);
    for (const auto& decision : span->decisions) {
      console.line({fmt::format(columns, "", "", ""),
                    {indent + "  = ", Style::dim},
                    reason_of(decision),
                    "  " + decision.detail});
    }
  }
  console.line();
}

}  // namespace plumb::cli

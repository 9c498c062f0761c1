#include "cli/trace/trees.hpp"

#include <ranges>

#include "cli/common/human.hpp"
#include "cli/common/table.hpp"
#include "messages/spans/wire.hpp"

namespace plumb::cli {
namespace {

using tracing::SpanId;

std::string brief_time(Duration span) {
  if (span < 1ms) return fmt::format("{}µs", span / 1us);
  if (span < 1s) return fmt::format("{:.1f}ms", to_seconds(span) * 1000);
  return fmt::format("{:.2f}s", to_seconds(span));
}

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

Line heading_of(const Trace& trace) {
  const auto& first = trace.front();
  const auto ended = std::ranges::max(trace, {}, &tracing::Span::ended).ended();
  const bool has_start =
      std::ranges::any_of(trace, [](const auto& span) { return span.parent == SpanId::none; });
  return {
      {first.vpa.name.empty() ? "No single VPA" : fmt::format("{}", first.vpa), Style::bold},
      fmt::format("  {} in {}  ", counted(trace.size(), "message"), brief_time(ended - first.sent)),
      {fmt::format("{}  trace {}{}", kube::format_micro_time(first.sent),
                   tracing::hex_of(first.id.trace), has_start ? "" : ", continued"),
       Style::dim}};
}

std::string label_of(const tracing::ActorRow& row) {
  auto text = std::string(static_cast<std::size_t>(2 * row.level), ' ') + row.kind.str();
  if (!row.label.empty()) text += fmt::format(" of {}", row.label);
  return row.running == 0 ? text + " (down)" : text;
}

}  // namespace

void print_trace(Console& console, const Trace& trace) {
  constexpr auto columns = "{:>9} {:>8} {:>8}  ";
  console.line(heading_of(trace));
  console.line({{fmt::format(columns, "SENT", "WAITED", "HANDLED"), Style::dim}});
  for (const auto& [span, lead, indent] : arrange(trace)) {
    console.line({fmt::format(columns, "+" + brief_time(span->sent - trace.front().sent),
                              brief_time(span->wait), brief_time(span->handling)),
                  {lead, Style::dim},
                  fmt::format("{} → {}  ", span->sender, span->receiver),
                  {span->type, Style::accent},
                  "  " + brief_detail(*span)});
  }
  console.line();
}

void print_actors(Console& console, std::span<const tracing::ActorRow> tree) {
  Table table{
      {{"ACTOR"}, {"VPA"}, {"MAILBOX", Table::Align::right}, {"RESTARTS", Table::Align::right}}};
  for (const auto& row : tree) {
    auto vpa = row.vpa.name.empty() ? "" : fmt::format("{}", row.vpa);
    if (row.running > 1) vpa = fmt::format("{} others", row.running);
    table.add({{label_of(row), row.running == 0 ? Style::bad : Style::plain},
               vpa,
               {std::to_string(row.mailbox), row.mailbox > 0 ? Style::warning : Style::plain},
               {std::to_string(row.restarts), row.restarts > 0 ? Style::bad : Style::plain}});
  }
  table.print(console);
}

}  // namespace plumb::cli

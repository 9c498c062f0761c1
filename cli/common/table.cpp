#include "cli/common/table.hpp"

#include <algorithm>

#include "kube/base/scanner.hpp"
#include "kube/base/text.hpp"

namespace plumb::cli {

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)) {
  if (std::ranges::all_of(columns_, [](const Column& one) { return one.heading.empty(); })) return;
  auto& headings = rows_.emplace_back();
  for (const auto& column : columns_) headings.emplace_back(column.heading, Style::dim);
}

void Table::add(Line row) {
  row.resize(columns_.size(), "");
  rows_.push_back(std::move(row));
}

void Table::print(Console& console, std::size_t indent) const {
  constexpr std::size_t gap = 3;
  std::vector<std::size_t> widths(columns_.size());
  for (const auto& row : rows_) {
    for (std::size_t at = 0; at < row.size(); ++at) {
      widths[at] = std::max(widths[at], width_of(row[at].text));
    }
  }
  for (const auto& row : rows_) {
    Line line;
    auto padding = indent;
    for (std::size_t at = 0; at < row.size(); ++at) {
      const auto slack = widths[at] - width_of(row[at].text);
      const bool is_right = columns_[at].align == Align::right;
      line.emplace_back(std::string(padding + (is_right ? slack : 0), ' '));
      line.push_back(row[at]);
      padding = gap + (is_right ? 0 : slack);
    }
    console.line(line);
  }
}

std::size_t width_of(std::string_view text) { return kube::count_characters(printable(text)); }

void print_hanging(Console& console, Line lead, const Span& text) {
  constexpr std::size_t least_room = 30;
  constexpr std::size_t narrow_indent = 6;
  const auto columns = std::max(console.terminal().columns, least_room);
  std::size_t indent = 0;
  for (const auto& span : lead) indent += width_of(span.text);
  if (text.text.empty() || indent + least_room > columns) {
    const auto is_blank = [](const Span& span) { return kube::trim(span.text).empty(); };
    if (!std::ranges::all_of(lead, is_blank)) console.line(lead);
    indent = narrow_indent;
    lead = {std::string(indent, ' ')};
  }
  for (auto& piece : kube::wrap(printable(text.text), columns - indent)) {
    lead.emplace_back(std::move(piece), text.style);
    console.line(std::exchange(lead, {std::string(indent, ' ')}));
  }
}

}  // namespace plumb::cli

#include "cli/common/csv.hpp"

#include "cli/common/console.hpp"
#include "kube/base/scanner.hpp"

namespace plumb::cli {
namespace {

std::string csv_cell(std::string_view text) {
  const auto is_among = [](char c, std::string_view set) {
    return set.find(c) != std::string_view::npos;
  };
  const auto is_plain = [](char c) { return kube::is_alphanumeric(c) || c == '.'; };
  const bool is_negative_number =
      text.size() > 1 && text.front() == '-' &&
      text.find_first_not_of("0123456789.", 1) == std::string_view::npos;
  if (is_negative_number || std::ranges::all_of(text, is_plain)) return std::string{text};
  std::string cell;
  // Where `;` is the separator, a spreadsheet ignores these quotes and begins a cell after it.
  bool may_begin_cell = true;
  for (const char c : printable(text)) {
    if (may_begin_cell && is_among(c, "=+-@")) cell += '\'';
    may_begin_cell = is_among(c, ";,") || (may_begin_cell && is_among(c, " \""));
    cell.append(c == '"' ? 2 : 1, c);
  }
  return cell.find_first_of("\",;") == std::string::npos ? cell : fmt::format("\"{}\"", cell);
}

}  // namespace

std::string csv_row(std::span<const std::string> cells) {
  std::string row;
  for (const auto& cell : cells)
    row.append(&cell == cells.data() ? "" : ",").append(csv_cell(cell));
  return row + '\n';
}

}  // namespace plumb::cli

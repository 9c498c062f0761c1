#pragma once

#include "cli/common/console.hpp"

namespace plumb::cli {

/// Columns as wide as their widest cell, three spaces apart, as kubectl prints them.
class Table {
 public:
  enum class Align : std::uint8_t { left, right };

  struct Column {
    std::string heading;
    Align align = Align::left;
  };

  /// If every heading is empty, there is no row of headings.
  explicit Table(std::vector<Column> columns);

  /// A span for each cell. Missing cells are empty.
  void add(Line row);

  void print(Console& console, std::size_t indent = 0) const;

 private:
  std::vector<Column> columns_;
  std::vector<Line> rows_;
};

/// How many characters `text` has once it is printable.
std::size_t width_of(std::string_view text);

/// Wraps `text` beside `lead`, or under it if the terminal leaves too little room there.
void print_hanging(Console& console, Line lead, const Span& text);

}  // namespace plumb::cli

#pragma once

#include <string>
#include <vector>

#include "bootstrap/commands/replay/source.hpp"

namespace plumb::cli {

/// Reads a CSV of usage from chunks of any size. An error names the line.
class UsageTable {
 public:
  static constexpr std::size_t longest_line = std::size_t{64} << 10U;
  /// Titles and notes may come before the header.
  static constexpr std::size_t most_lines_before_header = 20;

  explicit UsageTable(OnReading on_reading) : on_reading_(std::move(on_reading)) {}

  Result<> feed(std::string_view chunk);
  Result<> finish();

 private:
  /// Where the workload, the time, CPU and memory are.
  using Columns = std::array<std::size_t, 4>;

  Result<> end_line();
  Result<> split(std::string_view line, char separator);
  Result<> seek_header(std::string_view line);
  bool cells_are_header() const;
  Result<> take_header(char separator);
  Result<> read_row(std::string_view line);
  Result<sizing::Reading> reading_in_cells() const;
  static Error lack_of_header();

  OnReading on_reading_;
  std::string line_;
  std::size_t line_number_ = 1;
  bool follows_return_ = false;
  std::vector<std::string> cells_;

  std::optional<Columns> columns_;
  std::size_t width_ = 0;
  char separator_ = ',';
  std::size_t lines_skipped_ = 0;
};

/// Reads a file, gzipped or not, or standard input if `path` is `-`.
Result<> read_usage_file(const std::string& path, const OnReading& on_reading);

}  // namespace plumb::cli

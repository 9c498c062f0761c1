#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "cli/replay/source.hpp"
#include "cli/replay/usage_columns.hpp"
#include "cli/replay/usage_times.hpp"

namespace plumb::cli {

/// What the flags say about a file.
struct TableChoices {
  ColumnChoices columns;
  TimeSpelling times;
  /// For a file that has none.
  std::vector<std::string> header;
};

/// Reads a CSV of usage, or a log of `kubectl top`, from chunks of any size. An error names the
/// line. If the file has only one resource, the other is zero in its readings.
class UsageTable {
 public:
  static constexpr std::size_t longest_line = std::size_t{1} << 20U;
  /// Titles and notes may come before the header, and a quoted cell may have line breaks.
  static constexpr std::size_t most_lines_of_text = 20;

  UsageTable(const TableChoices& choices, OnReading on_reading)
      : choices_(choices), on_reading_(std::move(on_reading)), times_(choices.times) {}

  Result<> feed(std::string_view chunk);
  Result<> finish();

  /// The rows that were left out for lack of a value.
  std::size_t gaps() const { return gaps_; }

 private:
  /// The pods of one workload. They must not overlap in time, unless `needs_pods` is set.
  struct Pods {
    std::string present;
    std::set<std::string> earlier;
  };

  Result<> end_line(bool is_last);
  Result<> read_line(std::string_view line);
  Result<> seek_header(std::string_view line);
  /// False if the line is not a header.
  Result<bool> take_header(std::string_view line);
  void name_leading_time(char separator);
  Result<> take_columns(std::vector<std::string> headings, char separator);
  bool skip_non_data(std::string_view line);
  Result<> fit_cells();
  Result<Time> time_of_row();
  Result<std::string> name_of_row();
  Result<> read_row();
  Error lack_of_header() const;

  TableChoices choices_;
  OnReading on_reading_;
  TimeReader times_;
  std::string line_;
  std::size_t line_number_ = 1;
  std::size_t lines_joined_ = 0;
  bool follows_return_ = false;
  std::vector<std::string> cells_;

  std::optional<UsageColumns> columns_;
  char separator_ = ',';
  bool has_rows_ = false;
  std::size_t lines_skipped_ = 0;
  /// Why the last line that looked like a header was rejected.
  std::optional<Error> near_header_;
  /// From the last line that had a time of its own, outside any column.
  std::optional<Result<Time>> time_above_;
  /// The readings of the present row, with their workloads.
  std::vector<std::pair<std::string, Reading>> readings_;
  std::map<std::string, Pods> pods_;
  std::size_t gaps_ = 0;
};

}  // namespace plumb::cli

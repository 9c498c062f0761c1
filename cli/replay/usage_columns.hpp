#pragma once

#include <span>
#include <vector>

#include "cli/replay/usage_cells.hpp"

// Which column of a table holds what.
namespace plumb::cli {

/// The columns that flags have chosen. The rest are recognised by their headings.
struct ColumnChoices {
  std::string time;
  std::vector<std::string> names;
  PerResource<std::string> usage;
  PerResource<std::optional<UsageUnit>> units;
  /// Set if the file has one resource alone, perhaps with a column for each workload.
  std::optional<Resource> only;
  /// Each row must name its pod beside its workload, and the pods may run at the same time.
  bool needs_pods = false;
};

struct UsageColumns {
  struct Value {
    std::size_t at = 0;
    UsageSpelling spelling;
    /// The workload, if each has a column of its own.
    std::string series;
  };

  std::vector<std::string> headings;
  /// A date and a time of day may be apart. None if lines between the rows give the time.
  std::vector<std::size_t> time;
  /// Together they name the workload.
  std::vector<std::size_t> names;
  /// A column of pods that is no part of the name, since another names their workload.
  std::optional<std::size_t> pod;
  std::vector<Value> values;
};

bool is_known_heading(std::string_view cell, const ColumnChoices& choices);

/// Whether these cells are meant as a header, even an incomplete one.
bool looks_like_header(std::span<const std::string> cells, const ColumnChoices& choices);

/// An error names the flag that chooses the column.
Result<UsageColumns> find_columns(std::vector<std::string> headings, const ColumnChoices& choices);

/// A series' name in Prometheus' notation, without the metric, which differs by resource. A
/// counter is refused.
Result<std::string> series_name(std::string_view legend);

}  // namespace plumb::cli

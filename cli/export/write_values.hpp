#pragma once

#include "cli/export/outcome.hpp"

namespace plumb::cli::exporting {

struct HelmRelease {
  std::string chart;
  /// Either may be empty.
  std::string version;
  std::string release;
  /// The files, of which the last is edited.
  std::vector<std::string> values;
  std::string program = "helm";
};

/// Puts the sizes into a release's values. Fails if the chart cannot be rendered as it is, or has
/// none of the workloads.
Result<> write_values(const HelmRelease& helm, std::span<const Workload> workloads,
                      const WriteOptions& options, Outcome& outcome);

}  // namespace plumb::cli::exporting

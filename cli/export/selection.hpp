#pragma once

#include "cli/common/find_vpa.hpp"
#include "cli/common/fleet.hpp"
#include "cli/export/outcome.hpp"

namespace plumb::cli::exporting {

/// `web deploy/api`, or `deployment web api`.
Result<std::vector<ResourceArg>> parse_names(std::span<const std::string> words);

struct Selection {
  /// Empty for every workload.
  std::vector<ResourceArg> names;
  Name ns;
  bool with_hpas = false;
  bool is_proven_only = false;
};

/// Each workload that has a size to export, once. The outcome says why any other has none. Fails if
/// a name is unknown.
Result<std::vector<Workload>> select_workloads(const Fleet& fleet, const LiveObjects& live,
                                               const Selection& selection, Time now,
                                               Outcome& outcome);

}  // namespace plumb::cli::exporting

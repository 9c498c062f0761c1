#pragma once

#include "cli/export/outcome.hpp"

namespace plumb::cli::exporting {

struct PatchOptions {
  /// See `changes_to`.
  double least_share = 0;
  bool omits_namespace = false;
};

/// A strategic merge patch for each workload and each HPA that has a change.
std::vector<Tree> patches_for(std::span<const Workload> workloads, const LiveObjects& live,
                              const PatchOptions& options, Outcome& outcome);

}  // namespace plumb::cli::exporting

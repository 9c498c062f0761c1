#pragma once

#include <filesystem>

#include "cli/export/outcome.hpp"

namespace plumb::cli::exporting {

/// Puts the sizes into the YAML and JSON files in and below `root`, which may also be one file.
/// Fails only if `root` cannot be read.
Result<> write_manifests(const std::filesystem::path& root, std::span<const Workload> workloads,
                         const WriteOptions& options, Outcome& outcome);

}  // namespace plumb::cli::exporting

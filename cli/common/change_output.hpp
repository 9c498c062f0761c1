#pragma once

#include "cli/common/vpa_lookup.hpp"

// Sizes and their changes, as the commands print them.
namespace plumb::cli {

/// The VPA's logged changes, the oldest first. Fails if its checkpoints could not be read.
Result<std::vector<kube::SizeChange>> changes_of(const FoundVpa& found);

/// `100m → 250m`, or one figure if they are the same. Zero is `none`.
Span change_of(const kube::Allocations& from, const kube::Allocations& to, kube::SizeField field);

/// `cpu 100m → 250m, memory 1Gi, memory limit 2Gi`, without what is none in both.
std::string describe_change(const kube::Allocations& from, const kube::Allocations& to);

/// `Usage`, `Pin: by alice`, or `Usage, trial failed: ...`
std::string describe_cause(const kube::SizeChange& change);

/// `{CONTAINER: {requests, limits}}`
nlohmann::ordered_json json_of(const kube::Sizes& sizes);

/// `{number, at, cause, trial, detail, before, after}`
nlohmann::ordered_json json_of(const kube::SizeChange& change);

}  // namespace plumb::cli

#pragma once

#include <functional>

#include "cli/replay/score.hpp"
#include "kube/base/result.hpp"

namespace plumb::cli {

/// What `--by` chooses: what gets a VPA of its own.
enum class ReplayBy : std::uint8_t { pod, workload };

/// Takes each reading of a source of usage history. An error stops the source.
using OnReading = std::function<Result<>(std::string_view workload, const Reading&)>;

}  // namespace plumb::cli

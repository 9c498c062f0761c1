#pragma once

#include <functional>

#include "cli/replay/score.hpp"

namespace plumb::cli {

/// Takes each reading of a source of usage history. An error stops the source.
using OnReading = std::function<Result<>(std::string_view workload, const Reading&)>;

}  // namespace plumb::cli

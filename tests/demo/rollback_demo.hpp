#pragma once

#include <functional>

#include "tests/demo/narrator.hpp"
#include "tests/sandbox/sandbox.hpp"

namespace plumb::demo {

/// Tells how a smaller size fails its trial, in a cluster where Plumb runs. `explain` shows
/// `plumb explain` for a workload, whose output must have the given words.
void show_rollback(sandbox::Sandbox& cluster, const Narrator& narrator,
                   const std::function<void(const Name&, std::string_view)>& explain);

}  // namespace plumb::demo

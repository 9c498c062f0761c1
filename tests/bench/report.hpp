#pragma once

#include "tests/bench/cluster.hpp"

namespace plumb::bench {

/// Gives a Prometheus eight days of the fleet's past, and prints what `plumb report` costs there.
void measure_report(const sandbox::Scratch& scratch, const Fleet& fleet, Cluster& cluster,
                    const Path& plumb);

}  // namespace plumb::bench

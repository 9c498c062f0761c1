#pragma once

#include "tests/actors/model/world.hpp"

namespace plumb::model {

/// A way to take the fence away, for showing that the simulation notices.
enum class Defect : std::uint8_t { none, transport_ignores_fences, clock_stops_when_frozen };

struct Verdict {
  std::vector<std::string> violations;
  /// How often each kind of fault really happened. Every kind is named, even with a zero.
  std::map<std::string, int> faults;
  /// Differs between runs that differ.
  std::uint64_t fingerprint = 0;
};

/// Runs three replicas and a changing fleet through minutes of faults that the seed picks. Then the
/// faults end, and the fleet must reach its targets and be left alone.
Verdict simulate(std::uint64_t seed, Defect defect = Defect::none);

/// Runs one replica, without faults, through an hour of what an `Operator` does to each of several
/// workloads. That is long enough for the holds that last 10 minutes to end.
Verdict simulate_operations(std::uint64_t seed);

}  // namespace plumb::model

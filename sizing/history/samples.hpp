#pragma once

#include "kube/api/checkpoint.hpp"

namespace plumb::sizing {

using kube::PodId;

struct Sample {
  PodId pod{};
  Name container;
  Time at;
  PerResource<std::optional<Amount>> used;
};

/// A container was killed, or its pod evicted, for the memory it used.
struct Oom {
  PodId pod{};
  Name container;
  Time at;
  /// The least that it is known to have needed: its request, or its use at the eviction.
  Amount memory;
};

}  // namespace plumb::sizing

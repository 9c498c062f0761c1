#pragma once

#include "kube/api/checkpoint.hpp"
#include "kube/api/pod.hpp"

namespace plumb::sizing {

using kube::PodId;

struct Sample {
  PodId pod{};
  Name container;
  Time at;
  PerResource<std::optional<Amount>> used;
  /// The epoch if unknown. The pod then counts as old.
  Time pod_started;
  /// False for a native sidecar that the VPA does not size, but that an HPA may count.
  bool is_sized = true;
};

/// A container was killed, or its pod evicted, for the memory it used.
struct Oom {
  PodId pod{};
  Name container;
  Time at;
  /// For an eviction, the `request` is what the container was using.
  kube::MemorySize size;
  kube::OomCause cause = kube::OomCause::kill;
  /// As in `Sample`.
  Time pod_started;
};

/// An OOM kill, and the memory peak that it counts as.
struct OomBump {
  Oom oom;
  Amount peak;
};

/// For a sentence such as `the OOM kill at 12:00`.
constexpr std::string_view name_of(kube::OomCause cause) {
  return cause == kube::OomCause::kill ? "OOM kill" : "eviction under node memory pressure";
}

}  // namespace plumb::sizing

#pragma once

#include <set>

#include "actors/telemetry/metrics.hpp"
#include "kube/base/name.hpp"
#include "kube/base/resources.hpp"

namespace plumb::actors {

/// `plumb_released_requests`, which has series only for the namespaces of the last call.
class ReleasedGauges {
 public:
  void set(Metrics& metrics, const std::map<Name, PerResource<Amount>>& by_namespace);

 private:
  std::set<Name> namespaces_;
};

}  // namespace plumb::actors

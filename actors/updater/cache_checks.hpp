#pragma once

#include "actors/updater/action_requests.hpp"

namespace plumb::actors {

/// What to read from the API server before acting, because a stale cache would cause harm.
struct CacheChecks {
  /// The watches of pods and VPAs lag independently, so a pod can seem too large only because the
  /// VPA is behind.
  bool targets = false;
  /// The cache may not yet show what an earlier leader did to the pods that count as available.
  bool pods = false;
};

/// Which of the `open` checks the actions need.
CacheChecks cache_checks_for(std::span<const sizing::Action> actions, CacheChecks open);

/// Pods of which the API server has a later version than the cache.
using StalePods = std::vector<kube::PodPtr>;

/// Asks the API server. `done` gets nothing if the VPA has changed, or an answer is missing.
void check_caches(const sizing::VpaView& view, const sizing::Plan& plan, CacheChecks checks,
                  const Caller& call, std::function<void(const std::optional<StalePods>&)> done);

}  // namespace plumb::actors

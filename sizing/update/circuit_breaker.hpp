#pragma once

#include <set>
#include <vector>

#include "sizing/update/hold.hpp"
#include "sizing/update/replacements.hpp"

namespace plumb::sizing {

/// Pauses all evictions when replacements in three namespaces in a row lack the new size, since the
/// cause is then cluster-wide. After the pause, one pod is evicted as a canary. Evictions resume if
/// its replacement is sized. Otherwise the pause doubles.
class CircuitBreaker {
 public:
  struct Failure {
    Time at;
    Name ns;
  };

  explicit CircuitBreaker(Duration first_pause) : first_pause_(first_pause) {}

  /// `Finding::none` means that the VPA has evicted nothing after all.
  void note(const kube::ObjectKey& vpa, Replacements::Finding finding, Time now);

  /// Replays the failures that an earlier leader left in statuses. Successes are not stored, so
  /// after a failover evictions may stay paused for one extra canary.
  void resume(std::vector<Failure> failures, Time now);

  /// How many of `wanted` evictions the VPA may make. This call may choose it as the canary.
  std::size_t admit(const kube::ObjectKey& vpa, std::size_t wanted, Time now);

  /// Nothing while evictions are allowed, or while the next eviction would be the canary.
  std::optional<Hold> hold(Time now) const;

  /// When `hold` next changes by itself.
  std::optional<Time> changes_at(Time now) const;

  bool is_tripped() const { return pause_ > 0s; }

 private:
  void count(const Failure& failure);

  Duration first_pause_;
  std::set<Name> failing_namespaces_;
  Duration pause_{};
  Time paused_until_;
  std::optional<kube::ObjectKey> canary_;
};

}  // namespace plumb::sizing

#pragma once

#include <set>
#include <vector>

#include "sizing/update/hold.hpp"
#include "sizing/update/replacements.hpp"

namespace plumb::sizing {

/// Stops all evictions when replacements in three namespaces in a row come back unchanged, since
/// the cause is then no one tenant's. After a pause one pod is evicted as a canary: if its
/// replacement is sized evictions resume, and if not the pause doubles.
class Breaker {
 public:
  struct Failure {
    Time at;
    Name ns;
  };

  explicit Breaker(Duration first_pause) : first_pause_(first_pause) {}

  /// `Finding::none` means that the VPA has evicted nothing after all.
  void note(const kube::ObjectKey& vpa, Replacements::Finding finding, Time now);

  /// Replays the failures that an earlier leader left in statuses. Successes leave no record, so
  /// this may pause where that leader had resumed, until the first canary.
  void resume(std::vector<Failure> failures, Time now);

  /// How many of `wanted` evictions the VPA may make. A canary's turn is taken by asking.
  std::size_t admit(const kube::ObjectKey& vpa, std::size_t wanted, Time now);

  /// Nothing while evictions run, or a canary is wanted.
  std::optional<Hold> hold(Time now) const;

  /// When `hold` next changes by itself.
  std::optional<Time> changes_at(Time now) const;

  bool is_tripped() const { return pause_ > 0s; }

 private:
  void count(const Failure& failure);

  Duration first_pause_;
  std::set<Name> failing_namespaces_;
  Duration pause_{};
  Time closed_until_;
  std::optional<kube::ObjectKey> canary_;
};

}  // namespace plumb::sizing

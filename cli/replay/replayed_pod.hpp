#pragma once

#include "cli/replay/score.hpp"
#include "sizing/recommender/vpa_history.hpp"
#include "sizing/settings/update_rules.hpp"

namespace plumb::sizing {

/// One pod with one container, under a VPA whose every update succeeds at once. The history, the
/// size and the decision to update are the controller's own.
class ReplayedPod {
 public:
  /// `updates` must outlive it.
  ReplayedPod(RecommenderRules rules, const UpdateRules& updates, Time start);
  ReplayedPod(const ReplayedPod&) = delete;
  ReplayedPod& operator=(const ReplayedPod&) = delete;

  /// Zero until it has seen a reading.
  const PerResource<Amount>& requests() const { return requests_; }

  /// Readings are usually `interval` apart. Says whether this one led to new requests.
  bool see(const Reading& reading, Duration interval);

 private:
  RecommenderRules rules_;
  const UpdateRules& updates_;
  VpaHistory history_{rules_};
  kube::Pod pod_;
  Sample sample_;
  PerResource<Amount> requests_;
};

}  // namespace plumb::sizing

#pragma once

#include "cli/replay/score.hpp"
#include "sizing/recommender/vpa_recommender.hpp"
#include "sizing/settings/update_rules.hpp"

namespace plumb::cli {

/// One pod with one container, under a VPA whose every update succeeds at once. The recommendation,
/// the pod's size and the decision to update come from the controller's code.
class ReplayedPod {
 public:
  /// `updates` must outlive it.
  ReplayedPod(const sizing::RecommenderRules& rules, const sizing::UpdateRules& updates,
              Time start);
  ReplayedPod(const ReplayedPod&) = delete;
  ReplayedPod& operator=(const ReplayedPod&) = delete;

  /// Zero until it has seen a reading.
  const PerResource<Amount>& requests() const { return requests_; }

  /// Readings are usually `interval` apart. Returns whether this one led to new requests.
  bool see(const Reading& reading, Duration interval);

 private:
  sizing::RecommenderRules rules_;
  const sizing::UpdateRules& updates_;
  sizing::VpaRecommender recommender_{rules_};
  kube::Pod pod_;
  sizing::Sample sample_;
  PerResource<Amount> requests_;
};

}  // namespace plumb::cli

#pragma once

#include "sizing/recommender/vpa_recommender.hpp"

// What the recommender tells `plumb trace`.
namespace plumb::actors {

/// Keeps a decision for each change of one VPA's targets, however long the status takes to follow.
class TargetDecisions {
 public:
  void note(sizing::VpaRecommender& recommender, const kube::Recommendation& fresh);

 private:
  /// A hash of the last targets. 0 before the first.
  std::size_t last_targets_ = 0;
};

void note_bump(const sizing::OomBump& bump);

}  // namespace plumb::actors

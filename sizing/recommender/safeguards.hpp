#pragma once

#include <vector>

#include "sizing/base/derivation.hpp"
#include "sizing/proportional/proportional_sizer.hpp"

namespace plumb::sizing {

/// What is done to a recommendation after the estimator, so that it does no harm: a floor after an
/// OOM kill, rules in proportion to the cluster, a cap at the largest node, and leaving a resource
/// to a HorizontalPodAutoscaler.
///
/// What it remembers travels in the checkpoints and in the conditions.
class Safeguards {
 public:
  /// Takes in the view's checkpoints and nodes. Call it with each view, once an interval, and at
  /// `revisit_at`.
  void observe(const VpaView& view, const RecommenderRules& rules, Time now);

  std::optional<Time> revisit_at() const;

  void note_bump(const OomBump& bump, const RecommenderRules& rules, Time now);

  /// Changes the recommendation, and gives the conditions that say how and why. With
  /// `derivation`, adds a step for each safeguard that had an effect.
  std::vector<kube::Condition> apply(kube::Recommendation& recommendation, const VpaView& view,
                                     const RecommenderRules& rules,
                                     Derivation* derivation = nullptr) const;

  /// For a recommendation that must otherwise stay as the status has it: follows a growing cluster.
  void raise_to_rules(kube::Recommendation& stated, const VpaView& view,
                      const RecommenderRules& rules) const;

  kube::SavedSafeguards save(const Name& container) const;

 private:
  std::optional<kube::OomFloor> floor_of(const Name& container) const;
  void raise_floor(const Name& container, const kube::OomFloor& floor);
  void remember(const kube::NodeRoom& room);
  void follow_nodes(const VpaView& view, Time now);

  std::vector<std::pair<Name, kube::OomFloor>> floors_;
  /// The largest nodes that the pods could have run on in the last day, and for which placement.
  std::vector<kube::NodeRoom> rooms_;
  std::uint32_t placement_ = 0;
  /// Null for a VPA without rules.
  std::unique_ptr<ProportionalSizer> proportion_;
};

}  // namespace plumb::sizing

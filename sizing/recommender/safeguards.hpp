#pragma once

#include <vector>

#include "sizing/base/derivation.hpp"
#include "sizing/proportional/proportional_sizer.hpp"
#include "sizing/recommender/hpa_sizer.hpp"
#include "sizing/recommender/node_cap.hpp"

namespace plumb::sizing {

/// Adjusts the estimator's recommendation, in this order: the floor after an OOM kill, proportional
/// rules, leaving a resource to a HorizontalPodAutoscaler, and the cap at the largest node. It also
/// works out the sizes for HPAs, within the same bounds.
///
/// A new leader restores this state from the checkpoints and the VPA's status.
class Safeguards {
 public:
  /// Reads the view's checkpoints and nodes. Call it with each view, once an interval, and at
  /// `revisit_at`.
  void observe(const VpaView& view, const RecommenderRules& rules, Time now);

  std::optional<Time> revisit_at() const;

  void note_bump(const OomBump& bump, const RecommenderRules& rules, Time now);

  /// Changes the recommendation, and returns the conditions that say how and why. With
  /// `derivation`, adds a step for each safeguard that had an effect.
  std::vector<kube::Condition> apply(kube::Recommendation& recommendation, const VpaView& view,
                                     const RecommenderRules& rules,
                                     Derivation* derivation = nullptr);

  /// Applies the proportional rules to the status's recommendation, while usage may not change it.
  void raise_to_rules(kube::Recommendation& stated, const VpaView& view,
                      const RecommenderRules& rules) const;

  /// Null for a VPA that has had no HPA lately.
  HpaSizer* hpa_sizer() const { return hpa_.get(); }

  /// Null for a VPA that neither has a proportional rule nor learns one.
  ProportionalSizer* proportional_sizer() const { return proportion_.get(); }

  kube::SavedSafeguards save(const Name& container) const;

 private:
  std::optional<kube::OomFloor> floor_of(const Name& container) const;
  void raise_floor(const Name& container, const kube::OomFloor& floor);
  void remember(const kube::NodeRoom& room);
  void follow_nodes(const VpaView& view, Time now);
  void follow_hpas(const VpaView& view, Time now);
  std::optional<NodeCap> bound(std::vector<HpaSize>& sizes, kube::Recommendation recommendation,
                               const VpaView& view, const RecommenderRules& rules) const;

  std::vector<std::pair<Name, kube::OomFloor>> floors_;
  /// The largest nodes that the pods could have run on in the last day, and for which placement.
  std::vector<kube::NodeRoom> rooms_;
  std::uint32_t placement_ = 0;
  std::unique_ptr<ProportionalSizer> proportion_;
  std::unique_ptr<HpaSizer> hpa_;
};

}  // namespace plumb::sizing

#pragma once

#include "cli/replay/rounds.hpp"
#include "sizing/decrease/floor_finder.hpp"
#include "sizing/recommender/vpa_recommender.hpp"
#include "sizing/settings/update_rules.hpp"

namespace plumb::cli {

/// A VPA whose every update succeeds at once. Its pods have one container, and share one size. The
/// recommendation, the size and the decision to update come from the controller's code.
class ReplayedVpa {
 public:
  /// `updates` must outlive it. Without `decreases`, no rule for decreases applies.
  ReplayedVpa(const sizing::RecommenderRules& rules, const sizing::UpdateRules& updates,
              const std::optional<sizing::DecreaseRules>& decreases);
  ReplayedVpa(const ReplayedVpa&) = delete;
  ReplayedVpa& operator=(const ReplayedVpa&) = delete;

  /// Zero until it has seen a round.
  PerResource<Amount> requests() const;

  /// Returns whether the round led to new requests.
  bool see(const Round& round);

  const sizing::VpaRecommender& recommender() const { return recommender_; }

 private:
  void start_from_actual_requests(const Round& round);
  kube::Pod pod_named(const Name& name) const;
  void observe(const Round& round);
  void add_samples(const Round& round);
  bool follow_recommendation(Time now);
  bool follow_decrease_rules(const Round& round);
  bool update_trial_pod(const Round& round, const kube::Recommendation& recommendation,
                        const sizing::FloorFinder& floors);
  sizing::PodSize size_of(const kube::Pod& pod, const kube::Recommendation& recommendation,
                          const sizing::PodFloors& floors) const;
  bool is_due(const sizing::PodSize& size, Time now) const;
  bool resize_if_due(const sizing::PodSize& size, Time now);

  sizing::RecommenderRules rules_;
  const sizing::UpdateRules& updates_;
  sizing::VpaRecommender recommender_{rules_};
  sizing::VpaSettingsPtr settings_;
  bool has_decrease_rules_;
  bool has_started_ = false;
  /// What every pod is like, apart from its name.
  kube::Pod model_;
  /// An extra pod without usage, so that the others keep their shared size during a trial.
  kube::PodPtr trial_pod_;
};

}  // namespace plumb::cli

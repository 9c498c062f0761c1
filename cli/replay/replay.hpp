#pragma once

#include <list>
#include <map>

#include "cli/replay/replayed_vpa.hpp"

namespace plumb::cli {

struct ReplayRules {
  sizing::RecommenderRules recommender;
  sizing::UpdateRules updates;
  std::vector<sizing::Estimator> estimators;
  /// A workload's samples are scored from this long after its first.
  Duration warm_up = 48h;
  /// Unset to replay without the rules for decreases.
  std::optional<sizing::DecreaseRules> decreases;
};

/// Runs the usage of many workloads through each estimator. It keeps only each pod's last sample,
/// so its memory depends on the number of workloads and of running pods alone.
class Replay {
 public:
  static constexpr std::size_t most_workloads = 100'000;

  /// The requests that applied when a reading was taken.
  struct Step {
    /// Workloads are numbered in the order in which they first come.
    std::size_t workload = 0;
    bool is_scored = false;
    /// For each estimator; zero in a workload's first round. Valid until the next `add`.
    std::span<const PerResource<Amount>> requests;
  };

  explicit Replay(ReplayRules rules);
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;

  /// Workloads may come in any order, but each one's readings must come in the order of time.
  /// Returns nothing for an exact repeat of the pod's last reading.
  Result<std::optional<Step>> add(std::string_view workload, const Reading& reading);

  /// Call it after the last reading. A workload with named pods waits for the rest of its round.
  void finish();

  /// For each estimator.
  std::vector<Scores> scores() const;
  std::vector<Scores> scores_of(std::string_view workload) const;

  /// Of the requests that the pods really had. Nothing if no scored sample has one.
  std::optional<Scores> actual_scores() const;
  std::optional<Scores> actual_scores_of(std::string_view workload) const;

  const ReplayRules& rules() const { return rules_; }
  std::size_t workloads() const { return workloads_.size(); }

 private:
  struct EstimatorRun {
    EstimatorRun(const sizing::RecommenderRules& recommender, const ReplayRules& rules)
        : vpa(recommender, rules.updates, rules.decreases) {}

    ReplayedVpa vpa;
    ScoreSums sums;
  };

  struct Workload {
    std::size_t number = 0;
    Time first;
    Rounds rounds;
    std::list<EstimatorRun> runs;
    ScoreSums actual;
    /// The different requests in the last round that had any.
    std::vector<KnownRequests> actual_sizes;
  };

  Workload& start(std::string_view name, const Reading& reading);
  bool is_in_scored_round(const Workload& workload) const;
  Step play(Workload& workload, const Reading& reading);
  void close_round(Workload& workload) const;

  ReplayRules rules_;
  PerResource<Amount> floor_;
  std::map<std::string, Workload, std::less<>> workloads_;
  std::vector<PerResource<Amount>> requests_;
};

}  // namespace plumb::cli

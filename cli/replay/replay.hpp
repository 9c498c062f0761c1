#pragma once

#include <list>
#include <map>

#include "cli/replay/replayed_pod.hpp"

namespace plumb::cli {

struct ReplayRules {
  sizing::RecommenderRules recommender;
  sizing::UpdateRules updates;
  std::vector<sizing::Estimator> estimators;
  /// A workload's samples are scored from this long after its first.
  Duration warm_up = 48h;
};

/// Runs the usage of many workloads through each estimator. It keeps no samples, so its memory
/// depends on the number of workloads alone.
class Replay {
 public:
  static constexpr std::size_t most_workloads = 100'000;

  /// The requests that applied when a reading was taken.
  struct Step {
    /// Workloads are numbered in the order in which they first come.
    std::size_t workload = 0;
    bool is_scored = false;
    /// For each estimator; zero at a workload's first reading. Valid until the next `add`.
    std::span<const PerResource<Amount>> requests;
  };

  explicit Replay(ReplayRules rules);
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;

  /// Workloads may come in any order, but each one's readings must come in the order of time.
  /// Returns nothing for an exact repeat of the workload's last reading.
  Result<std::optional<Step>> add(std::string_view workload, const Reading& reading);

  /// For each estimator.
  std::vector<Scores> scores() const;
  std::vector<Scores> scores_of(std::string_view workload) const;

  const ReplayRules& rules() const { return rules_; }
  std::size_t workloads() const { return workloads_.size(); }

 private:
  /// The most common time between readings. Gaps are rounded, so that jitter does not matter.
  class SampleInterval {
   public:
    void add(Duration gap);
    Duration usual() const { return usual_; }

   private:
    std::map<Duration, std::int64_t> counts_;
    Duration usual_ = 1min;
    std::int64_t highest_count_ = 0;
  };

  struct EstimatorRun {
    EstimatorRun(const sizing::RecommenderRules& rules, const sizing::UpdateRules& updates,
                 Time start)
        : pod(rules, updates, start) {}

    ReplayedPod pod;
    ScoreSums sums;
  };

  struct Workload {
    std::size_t number = 0;
    Time first;
    Reading last;
    SampleInterval interval;
    std::list<EstimatorRun> runs;
  };

  Workload& start(std::string_view name, const Reading& reading);
  Step play(Workload& workload, const Reading& reading);

  ReplayRules rules_;
  PerResource<Amount> floor_;
  std::map<std::string, Workload, std::less<>> workloads_;
  std::vector<PerResource<Amount>> requests_;
};

}  // namespace plumb::cli

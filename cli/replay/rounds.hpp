#pragma once

#include <map>
#include <vector>

#include "cli/replay/score.hpp"
#include "kube/base/result.hpp"

namespace plumb::cli {

/// The readings that the controller would get in one read of usage: at most one for each pod.
struct Round {
  /// In the order of time.
  std::vector<Reading> readings;
  /// The usual time between two readings of a pod.
  Duration interval = 1min;
  /// The pods that are not gone, with the time of their first reading. That is the epoch for the
  /// pods of the first round, which may be of any age.
  std::map<Name, Time> pods;
  /// Since the previous round.
  bool have_pods_changed = false;

  Time start() const { return readings.front().at; }
  Time end() const { return readings.back().at; }
};

/// Divides one workload's readings into rounds. Its memory depends on the number of pods that run
/// at the same time.
class Rounds {
 public:
  /// False for an exact repeat of the pod's last reading. An error starts after the workload's
  /// name.
  Result<bool> is_new(const Reading& reading) const;

  /// Whether the open round must be closed before the reading is added.
  bool is_after_round(const Reading& reading) const;
  void add(const Reading& reading);

  bool is_open() const { return is_open_; }
  /// Forgets the pods that are gone.
  void close();
  /// The open round, or else the last one.
  const Round& current() const { return round_; }

 private:
  /// The most common time between readings. Gaps are rounded, so that jitter does not matter.
  class CommonGap {
   public:
    void add(Duration gap);
    std::optional<Duration> usual() const { return usual_; }

   private:
    std::map<Duration, std::int64_t> counts_;
    std::optional<Duration> usual_;
    std::int64_t highest_count_ = 0;
  };

  struct LastReading {
    Reading reading;
    std::int64_t round = 0;
  };

  Round round_;
  std::int64_t number_ = 0;
  bool is_open_ = false;
  /// By pod.
  std::map<Name, LastReading> last_;
  CommonGap within_pods_;
  /// Counts only while no pod has had two readings.
  CommonGap between_rounds_;
};

}  // namespace plumb::cli

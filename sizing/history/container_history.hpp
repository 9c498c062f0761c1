#pragma once

#include "sizing/history/memory_peaks.hpp"

namespace plumb::sizing {

inline constexpr double cpu_sample_weight = 0.1;

/// How many samples the recommender takes in that time, at its usual interval.
inline std::int64_t samples_in(Duration span) {
  return std::max<std::int64_t>((span + 30s) / 1min, 1);
}

/// After a gap this long, one sample outweighs all before it.
inline constexpr int half_lives_to_fade = 8;

/// What the containers of one name have used, over all the pods that a workload has had.
class ContainerHistory {
 public:
  explicit ContainerHistory(Name name) : name_(std::move(name)) {}
  ContainerHistory(Name name, const kube::SavedHistory& saved);

  const Name& name() const { return name_; }

  /// False if the sample is a repeat.
  bool add(const Sample& sample, const HistoryRules& rules);

  /// Counts CPU use that is known not to be a repeat, in whatever order it comes.
  void add_cpu(Amount used, Time at, const HistoryRules& rules, std::int64_t samples = 1);

  /// Adds history that shares no sample with this one.
  void merge(const ContainerHistory& other, const HistoryRules& rules);

  /// Corrects the history if a sample or an OOM kill is dated after `now`. Returns whether one was.
  bool remove_future_times(const HistoryRules& rules, Time now);

  MemoryPeaks& memory() { return memory_; }
  const MemoryPeaks& memory() const { return memory_; }
  kube::Evidence& evidence() { return evidence_; }
  const kube::Evidence& evidence() const { return evidence_; }
  const Histogram& cpu() const { return cpu_; }

  /// From the first sample to the last.
  Duration span() const {
    return first_sample_ && last_sample_ ? *last_sample_ - *first_sample_ : Duration{};
  }
  std::int64_t sample_count() const { return sample_count_; }
  const std::optional<Time>& first_sample() const { return first_sample_; }
  const std::optional<Time>& last_sample() const { return last_sample_; }

  /// How many `interval`s of history there are. Complete history has one sample per `period`.
  double confidence(Duration interval, Duration period = 1min) const;

  /// How many sized containers its latest pod had. Zero if no pod has been seen with it.
  std::int32_t containers_in_pod() const { return containers_in_pod_; }
  void set_containers_in_pod(std::int32_t count) { containers_in_pod_ = count; }

  kube::SavedHistory save(Time now) const;

 private:
  void note_gap(Time from, Time to, const HistoryRules& rules);
  void note_samples(Time first, Time last, std::int64_t count);

  Name name_;
  Histogram cpu_{Resource::cpu};
  MemoryPeaks memory_;
  kube::Evidence evidence_;
  std::optional<Time> first_sample_;
  std::optional<Time> last_sample_;
  /// The end of a gap so long that one sample outweighed all before it.
  Time resumed_;
  std::int64_t sample_count_ = 0;
  std::int32_t containers_in_pod_ = 0;
};

}  // namespace plumb::sizing

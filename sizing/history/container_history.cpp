#include "sizing/history/container_history.hpp"

#include "sizing/history/evidence.hpp"
#include "sizing/history/future_times.hpp"

namespace plumb::sizing {
namespace {

/// Evidence that is later than the histograms was collected beside history from Prometheus.
kube::Evidence evidence_behind(const kube::SavedHistory& saved) {
  const bool matches =
      saved.evidence && saved.evidence->last <= saved.last_sample.value_or(Time{}) + 1min;
  return matches ? *saved.evidence : evidence_from_v3(saved);
}

}  // namespace

ContainerHistory::ContainerHistory(Name name, const kube::SavedHistory& saved)
    : name_(std::move(name)),
      cpu_(Resource::cpu, saved.histograms.cpu),
      memory_(saved),
      evidence_(evidence_behind(saved)),
      first_sample_(saved.first_sample),
      last_sample_(saved.last_sample),
      resumed_(saved.resumed),
      sample_count_(saved.sample_count) {}

bool ContainerHistory::add(const Sample& sample, const HistoryRules& rules) {
  if (!sample.used.cpu && !sample.used.memory) return false;
  if (!memory_.add(sample, rules)) return false;
  if (last_sample_) note_gap(*last_sample_, sample.at, rules);
  note_sample(evidence_, sample.at, rules.longest_sample_gap);
  if (sample.used.memory) note_peak(evidence_.peaks, sample.at, *sample.used.memory);
  if (sample.used.cpu) {
    add_cpu(*sample.used.cpu, sample.at, rules);
  } else {
    note_samples(sample.at, sample.at, 1);
  }
  return true;
}

void ContainerHistory::add_cpu(Amount used, Time at, const HistoryRules& rules,
                               std::int64_t samples) {
  cpu_.add(used, cpu_sample_weight * static_cast<double>(samples), at, rules.half_life.cpu);
  note_samples(at, at, samples);
}

void ContainerHistory::note_gap(Time from, Time to, const HistoryRules& rules) {
  const auto half_life = std::max(rules.half_life.cpu, rules.half_life.memory);
  if ((to - from) / half_life >= half_lives_to_fade) resumed_ = std::max(resumed_, to);
}

void ContainerHistory::note_samples(Time first, Time last, std::int64_t count) {
  first_sample_ = std::min(first_sample_.value_or(first), first);
  last_sample_ = std::max(last_sample_.value_or(last), last);
  sample_count_ += count;
}

void ContainerHistory::merge(const ContainerHistory& other, const HistoryRules& rules) {
  cpu_.merge(other.cpu_, rules.half_life.cpu);
  memory_.merge(other.memory_, rules);
  sizing::merge(evidence_, other.evidence_);
  resumed_ = std::max(resumed_, other.resumed_);
  if (!other.first_sample_ || !other.last_sample_) return;
  if (first_sample_ && last_sample_) {
    note_gap(*last_sample_, *other.first_sample_, rules);
    note_gap(*other.last_sample_, *first_sample_, rules);
  }
  note_samples(*other.first_sample_, *other.last_sample_, other.sample_count_);
}

bool ContainerHistory::remove_future_times(const HistoryRules& rules, Time now) {
  const auto has_future_kill = [&](const kube::PeakWindow& window) {
    return is_in_future(window.last_oom, now);
  };
  if (!is_in_future(last_sample_.value_or(now), now) &&
      std::ranges::none_of(memory_.windows(), has_future_kill)) {
    return false;
  }
  auto saved = save(now);
  sizing::remove_future_times(saved, rules, now);
  const auto containers_in_pod = containers_in_pod_;
  *this = ContainerHistory{name_, saved};
  containers_in_pod_ = containers_in_pod;
  return true;
}

double ContainerHistory::confidence(Duration interval, Duration period) const {
  if (!first_sample_ || !last_sample_) return 0;
  const auto length = static_cast<double>(interval.count());
  const auto since = std::max(*first_sample_, resumed_);
  const double by_span = static_cast<double>((*last_sample_ - since).count()) / length;
  const double by_count =
      static_cast<double>(sample_count_) / (length / static_cast<double>(period.count()));
  return std::max(0.0, std::min(by_span, by_count));
}

kube::SavedHistory ContainerHistory::save(Time now) const {
  return {.saved_at = std::chrono::floor<std::chrono::seconds>(now),
          .first_sample = first_sample_,
          .last_sample = last_sample_,
          .sample_count = sample_count_,
          .histograms = {cpu_.save(), memory_.closed().save()},
          .open_windows = memory_.open_windows(),
          .resumed = resumed_,
          .evidence = evidence_};
}

}  // namespace plumb::sizing

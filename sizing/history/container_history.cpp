#include "sizing/history/container_history.hpp"

namespace plumb::sizing {

ContainerHistory::ContainerHistory(Name name, const kube::SavedHistory& saved)
    : name_(std::move(name)),
      cpu_(Resource::cpu, saved.histograms.cpu),
      memory_(saved),
      first_sample_(saved.first_sample),
      last_sample_(saved.last_sample),
      sample_count_(saved.sample_count) {
  if (saved.adaptive) adaptive_ = Boxed{AdaptiveEstimator{*saved.adaptive}};
}

void ContainerHistory::use(Estimator estimator, const HistoryRules& rules) {
  if (estimator == Estimator::histogram) {
    adaptive_ = {};
  } else if (!adaptive_) {
    adaptive_ = Boxed{last_sample_ ? AdaptiveEstimator{cpu_, memory_.histogram(rules),
                                                       *last_sample_ - span(), *last_sample_,
                                                       rules.half_life.cpu}
                                   : AdaptiveEstimator{}};
    adaptive_->catch_up(memory_, rules.memory_window);
  }
}

bool ContainerHistory::add(const Sample& sample, const HistoryRules& rules) {
  if (!sample.used.cpu && !sample.used.memory) return false;
  if (!memory_.add(sample, rules)) return false;
  if (adaptive_) adaptive_->add(sample);
  constexpr int half_lives_to_fade = 8;
  const auto half_life = std::max(rules.half_life.cpu, rules.half_life.memory);
  if (last_sample_ && (sample.at - *last_sample_) / half_life >= half_lives_to_fade)
    resumed_ = sample.at;
  if (sample.used.cpu) {
    add_cpu(*sample.used.cpu, sample.at, rules);
  } else {
    note_samples(sample.at, sample.at, 1);
  }
  return true;
}

void ContainerHistory::add_cpu(Amount used, Time at, const HistoryRules& rules) {
  constexpr double cpu_sample_weight = 0.1;
  cpu_.add(used, cpu_sample_weight, at, rules.half_life.cpu);
  note_samples(at, at, 1);
}

void ContainerHistory::note_samples(Time first, Time last, std::int64_t count) {
  first_sample_ = std::min(first_sample_.value_or(first), first);
  last_sample_ = std::max(last_sample_.value_or(last), last);
  sample_count_ += count;
}

void ContainerHistory::merge(const ContainerHistory& other, const HistoryRules& rules) {
  cpu_.merge(other.cpu_, rules.half_life.cpu);
  memory_.merge(other.memory_, rules);
  if (other.first_sample_ && other.last_sample_) {
    note_samples(*other.first_sample_, *other.last_sample_, other.sample_count_);
  }
}

bool ContainerHistory::has_data(const HistoryRules& rules) const {
  return sample_count_ > 0 || !cpu_.empty() || !memory_.histogram(rules).empty();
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
          .adaptive = adaptive_ ? Boxed{adaptive_->state()} : Boxed<kube::AdaptiveState>{}};
}

}  // namespace plumb::sizing

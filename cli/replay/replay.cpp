#include "cli/replay/replay.hpp"

#include "sizing/estimators/post_processor.hpp"

namespace plumb::cli {

void Replay::SampleInterval::add(Duration gap) {
  Duration grain = 1min;
  if (gap < 1000s) grain = 10s;
  if (gap < 100s) grain = 1s;
  const auto rounded = std::max(grain, (gap + grain / 2) / grain * grain);
  if (const auto count = ++counts_[rounded]; count > highest_count_) {
    highest_count_ = count;
    usual_ = rounded;
  }
}

Replay::Replay(ReplayRules rules)
    : rules_(std::move(rules)),
      floor_{sizing::floor_per_container(Resource::cpu, 1, rules_.recommender),
             sizing::floor_per_container(Resource::memory, 1, rules_.recommender)} {}

Replay::Workload& Replay::start(std::string_view name, const Reading& reading) {
  const auto number = workloads_.size();
  auto& workload = workloads_[std::string{name}];
  workload.number = number;
  workload.first = reading.at;
  auto recommender = rules_.recommender;
  for (const auto estimator : rules_.estimators) {
    recommender.estimator = estimator;
    workload.runs.emplace_back(recommender, rules_.updates, reading.at);
  }
  return workload;
}

Replay::Step Replay::play(Workload& workload, const Reading& reading) {
  workload.last = reading;
  const auto age = reading.at - workload.first;
  const bool is_scored = age > 0s && age >= rules_.warm_up;
  requests_.clear();
  for (auto& [pod, sums] : workload.runs) {
    requests_.push_back(pod.requests());
    sums.interval = workload.interval.usual();
    if (is_scored) sums.add(reading, age / 24h, pod.requests(), floor_);
    if (pod.see(reading, sums.interval) && is_scored) ++sums.resizes;
  }
  return {workload.number, is_scored, requests_};
}

Result<std::optional<Replay::Step>> Replay::add(std::string_view workload, const Reading& reading) {
  const auto found = workloads_.find(workload);
  if (found == workloads_.end()) {
    if (workloads_.size() == most_workloads) {
      return fail("there are more than {} workloads; replay them in parts", most_workloads);
    }
    return play(start(workload, reading), reading);
  }
  auto& known = found->second;
  if (reading == known.last) return std::nullopt;
  if (reading.at == known.last.at) {
    return fail(
        "{:?} has two different samples at {}; give each pod and container a name of its own",
        workload, kube::format_time(reading.at));
  }
  if (reading.at < known.last.at) {
    return fail("{:?} goes back in time, from {} to {}; sort its samples by time", workload,
                kube::format_time(known.last.at), kube::format_time(reading.at));
  }
  known.interval.add(reading.at - known.last.at);
  return play(known, reading);
}

std::vector<Scores> Replay::scores() const {
  std::vector<std::vector<ScoreSums>> all_sums(rules_.estimators.size());
  for (const auto& [name, workload] : workloads_) {
    for (auto column = all_sums.begin(); const auto& run : workload.runs) {
      (column++)->push_back(run.sums);
    }
  }
  std::vector<Scores> all;
  all.reserve(all_sums.size());
  for (const auto& column : all_sums) all.push_back(score(column));
  return all;
}

std::vector<Scores> Replay::scores_of(std::string_view workload) const {
  std::vector<Scores> all;
  if (const auto found = workloads_.find(workload); found != workloads_.end()) {
    for (const auto& run : found->second.runs) all.push_back(score({&run.sums, 1}));
  }
  return all;
}

}  // namespace plumb::cli

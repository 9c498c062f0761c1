#include "cli/replay/replay.hpp"

#include "sizing/estimators/post_processor.hpp"

namespace plumb::cli {
namespace {

std::vector<KnownRequests> actual_sizes_in(const Round& round) {
  std::vector<KnownRequests> sizes;
  for (const auto& reading : round.readings) {
    if (reading.requested != KnownRequests{} && std::ranges::count(sizes, reading.requested) == 0)
      sizes.push_back(reading.requested);
  }
  return sizes;
}

std::optional<Scores> score_if_any(std::span<const ScoreSums> all_sums) {
  const auto scores = score(all_sums);
  return scores.samples > 0 ? std::optional{scores} : std::nullopt;
}

}  // namespace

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
    workload.runs.emplace_back(recommender, rules_);
  }
  return workload;
}

bool Replay::is_in_scored_round(const Workload& workload) const {
  const auto age = workload.rounds.current().start() - workload.first;
  return age > 0s && age >= rules_.warm_up;
}

Replay::Step Replay::play(Workload& workload, const Reading& reading) {
  if (workload.rounds.is_after_round(reading)) close_round(workload);
  workload.rounds.add(reading);
  const bool is_scored = is_in_scored_round(workload);
  const auto day = (reading.at - workload.first) / 24h;
  requests_.clear();
  for (auto& [vpa, sums] : workload.runs) {
    const auto& requests = requests_.emplace_back(vpa.requests());
    if (is_scored) sums.add(reading, day, {requests.cpu, requests.memory}, floor_);
  }
  if (is_scored) workload.actual.add(reading, day, reading.requested, floor_);
  if (reading.pod.empty()) close_round(workload);
  return {workload.number, is_scored, requests_};
}

void Replay::close_round(Workload& workload) const {
  workload.rounds.close();
  const auto& round = workload.rounds.current();
  const auto count = [&, is_scored = is_in_scored_round(workload)](ScoreSums& sums,
                                                                   bool is_resize) {
    sums.interval = round.interval;
    if (is_scored) ++sums.rounds;
    if (is_scored && is_resize) ++sums.resizes;
  };
  for (auto& [vpa, sums] : workload.runs) count(sums, vpa.see(round));

  // A rollout is one resize, however long the old and the new size run side by side.
  auto sizes = actual_sizes_in(round);
  if (sizes.empty()) return;
  const auto& earlier = workload.actual_sizes;
  const auto is_new = [&](const auto& size) { return std::ranges::count(earlier, size) == 0; };
  count(workload.actual, !earlier.empty() && std::ranges::any_of(sizes, is_new));
  workload.actual_sizes = std::move(sizes);
}

Result<std::optional<Replay::Step>> Replay::add(std::string_view workload, const Reading& reading) {
  const auto found = workloads_.find(workload);
  if (found == workloads_.end()) {
    if (workloads_.size() == most_workloads) {
      return fail("there are more than {} workloads; replay them in parts", most_workloads);
    }
    return play(start(workload, reading), reading);
  }
  const auto is_new = found->second.rounds.is_new(reading);
  if (!is_new) return fail("{:?} {}", workload, is_new.error().message);
  if (!*is_new) return std::nullopt;
  return play(found->second, reading);
}

void Replay::finish() {
  for (auto& [name, workload] : workloads_) {
    if (workload.rounds.is_open()) close_round(workload);
  }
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

std::optional<Scores> Replay::actual_scores() const {
  std::vector<ScoreSums> all_sums;
  all_sums.reserve(workloads_.size());
  for (const auto& [name, workload] : workloads_) all_sums.push_back(workload.actual);
  return score_if_any(all_sums);
}

std::optional<Scores> Replay::actual_scores_of(std::string_view workload) const {
  const auto found = workloads_.find(workload);
  return found == workloads_.end() ? std::nullopt : score_if_any({&found->second.actual, 1});
}

}  // namespace plumb::cli

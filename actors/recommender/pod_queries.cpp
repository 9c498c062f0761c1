#include "actors/recommender/pod_queries.hpp"

namespace plumb::actors {

void PodQueries::begin(const std::vector<sizing::VpaViewPtr>& vpas) {
  std::map<kube::ObjectKey, Name> selectors;
  for (const auto& view : vpas) {
    view->for_each_pod([&](const kube::Pod& pod) {
      if (pod.phase == kube::PodPhase::running) selectors.emplace(pod.meta.key, view->selector);
    });
  }
  for (const auto& [ns, left_over] : std::exchange(unasked_, {})) {
    for (const auto& query : left_over) {
      if (const auto still_runs = selectors.extract(query.pod))
        unasked_[ns].push_back({query.pod, still_runs.mapped()});
    }
  }
  std::erase_if(turns_, [this](const Name& ns) { return !unasked_.contains(ns); });
  const auto left_waiting = std::exchange(turns_, {});
  for (const auto& [pod, selector] : selectors) unasked_[pod.ns].push_back({pod, selector});

  std::vector<Name> order;
  std::set<Name> seen;
  const auto include = [&](const Name& ns) {
    if (seen.insert(ns).second) order.push_back(ns);
  };
  std::ranges::for_each(left_waiting, include);
  for (const auto& [ns, queries] : unasked_) include(ns);
  for (std::size_t round = 0; round < most_in_flight / 2; ++round)
    turns_.insert(turns_.end(), order.begin(), order.end());
}

std::optional<PodQueries::Query> PodQueries::next() {
  while (!turns_.empty() && in_flight_ < most_in_flight) {
    auto& queries = unasked_.at(turns_.front());
    turns_.pop_front();
    if (queries.empty()) continue;
    auto query = std::move(queries.front());
    queries.pop_front();
    ++in_flight_;
    return query;
  }
  return std::nullopt;
}

void PodQueries::finish(const Query& query) {
  --in_flight_;
  turns_.push_back(query.pod.ns);
}

std::size_t PodQueries::unasked() const {
  std::size_t count = 0;
  for (const auto& [ns, queries] : unasked_) count += queries.size();
  return count;
}

}  // namespace plumb::actors

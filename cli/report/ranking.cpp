#include "cli/report/ranking.hpp"

#include <map>
#include <tuple>
#include <unordered_map>

namespace plumb::cli::report {
namespace {

/// The VPA under which each pod counts.
using VpaByPod = std::unordered_map<const kube::Pod*, const sizing::VpaView*>;

VpaByPod assign_pods(std::span<const Subject> subjects) {
  VpaByPod vpa_by_pod;
  for (const bool only_controlled : {true, false}) {
    for (const auto& subject : subjects) {
      const auto& view = *subject.view;
      for (const auto& group : view.groups) {
        if (only_controlled && !view.controls(group)) continue;
        for (const auto& pod : group.pods) vpa_by_pod.emplace(pod.get(), &view);
      }
    }
  }
  return vpa_by_pod;
}

void sum_up(Ranking& ranking) {
  std::map<std::string, GroupSummary> by_namespace;
  std::map<std::string, GroupSummary> by_group;
  for (const auto& workload : ranking.workloads) {
    by_namespace[workload.ns().str()].add(workload);
    by_group[workload.subject.group].add(workload);
    ranking.total.add(workload);
  }
  for (const auto& one : ranking.uncovered) {
    if (const auto ns = by_namespace.find(one.ns.str()); ns != by_namespace.end())
      ++ns->second.uncovered;
    ++by_group[one.group].uncovered;
    ++ranking.total.uncovered;
  }
  ranking.namespaces.assign(by_namespace.begin(), by_namespace.end());
  std::ranges::stable_sort(ranking.namespaces, std::greater{},
                           [](const auto& ns) { return waste_in_cores(ns.second.totals); });
  ranking.groups.assign(by_group.begin(), by_group.end());
  std::ranges::stable_sort(ranking.groups, std::greater{},
                           [](const auto& group) { return group.second.savings.net(); });
}

void rank_by_risk(Ranking& ranking) {
  for (std::size_t position = 0; position < ranking.workloads.size(); ++position) {
    if (!ranking.workloads[position].risks.empty()) ranking.by_risk.push_back(position);
  }
  std::ranges::stable_sort(ranking.by_risk, std::greater{}, [&](std::size_t position) {
    const auto& workload = ranking.workloads[position];
    return std::pair{workload.risk_score(), workload.pods};
  });
}

}  // namespace

void GroupSummary::add(const WorkloadSummary& workload) {
  ++workloads;
  if (!workload.risks.empty()) ++at_risk;
  if (workload.lacks_history()) ++lacking_history;
  pods += workload.pods;
  for (const auto resource : all_resources) totals[resource].add(workload.totals[resource]);
  savings.add(workload.savings);
}

Ranking rank_workloads(std::vector<Subject> subjects, std::vector<Uncovered> uncovered,
                       const Prices& prices, Time now) {
  std::ranges::sort(subjects, {}, [](const Subject& subject) {
    const auto& vpa = *subject.view->vpa;
    return std::tuple{!subject.has_vpa, vpa.recommendation().empty(), vpa.meta.created,
                      vpa.meta.key};
  });
  const auto vpa_by_pod = assign_pods(subjects);
  const FindVpa vpa_of = [&](const kube::Pod& pod) -> auto& { return *vpa_by_pod.at(&pod); };
  Ranking ranking{.uncovered = std::move(uncovered)};
  ranking.workloads.reserve(subjects.size());
  for (auto& subject : subjects)
    ranking.workloads.push_back(summarize(std::move(subject), vpa_of, prices, now));
  std::ranges::sort(ranking.workloads, {}, [](const WorkloadSummary& workload) {
    return std::pair{-waste_in_cores(workload.totals), workload.vpa().meta.key};
  });
  std::ranges::sort(ranking.uncovered, {}, [](const Uncovered& one) {
    return std::tie(one.ns, one.workload.kind, one.workload.name);
  });
  sum_up(ranking);
  rank_by_risk(ranking);
  return ranking;
}

}  // namespace plumb::cli::report

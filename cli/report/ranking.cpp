#include "cli/report/ranking.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

#include "sizing/base/amounts.hpp"
#include "sizing/hpa/hpa_rule.hpp"
#include "sizing/pod/boost.hpp"

namespace plumb::cli::report {
namespace {

/// Sums stop here, so that they neither overflow nor lose digits in a reader of JSON.
constexpr Amount largest_sum{std::int64_t{1} << 53};

/// The VPA under which each pod counts.
using VpaByPod = std::unordered_map<const kube::Pod*, const sizing::VpaView*>;

VpaByPod assign_pods(std::span<const sizing::VpaViewPtr> views) {
  VpaByPod vpa_by_pod;
  for (const bool only_controlled : {true, false}) {
    for (const auto& view : views) {
      for (const auto& group : view->groups) {
        if (only_controlled && !view->controls(group)) continue;
        for (const auto& pod : group.pods) vpa_by_pod.emplace(pod.get(), view.get());
      }
    }
  }
  return vpa_by_pod;
}

std::optional<Amount> stated_amount(const kube::ResourceList& list, Resource resource) {
  if (!list[resource]) return std::nullopt;
  return std::clamp(kube::amount_in(list, resource), Amount{}, largest_sum);
}

ContainerSummary container_without_pods(const sizing::VpaView& view, const Name& name) {
  ContainerSummary summary{.name = name};
  const auto* const checkpoint = view.checkpoint_of(name);
  const auto rules = sizing::rule_amounts_in(view.vpa->status);
  const auto* const recommended = kube::find(view.vpa->recommendation(), name);
  for (const auto resource : all_resources) {
    auto& one = summary.resources[resource];
    one.request = largest_sum;
    const auto* const rule = find_amount(rules, name, resource);
    if (checkpoint)
      one.usage =
          usage_distribution(checkpoint->history, resource, rule ? rule->most_used : std::nullopt);
    if (!recommended) continue;
    one.target = stated_amount(recommended->target, resource);
    one.lower_bound = stated_amount(recommended->lower_bound, resource);
  }
  return summary;
}

/// Where an HPA scales on utilization, the status's target is not what pods get.
void use_targets_for_hpas(ContainerSummary& summary, const sizing::VpaView& view,
                          const kube::Pod& pod) {
  const auto size = sizing::size_for(sizing::stated_hpa_sizes(view), summary.name);
  for (const auto resource : all_resources) {
    auto& one = summary.resources[resource];
    if (size.requests[resource].value > 0) {
      one.target = size.requests[resource];
    } else if (sizing::hpa_rule_for(view, pod, summary.name, resource).divides_by_request) {
      one.target.reset();
    }
  }
}

void count_container(ContainerSummary& summary, const kube::Pod& pod,
                     const kube::Container& container) {
  ++summary.pods;
  if (container.oom_kill)
    summary.last_oom =
        std::max<std::optional<Time>>(summary.last_oom, container.oom_kill->finished);
  for (const auto resource : all_resources) {
    auto& one = summary.resources[resource];
    const auto request = stated_amount(container.current().requests, resource).value_or(Amount{});
    const auto limit = stated_amount(container.current().limits, resource);
    one.request = std::min(one.request, request);
    if (limit > Amount{}) one.limit = std::min(one.limit.value_or(*limit), *limit);
    one.has_pod_level_request =
        one.has_pod_level_request || (pod.pod_level && pod.pod_level->requests[resource]);

    const bool is_temporary = resource == Resource::cpu && sizing::is_boosted(pod);
    const bool is_comparable = one.target && !is_temporary && !one.has_pod_level_request;
    const auto excess = is_comparable ? request.value - one.target->value : 0;
    one.totals.add(
        {request, {std::max<std::int64_t>(excess, 0)}, {std::max<std::int64_t>(-excess, 0)}});
  }
}

void count_pod(WorkloadSummary& workload, const sizing::VpaView& view, const kube::Pod& pod) {
  ++workload.pods;
  auto& known = workload.containers;
  for (const auto& container : pod.containers) {
    if (container.role == kube::ContainerRole::init) continue;
    auto summary = std::ranges::find(known, container.name, &ContainerSummary::name);
    if (summary == known.end()) {
      summary = known.insert(known.end(), container_without_pods(view, container.name));
      use_targets_for_hpas(*summary, view, pod);
    }
    count_container(*summary, pod, container);
  }
}

/// An OOM kill ends a Job's pod. The finished pod counts towards risk only.
void note_final_kills(WorkloadSummary& workload, const kube::Pod& pod, Time now) {
  for (const auto& container : pod.containers) {
    const auto is_noted = [&](const Risk& risk) {
      return risk.kind == Risk::Kind::oom_killed && risk.container == container.name;
    };
    if (!container.oom_kill || std::ranges::any_of(workload.risks, is_noted)) continue;
    if (auto risk = risk_from_kill(container.name, container.oom_kill->finished, now))
      workload.risks.push_back(std::move(*risk));
  }
}

std::string note_on(const sizing::VpaView& view, std::int64_t pods, const Name& counted_under) {
  if (!view.problem.empty()) return view.problem.str();
  if (!counted_under.empty()) return fmt::format("Pods counted under the VPA {}", counted_under);
  if (pods == 0) return "No pods";
  return view.vpa->recommendation().empty() ? "No recommendation yet" : "";
}

WorkloadSummary summarize(const sizing::VpaView& view, const VpaByPod& vpa_by_pod, Time now) {
  WorkloadSummary workload{.vpa = view.vpa};
  Name counted_under;
  view.for_each_pod([&](const kube::Pod& pod) {
    if (!pod.is_live()) return;
    if (const auto* const owner = vpa_by_pod.at(&pod); owner == &view) {
      count_pod(workload, view, pod);
    } else {
      counted_under = owner->key().name;
    }
  });
  for (const auto& container : workload.containers) {
    for (const auto resource : all_resources)
      workload.totals[resource].add(container.resources[resource].totals);
    std::ranges::move(risks_of(container, now), std::back_inserter(workload.risks));
  }
  view.for_each_pod([&](const kube::Pod& pod) {
    if (!pod.is_live() && vpa_by_pod.at(&pod) == &view) note_final_kills(workload, pod, now);
  });
  std::ranges::stable_sort(workload.risks, std::greater{}, &Risk::score);
  workload.note = note_on(view, workload.pods, counted_under);
  if (workload.note.empty()) workload.hpa_change = suggest_hpa_change(view, now);
  return workload;
}

void sum_up(Ranking& ranking) {
  std::map<Name, GroupSummary> by_namespace;
  for (const auto& workload : ranking.workloads) {
    by_namespace[workload.vpa->meta.key.ns].add(workload);
    ranking.total.add(workload);
  }
  ranking.namespaces.assign(by_namespace.begin(), by_namespace.end());
  std::ranges::stable_sort(ranking.namespaces, std::greater{},
                           [](const auto& ns) { return waste_in_cores(ns.second.totals); });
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

void RequestTotals::add(const RequestTotals& more) {
  requested = std::min(sizing::plus(requested, more.requested), largest_sum);
  waste = std::min(sizing::plus(waste, more.waste), largest_sum);
  shortfall = std::min(sizing::plus(shortfall, more.shortfall), largest_sum);
}

double waste_in_cores(const PerResource<RequestTotals>& totals) {
  constexpr double bytes_per_core = 4.0 * (1U << 30U);
  return sizing::in_units(Resource::cpu, totals.cpu.waste) +
         sizing::in_units(Resource::memory, totals.memory.waste) / bytes_per_core;
}

void GroupSummary::add(const WorkloadSummary& workload) {
  ++workloads;
  if (!workload.risks.empty()) ++at_risk;
  pods += workload.pods;
  for (const auto resource : all_resources) totals[resource].add(workload.totals[resource]);
}

Ranking rank_workloads(std::vector<sizing::VpaViewPtr> views, Time now) {
  std::ranges::sort(views, {}, [](const sizing::VpaViewPtr& view) {
    return std::tuple{view->vpa->recommendation().empty(), view->vpa->meta.created, view->key()};
  });
  const auto vpa_by_pod = assign_pods(views);
  Ranking ranking;
  ranking.workloads.reserve(views.size());
  for (const auto& view : views) ranking.workloads.push_back(summarize(*view, vpa_by_pod, now));
  std::ranges::sort(ranking.workloads, {}, [](const WorkloadSummary& workload) {
    return std::pair{-waste_in_cores(workload.totals), workload.vpa->meta.key};
  });
  sum_up(ranking);
  rank_by_risk(ranking);
  return ranking;
}

}  // namespace plumb::cli::report

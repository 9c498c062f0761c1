#include "cli/report/standing.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

#include "sizing/base/amounts.hpp"
#include "sizing/pod/boost.hpp"

namespace plumb::sizing {
namespace {

/// Sums stop here, so that they neither overflow nor lose digits in a reader of JSON.
constexpr Amount largest_sum{std::int64_t{1} << 53};

/// The VPA under which each pod counts.
using PodClaims = std::unordered_map<const kube::Pod*, const VpaView*>;

PodClaims claim_pods(std::span<const VpaViewPtr> views) {
  PodClaims claims;
  for (const bool only_controlled : {true, false}) {
    for (const auto& view : views) {
      for (const auto& group : view->groups) {
        if (only_controlled && !view->controls(group)) continue;
        for (const auto& pod : group.pods) claims.emplace(pod.get(), view.get());
      }
    }
  }
  return claims;
}

std::optional<Amount> stated_amount(const kube::ResourceList& list, Resource resource) {
  if (!list[resource]) return std::nullopt;
  return std::clamp(kube::amount_in(list, resource), Amount{}, largest_sum);
}

ContainerStanding container_without_pods(const VpaView& view, const Name& name) {
  ContainerStanding standing{.name = name};
  const auto checkpoint = std::ranges::find(view.checkpoints, name, &kube::Checkpoint::container);
  PerResource<std::optional<UsageShape>> shapes;
  if (checkpoint != view.checkpoints.end()) shapes = usage_shapes((*checkpoint)->history);
  const auto* const advice = kube::find(view.vpa->recommendation(), name);
  for (const auto resource : all_resources) {
    auto& one = standing.resources[resource];
    one.request = largest_sum;
    one.usage = std::move(shapes[resource]);
    if (!advice) continue;
    one.target = stated_amount(advice->target, resource);
    one.lower_bound = stated_amount(advice->lower_bound, resource);
  }
  return standing;
}

void count_container(ContainerStanding& standing, const kube::Pod& pod,
                     const kube::Container& container) {
  ++standing.pods;
  if (container.oom_kill)
    standing.last_oom =
        std::max<std::optional<Time>>(standing.last_oom, container.oom_kill->finished);
  for (const auto resource : all_resources) {
    auto& one = standing.resources[resource];
    const auto request = stated_amount(container.current().requests, resource).value_or(Amount{});
    const auto limit = stated_amount(container.current().limits, resource);
    one.request = std::min(one.request, request);
    if (limit > Amount{}) one.limit = std::min(one.limit.value_or(*limit), *limit);
    one.is_pooled = one.is_pooled || (pod.pod_level && pod.pod_level->requests[resource]);

    const bool is_passing = resource == Resource::cpu && is_boosted(pod);
    const bool is_comparable = one.target && !is_passing && !one.is_pooled;
    const auto excess = is_comparable ? request.value - one.target->value : 0;
    one.balance.add(
        {request, {std::max<std::int64_t>(excess, 0)}, {std::max<std::int64_t>(-excess, 0)}});
  }
}

void count_pod(WorkloadStanding& workload, const VpaView& view, const kube::Pod& pod) {
  ++workload.pods;
  auto& known = workload.containers;
  for (const auto& container : pod.containers) {
    if (container.role == kube::ContainerRole::init) continue;
    auto standing = std::ranges::find(known, container.name, &ContainerStanding::name);
    if (standing == known.end())
      standing = known.insert(known.end(), container_without_pods(view, container.name));
    count_container(*standing, pod, container);
  }
}

/// A Job's pod ends with its kill, and then counts for nothing else.
void note_final_kills(WorkloadStanding& workload, const kube::Pod& pod, Time now) {
  for (const auto& container : pod.containers) {
    const auto is_noted = [&](const Risk& risk) {
      return risk.kind == Risk::Kind::oom_killed && risk.container == container.name;
    };
    if (!container.oom_kill || std::ranges::any_of(workload.risks, is_noted)) continue;
    if (auto risk = risk_from_kill(container.name, container.oom_kill->finished, now))
      workload.risks.push_back(std::move(*risk));
  }
}

std::string note_on(const VpaView& view, std::int64_t pods, const Name& counted_under) {
  if (!view.problem.empty()) return view.problem.str();
  if (!counted_under.empty()) return fmt::format("Pods counted under the VPA {}", counted_under);
  if (pods == 0) return "No pods";
  return view.vpa->recommendation().empty() ? "No recommendation yet" : "";
}

WorkloadStanding standing_of(const VpaView& view, const PodClaims& claims, Time now) {
  WorkloadStanding workload{.vpa = view.vpa};
  Name counted_under;
  view.for_each_pod([&](const kube::Pod& pod) {
    if (!pod.is_live()) return;
    if (const auto* const claimant = claims.at(&pod); claimant == &view) {
      count_pod(workload, view, pod);
    } else {
      counted_under = claimant->key().name;
    }
  });
  for (const auto& container : workload.containers) {
    for (const auto resource : all_resources)
      workload.balance[resource].add(container.resources[resource].balance);
    std::ranges::move(risks_of(container, now), std::back_inserter(workload.risks));
  }
  view.for_each_pod([&](const kube::Pod& pod) {
    if (!pod.is_live() && claims.at(&pod) == &view) note_final_kills(workload, pod, now);
  });
  std::ranges::stable_sort(workload.risks, std::greater{}, &Risk::score);
  workload.note = note_on(view, workload.pods, counted_under);
  return workload;
}

void sum_up(Standings& standings) {
  std::map<Name, StandingTotals> by_namespace;
  for (const auto& workload : standings.workloads) {
    by_namespace[workload.vpa->meta.key.ns].add(workload);
    standings.total.add(workload);
  }
  standings.namespaces.assign(by_namespace.begin(), by_namespace.end());
  std::ranges::stable_sort(standings.namespaces, std::greater{},
                           [](const auto& ns) { return waste_in_cores(ns.second.balance); });
}

void rank_by_risk(Standings& standings) {
  for (std::size_t position = 0; position < standings.workloads.size(); ++position) {
    if (!standings.workloads[position].risks.empty()) standings.by_risk.push_back(position);
  }
  std::ranges::stable_sort(standings.by_risk, std::greater{}, [&](std::size_t position) {
    const auto& workload = standings.workloads[position];
    return std::pair{workload.risk_score(), workload.pods};
  });
}

}  // namespace

void Balance::add(const Balance& more) {
  requested = std::min(plus(requested, more.requested), largest_sum);
  waste = std::min(plus(waste, more.waste), largest_sum);
  shortfall = std::min(plus(shortfall, more.shortfall), largest_sum);
}

double waste_in_cores(const PerResource<Balance>& balance) {
  constexpr double bytes_per_core = 4.0 * (1U << 30U);
  return in_units(Resource::cpu, balance.cpu.waste) +
         in_units(Resource::memory, balance.memory.waste) / bytes_per_core;
}

void StandingTotals::add(const WorkloadStanding& workload) {
  ++workloads;
  if (!workload.risks.empty()) ++at_risk;
  pods += workload.pods;
  for (const auto resource : all_resources) balance[resource].add(workload.balance[resource]);
}

Standings rank_workloads(std::vector<VpaViewPtr> views, Time now) {
  std::ranges::sort(views, {}, [](const VpaViewPtr& view) {
    return std::tuple{view->vpa->recommendation().empty(), view->vpa->meta.created, view->key()};
  });
  const auto claims = claim_pods(views);
  Standings standings;
  standings.workloads.reserve(views.size());
  for (const auto& view : views) standings.workloads.push_back(standing_of(*view, claims, now));
  std::ranges::sort(standings.workloads, {}, [](const WorkloadStanding& workload) {
    return std::pair{-waste_in_cores(workload.balance), workload.vpa->meta.key};
  });
  sum_up(standings);
  rank_by_risk(standings);
  return standings;
}

}  // namespace plumb::sizing

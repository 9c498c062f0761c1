#include "sizing/status/status.hpp"

#include <algorithm>
#include <set>

#include "kube/base/nearest.hpp"
#include "sizing/inventory/scope.hpp"
#include "sizing/settings/annotations.hpp"

namespace plumb::sizing {
namespace {

bool is_written_by(Author author, const Name& type) {
  const auto* const row = find_condition_row(type.view());
  return row && row->author == author;
}

bool has_drifted(const kube::ResourceList& stored, const kube::ResourceList& wanted) {
  return std::ranges::any_of(all_resources, [&](Resource resource) {
    if (stored[resource].has_value() != wanted[resource].has_value()) return true;
    const Int128 before = kube::amount_in(stored, resource).value;
    const Int128 change = kube::amount_in(wanted, resource).value - before;
    return change != 0 && (change < 0 ? -change : change) * 100 >= before;
  });
}

bool has_same_target(const kube::ContainerRecommendation& stored,
                     const kube::ContainerRecommendation& wanted) {
  return stored.container == wanted.container && stored.target == wanted.target &&
         stored.uncapped_target == wanted.uncapped_target;
}

bool has_close_bounds(const kube::ContainerRecommendation& stored,
                      const kube::ContainerRecommendation& wanted) {
  return !has_drifted(stored.lower_bound, wanted.lower_bound) &&
         !has_drifted(stored.upper_bound, wanted.upper_bound);
}

std::string describe_unknown(std::string_view setting, const Name& container, const VpaView& view) {
  std::set<std::string_view> distinct;
  view.for_each_pod([&](const kube::Pod& pod) {
    for (const auto& real : pod.containers) {
      if (real.role != kube::ContainerRole::init) distinct.insert(real.name.view());
    }
  });
  const std::vector<std::string_view> names{distinct.begin(), distinct.end()};
  const auto meant = kube::nearest(container.view(), names);
  return fmt::format("{} for {:?} has no effect, since no pod has that container; {}", setting,
                     container.view().substr(0, 100),
                     meant ? fmt::format("did you mean {:?}?", *meant)
                           : fmt::format("name one of: {}", fmt::join(names, ", ")));
}

}  // namespace

std::optional<kube::Condition> find_unknown_containers(const VpaView& view) {
  constexpr std::size_t most_named = 3;
  const auto& vpa = *view.vpa;
  if (view.pod_count() == 0) {
    // A CronJob has no pods between its runs. Keep the condition unless the spec has changed.
    const auto* const found = find_condition(vpa.status, "UnknownContainer");
    const bool is_current = found && vpa.status.observed_generation == vpa.meta.generation;
    return is_current ? std::optional{*found} : std::nullopt;
  }
  std::vector<std::string> findings;
  const auto check = [&](std::string_view setting, const Name& container) {
    if (findings.size() < most_named && !view.has_container(container))
      findings.push_back(describe_unknown(setting, container, view));
  };
  for (const auto& policy : vpa.spec.policies) {
    if (policy.container != "*") check("the container policy", policy.container);
  }
  for (const auto& [container, heap] : view.settings->decreases.heaps)
    check("the annotation plumb.vpa/heap", container);
  if (const auto& pin = view.settings->pin) {
    for (const auto& [container, size] : pin->containers) check("the pin", container);
  }
  if (findings.empty()) return std::nullopt;
  return condition("UnknownContainer", true, "NoSuchContainer",
                   fmt::to_string(fmt::join(findings, " Also, ")));
}

StatusPart recommender_part(const VpaView& view, kube::Recommendation recommendation,
                            const Name& applied_by) {
  static constexpr std::string_view no_pods = "NoPodsMatched";
  constexpr std::string_view no_pods_message = "No pods match this VPA object";
  StatusPart part{.observed_generation = view.vpa->meta.generation};
  auto& conditions = part.conditions;
  const bool has_pods = view.has_started_pods();
  conditions.push_back(recommendation.empty() && !has_pods
                           ? condition("RecommendationProvided", false, no_pods, no_pods_message)
                           : condition("RecommendationProvided", !recommendation.empty()));
  if (!has_pods) conditions.push_back(condition(no_pods, true, no_pods, no_pods_message));
  if (!view.problem.empty()) {
    conditions.push_back(condition("ConfigUnsupported", true, "", view.problem.view()));
  }
  if (!view.outranked_by.empty()) {
    conditions.push_back(condition(
        "ControlledByAnotherVpa", true, "Outranked",
        fmt::format("the VPA {} sizes these pods, because it is older or targets a more direct "
                    "owner; delete one of the two VPAs, or set its updateMode to Off",
                    view.outranked_by)));
  }
  if (auto unknown = find_unknown_containers(view)) conditions.push_back(std::move(*unknown));
  std::ranges::move(annotation_conditions(*view.settings), std::back_inserter(conditions));
  if (!applied_by.empty()) conditions.push_back(applied_by_mark(applied_by));
  part.recommendation = std::move(recommendation);
  return part;
}

bool has_part_by(const kube::VpaStatus& status, Author author) {
  return std::ranges::any_of(status.conditions, [&](const kube::Condition& condition) {
    return is_written_by(author, condition.type);
  });
}

kube::VpaStatus with_part(kube::VpaStatus status, const StatusPart& part, Time now) {
  auto conditions = part.conditions;
  for (auto& fresh : conditions) {
    if (fresh.since) continue;
    const auto old = std::ranges::find(status.conditions, fresh.type, &kube::Condition::type);
    const bool continues = old != status.conditions.end() && old->status == fresh.status;
    fresh.since =
        continues && old->since ? *old->since : std::chrono::floor<std::chrono::seconds>(now);
  }
  for (auto& other : status.conditions) {
    if (!is_written_by(part.author, other.type)) conditions.push_back(std::move(other));
  }
  std::ranges::stable_sort(conditions, {}, &kube::Condition::type);
  status.conditions = std::move(conditions);
  if (part.recommendation) status.recommendation = part.recommendation;
  if (part.observed_generation) status.observed_generation = part.observed_generation;
  return status;
}

StatusChange compare(const kube::VpaStatus& stored, const kube::VpaStatus& wanted) {
  if (!std::ranges::is_permutation(stored.conditions, wanted.conditions) ||
      stored.observed_generation != wanted.observed_generation ||
      stored.recommendation.has_value() != wanted.recommendation.has_value()) {
    return StatusChange::substantial;
  }
  if (!wanted.recommendation) return StatusChange::none;
  if (!std::ranges::equal(*stored.recommendation, *wanted.recommendation, has_same_target)) {
    return StatusChange::substantial;
  }
  return std::ranges::equal(*stored.recommendation, *wanted.recommendation, has_close_bounds)
             ? StatusChange::none
             : StatusChange::bounds_drifted;
}

}  // namespace plumb::sizing

#include "sizing/pod/quota.hpp"

#include <algorithm>
#include <limits>

namespace plumb::sizing {
namespace {

const kube::ResourceList& side_of(const kube::Requirements& requirements, Side side) {
  return side == Side::request ? requirements.requests : requirements.limits;
}

/// A scope that Plumb cannot judge is taken to hold.
bool is_in_scope(const kube::Quota::Scope& scope, const kube::Pod& pod,
                 QuotaAccount::Changes changes) {
  if (scope.name == "Terminating") return pod.has_deadline;
  if (scope.name == "NotTerminating") return !pod.has_deadline;
  if (scope.name == "BestEffort") return qos_class(pod, changes) == QosClass::best_effort;
  if (scope.name == "NotBestEffort") return qos_class(pod, changes) != QosClass::best_effort;
  if (scope.name != "PriorityClass") return true;
  const bool matches = scope.classes.empty()
                           ? !pod.priority_class.empty()
                           : std::ranges::count(scope.classes, pod.priority_class) > 0;
  return matches != scope.is_negated;
}

bool every_container_states(const kube::Pod& pod, QuotaAccount::Changes changes, Resource resource,
                            Side side) {
  for (std::size_t index = 0; index < pod.containers.size() && !pod.pod_level; ++index) {
    const auto change = std::ranges::find(changes, index, &kube::ContainerChange::index);
    const bool is_written = change != changes.end() && side_of(change->resources, side)[resource];
    if (!is_written && !side_of(pod.containers[index].spec, side)[resource]) return false;
  }
  return true;
}

}  // namespace

std::string describe(const QuotaExcess& excess) {
  return fmt::format("the ResourceQuota {} has too little left of {}.{}={}", excess.quota,
                     excess.side == Side::request ? "requests" : "limits", name_of(excess.resource),
                     excess.hard);
}

QuotaAccount::QuotaAccount(std::span<const kube::QuotaPtr> quotas)
    : quotas_(quotas.begin(), quotas.end()) {
  for (const auto& quota : quotas) {
    for (const auto side : {Side::request, Side::limit}) {
      for (const auto resource : all_resources) {
        if (!side_of(quota->hard, side)[resource]) continue;
        const auto hard = kube::amount_in(side_of(quota->hard, side), resource);
        const auto used = kube::amount_in(side_of(quota->used, side), resource);
        lines_.push_back({quota, resource, side, {hard.value - used.value}});
      }
    }
  }
}

bool QuotaAccount::is_based_on(std::span<const kube::QuotaPtr> quotas) const {
  return std::ranges::equal(quotas_, quotas);
}

std::optional<Amount> QuotaAccount::cost(const Line& line, const kube::Pod& pod, Changes changes) {
  const auto holds = [&](const auto& scope) { return is_in_scope(scope, pod, changes); };
  if (!std::ranges::all_of(line.quota->scopes, holds)) return std::nullopt;
  // A quota refuses a pod that does not say how much it takes, as if it took everything.
  constexpr Amount everything{std::numeric_limits<std::int64_t>::max() / 2};
  if (!every_container_states(pod, changes, line.resource, line.side)) return everything;
  return std::min(pod_total(pod, changes, line.resource, line.side), everything);
}

QuotaExcess QuotaAccount::excess_of(const Line& line) {
  return {line.quota->meta.key.name, line.resource, line.side,
          *side_of(line.quota->hard, line.side)[line.resource]};
}

std::optional<QuotaExcess> QuotaAccount::check_new(const kube::Pod& pod, Changes changes) const {
  for (const auto& line : lines_) {
    const auto after = cost(line, pod, changes);
    if (after > line.left && after > cost(line, pod, {})) return excess_of(line);
  }
  return std::nullopt;
}

std::optional<QuotaExcess> QuotaAccount::check_in_place_of(const kube::Pod& pod, Changes changes,
                                                           bool only_growth) const {
  for (const auto& line : lines_) {
    const auto after = cost(line, pod, changes);
    if (!after) continue;
    const Amount growth{after->value - cost(line, pod, {}).value_or(Amount{}).value};
    if (growth > line.left && (!only_growth || growth > Amount{})) return excess_of(line);
    if (!only_growth && !every_container_states(pod, changes, line.resource, line.side))
      return excess_of(line);
  }
  return std::nullopt;
}

std::optional<QuotaExcess> QuotaAccount::check_resize(const kube::Pod& pod, Changes changes) const {
  return check_in_place_of(pod, changes, true);
}

std::optional<QuotaExcess> QuotaAccount::check_replacement(const kube::Pod& pod,
                                                           Changes changes) const {
  if (auto excess = check_in_place_of(pod, changes, false)) return excess;
  // A StatefulSet waits until the old pod is gone. Other owners ask while it still counts, and if
  // only the template's size fits then, the webhook must let the pod have that.
  if (pod.controller && pod.controller->kind == "StatefulSet") return std::nullopt;
  const bool has_template_size = !pod.annotations.find(kube::observed_containers_annotation);
  const auto refuses_template = [&](const Line& line) {
    const auto present = cost(line, pod, {});
    // The template of a pod that was sized is unknown, and may ask for next to nothing.
    return present && (has_template_size ? *present : Amount{1}) > line.left;
  };
  if (std::ranges::any_of(lines_, refuses_template)) return std::nullopt;
  if (has_template_size) return check_new(pod, changes);
  const auto short_line = std::ranges::find_if(
      lines_, [&](const Line& line) { return cost(line, pod, changes) > line.left; });
  return short_line == lines_.end() ? std::nullopt : std::optional{excess_of(*short_line)};
}

void QuotaAccount::charge(const kube::Pod& pod, Changes changes, bool only_growth) {
  for (auto& line : lines_) {
    const auto after = cost(line, pod, changes).value_or(Amount{});
    const auto before = only_growth ? cost(line, pod, {}).value_or(Amount{}) : Amount{};
    if (after > before && line.left > Amount{}) line.left.value -= after.value - before.value;
  }
}

}  // namespace plumb::sizing

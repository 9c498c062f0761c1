#include "sizing/pod/quota.hpp"

#include <algorithm>
#include <limits>

#include "kube/base/readable.hpp"
#include "sizing/base/exact.hpp"
#include "sizing/limits/quota_usage.hpp"

namespace plumb::sizing {
namespace {

/// The cost of a pod that lacks a request or limit that the quota requires, and is always refused.
constexpr Amount everything{std::numeric_limits<std::int64_t>::max() / 4};

const kube::ResourceList& side_of(const kube::Requirements& requirements, Side side) {
  return side == Side::request ? requirements.requests : requirements.limits;
}

/// A scope that Plumb cannot evaluate is assumed to match.
bool covers(const kube::Quota& quota, const kube::Pod& pod, QuotaAccount::Changes changes) {
  return std::ranges::all_of(quota.scopes, [&](const auto& scope) {
    return QuotaClass::of(pod, changes).is_in(scope).value_or(true);
  });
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
  if (excess.type == QuotaExcess::Type::unstated) {
    return fmt::format("the ResourceQuota {} refuses a pod unless every container sets {}",
                       excess.quota, excess.line);
  }
  return fmt::format(
      "the ResourceQuota {} allows {} of {}, and {}", excess.quota,
      kube::readable(excess.spelled_as, excess.allowed), excess.line,
      excess.type == QuotaExcess::Type::exceeded
          ? "more is in use, so it would refuse a replacement"
          : "has too little left for a pod of " + kube::readable(excess.spelled_as, excess.wanted));
}

std::string_view remedy_for(const QuotaExcess& excess) {
  if (excess.type == QuotaExcess::Type::unstated)
    return "set it in the pod template, or give it a default in a LimitRange";
  return excess.type == QuotaExcess::Type::exceeded
             ? "raise the quota, or use mode InPlaceOrRecreate"
             : "raise the quota, or lower maxAllowed";
}

void QuotaAccount::Line::reserve(Amount amount, std::int64_t times) {
  reserved = std::clamp(saturated(reserved.value + WideAmount{amount.value} * times), Amount{},
                        everything);
}

std::optional<Amount> QuotaAccount::Line::cost(const kube::Pod& pod, Changes changes) const {
  if (!covers(*quota, pod, changes)) return std::nullopt;
  if (!every_container_states(pod, changes, resource, side)) return everything;
  return std::min(pod_total(pod, changes, resource, side), everything);
}

Amount QuotaAccount::Line::growth(const kube::Pod& pod, Changes changes) const {
  return {cost(pod, changes).value_or(Amount{}).value - cost(pod, {}).value_or(Amount{}).value};
}

QuotaExcess QuotaAccount::Line::excess(const kube::Pod& pod, Changes changes) const {
  const bool is_stated = every_container_states(pod, changes, resource, side);
  return {
      is_stated ? QuotaExcess::Type::too_little_left : QuotaExcess::Type::unstated,
      quota->meta.key.name,
      Name{fmt::format("{}.{}", side == Side::request ? "requests" : "limits", name_of(resource))},
      resource,
      *side_of(quota->hard, side)[resource],
      pod_total(pod, changes, resource, side)};
}

QuotaAccount::QuotaAccount(std::span<const kube::QuotaPtr> quotas)
    : quotas_(quotas.begin(), quotas.end()) {
  for (const auto& quota : quotas) {
    for (const auto side : {Side::request, Side::limit}) {
      for (const auto resource : all_resources) {
        if (!side_of(quota->hard, side)[resource]) continue;
        const auto hard = kube::amount_in(side_of(quota->hard, side), resource);
        const auto used = kube::amount_in(side_of(quota->used, side), resource);
        const Amount unused{std::min(hard, everything).value - std::min(used, everything).value};
        lines_.push_back({quota, resource, side, std::min(unused, Amount{everything.value - 1})});
      }
    }
  }
}

QuotaAccount QuotaAccount::unknown() {
  QuotaAccount account;
  account.is_known_ = false;
  return account;
}

bool QuotaAccount::may_demand_limit(const kube::Pod& pod, Resource resource) const {
  return !is_known_ || std::ranges::any_of(lines_, [&](const Line& line) {
    return line.side == Side::limit && line.resource == resource && covers(*line.quota, pod, {});
  });
}

void QuotaAccount::follow(std::span<const kube::QuotaPtr> quotas) {
  if (std::ranges::equal(quotas_, quotas)) return;
  const auto earlier = std::exchange(*this, QuotaAccount{quotas}).lines_;
  const auto has_only_filled = [](const Line& old, const Line& fresh) {
    return old.quota->meta.key == fresh.quota->meta.key && old.resource == fresh.resource &&
           old.side == fresh.side && fresh.unused <= old.unused;
  };
  if (!std::ranges::equal(earlier, lines_, has_only_filled)) return;
  for (std::size_t index = 0; auto& line : lines_) {
    line.reserved = std::max(Amount{}, Amount{line.unused.value - earlier[index++].left().value});
  }
}

template <class Refuses>
std::optional<QuotaExcess> QuotaAccount::first_refusal(const kube::Pod& pod, Changes changes,
                                                       const Refuses& refuses) const {
  for (const auto& line : lines_) {
    const auto cost = line.cost(pod, changes);
    if (cost && refuses(line, *cost)) return line.excess(pod, changes);
  }
  return std::nullopt;
}

bool QuotaAccount::has_room_for(const kube::Pod& pod, Changes changes) const {
  return std::ranges::none_of(
      lines_, [&](const Line& line) { return line.cost(pod, changes) > line.left(); });
}

std::optional<QuotaExcess> QuotaAccount::check_new(const kube::Pod& pod, Changes changes) const {
  return first_refusal(pod, changes, [&](const Line& line, Amount cost) {
    return cost > line.left() && cost > line.cost(pod, {});
  });
}

std::optional<QuotaExcess> QuotaAccount::check_resize(const kube::Pod& pod, Changes changes) const {
  return first_refusal(pod, changes, [&](const Line& line, Amount) {
    return line.growth(pod, changes) > std::max(line.left(), Amount{});
  });
}

/// For resources that Plumb does not size. The replacement needs as much as the old pod frees, so
/// a quota that is exceeded stays exceeded.
std::optional<QuotaExcess> QuotaAccount::find_exceeded(const kube::Pod& pod,
                                                       Changes changes) const {
  for (const auto& quota : quotas_) {
    for (const auto& exceeded_limit : quota->exceeded_limits) {
      if (!covers(*quota, pod, changes) || !kube::draws_on(pod.other_claims, exceeded_limit))
        continue;
      return QuotaExcess{QuotaExcess::Type::exceeded, quota->meta.key.name, exceeded_limit.line,
                         Resource::cpu, exceeded_limit.hard};
    }
  }
  return std::nullopt;
}

/// Most owners ask for a replacement while the old pod still counts. If only the template's size
/// fits then, the webhook must let the pod have that.
std::optional<QuotaExcess> QuotaAccount::check_beside(const kube::Pod& old_pod,
                                                      Changes changes) const {
  const bool has_template_size = !old_pod.annotations.find(kube::observed_containers_annotation);
  const auto refuses_template = [&](const Line& line) {
    const auto present = line.cost(old_pod, {});
    // The template of a pod that was sized is unknown, and may ask for next to nothing.
    return present && (has_template_size ? *present : Amount{1}) > line.left();
  };
  if (std::ranges::any_of(lines_, refuses_template)) return std::nullopt;
  if (has_template_size) return check_new(old_pod, changes);
  return first_refusal(old_pod, changes,
                       [](const Line& line, Amount cost) { return cost > line.left(); });
}

std::optional<QuotaExcess> QuotaAccount::check_replacement(const kube::Pod& pod,
                                                           Changes changes) const {
  if (auto excess = find_exceeded(pod, changes)) return excess;
  const auto refuses = [&](const Line& line, Amount cost) {
    const auto growth = line.growth(pod, changes);
    // The webhook keeps room for the other pods that are to come, whenever the old ones leave.
    const bool is_crowded_out = growth > Amount{} && line.reserved > Amount{} && cost > line.left();
    return cost == everything || growth > line.unused || is_crowded_out;
  };
  if (auto excess = first_refusal(pod, changes, refuses)) return excess;
  const bool waits_for_old_pod = pod.controller && pod.controller->kind == "StatefulSet";
  return waits_for_old_pod ? std::nullopt : check_beside(pod, changes);
}

void QuotaAccount::charge_new(const kube::Pod& pod, Changes changes, std::int64_t pods) {
  for (auto& line : lines_) {
    // The API server refuses such a pod, so it takes nothing.
    if (const auto cost = line.cost(pod, changes); cost && *cost < everything)
      line.reserve(*cost, pods);
  }
}

void QuotaAccount::charge_growth(const kube::Pod& pod, Changes changes) {
  for (auto& line : lines_) line.reserve(std::max(line.growth(pod, changes), Amount{}), 1);
}

}  // namespace plumb::sizing

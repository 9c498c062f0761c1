#include "sizing/limits/violation.hpp"

#include <algorithm>

#include "kube/base/readable.hpp"
#include "sizing/base/exact.hpp"

namespace plumb::sizing {
namespace {

using kube::Quantity;
using Rule = Violation::Rule;

/// The request and the limit of a container or a pod, for one resource.
struct Claim {
  std::optional<Quantity> request;
  std::optional<Quantity> limit;

  const std::optional<Quantity>& operator[](Side side) const {
    return side == Side::request ? request : limit;
  }
};

Claim claim_of(const kube::Requirements& resources, Resource resource) {
  return {resources.requests[resource], resources.limits[resource]};
}

Claim overlaid(const Claim& under, const Claim& over) {
  return {over.request ? over.request : under.request, over.limit ? over.limit : under.limit};
}

Claim changed_claim(const kube::Pod& pod, std::span<const kube::ContainerChange> changes,
                    std::size_t index, Resource resource) {
  const auto claim = claim_of(pod.containers[index].current(), resource);
  const auto change = std::ranges::find(changes, index, &kube::ContainerChange::index);
  return change == changes.end() ? claim : overlaid(claim, claim_of(change->resources, resource));
}

/// In floating point, because the API server's rounding decides for a pod right at the bound.
bool exceeds_ratio(const Quantity& request, const Quantity& limit, const Quantity& ratio) {
  if (request.is_zero()) return true;
  return static_cast<double>(limit.milli()) / static_cast<double>(request.milli()) * 1000 >
         static_cast<double>(ratio.milli());
}

/// The API server's checks on one resource of one pod.
class BoundsCheck {
 public:
  BoundsCheck(const kube::Pod& pod, std::span<const kube::ContainerChange> changes,
              const NamespaceLimits& limits, Resource resource)
      : pod_(pod), changes_(changes), limits_(limits), resource_(resource) {
    if (pod.pod_level) pod_level_ = claim_of(*pod.pod_level, resource);
  }

  std::optional<Violation> of_containers() const {
    for (std::size_t index = 0; index < pod_.containers.size(); ++index) {
      if (auto violation = of_container(claim(index))) {
        violation->container = pod_.containers[index].name;
        return violation;
      }
    }
    return std::nullopt;
  }

  std::optional<Violation> of_pod_level() const {
    if (!pod_level_.request && !pod_level_.limit) return std::nullopt;
    const auto requests = total(Side::request);
    if (auto found = above(Rule::above_pod_request, Side::request, requests, pod_level_.request)) {
      return found;
    }
    return above(Rule::above_pod_limit, Side::request, requests, pod_level_.limit);
  }

  std::optional<Violation> of_pod_range() const {
    if (limits_.pod == RangeBounds{}) return std::nullopt;
    return of_range(whole_pod(), limits_.pod);
  }

  Claim whole_pod() const {
    return overlaid({total(Side::request), total(Side::limit)}, pod_level_);
  }

 private:
  Claim claim(std::size_t index) const {
    return overlaid({.limit = limits_.default_limit[resource_]},
                    changed_claim(pod_, changes_, index, resource_));
  }

  /// The most that runs at once: all that keep running, or an init container and the sidecars
  /// that started before it.
  std::optional<Quantity> total(Side side) const {
    std::optional<kube::Notation> notation;
    WideAmount apps = 0;
    WideAmount sidecars = 0;
    WideAmount peak = 0;
    for (std::size_t index = 0; index < pod_.containers.size(); ++index) {
      const auto value = claim(index)[side];
      if (!value) continue;
      notation = notation.value_or(value->notation());
      const auto role = pod_.containers[index].role;
      if (role == kube::ContainerRole::init) {
        peak = std::max(peak, sidecars + value->milli());
      } else {
        (role == kube::ContainerRole::app ? apps : sidecars) += value->milli();
      }
    }
    if (!notation) return std::nullopt;
    return Quantity::from_milli(saturated(std::max(peak, apps + sidecars)).value, *notation);
  }

  Violation broken(Rule rule, Side side, const Quantity& value, const Quantity& bound) const {
    return {.rule = rule, .resource = resource_, .side = side, .value = value, .bound = bound};
  }

  std::optional<Violation> above(Rule rule, Side side, const std::optional<Quantity>& value,
                                 const std::optional<Quantity>& bound) const {
    if (!value || !bound || *value <= *bound) return std::nullopt;
    return broken(rule, side, *value, *bound);
  }

  std::optional<Violation> of_container(const Claim& own) const {
    for (const auto side : {Side::request, Side::limit}) {
      if (own[side] && own[side]->is_negative())
        return broken(Rule::negative, side, *own[side], {});
    }
    if (auto found = above(Rule::above_own_limit, Side::request, own.request, own.limit)) {
      return found;
    }
    if (auto found = above(Rule::above_pod_limit, Side::limit, own.limit, pod_level_.limit)) {
      return found;
    }
    return of_range(own, limits_.container);
  }

  std::optional<Violation> of_range(const Claim& own, const RangeBounds& range) const {
    const auto& min = range.min[resource_];
    for (const auto side : {Side::request, Side::limit}) {
      const auto& value = own[side];
      if (value && min && *value < *min) return broken(Rule::below_range_min, side, *value, *min);
      if (auto found = above(Rule::above_range_max, side, value, range.max[resource_])) {
        return found;
      }
    }
    const auto& ratio = range.max_ratio[resource_];
    if (ratio && own.request && own.limit && exceeds_ratio(*own.request, *own.limit, *ratio)) {
      return broken(Rule::above_range_ratio, Side::request, *own.request, *ratio);
    }
    return std::nullopt;
  }

  const kube::Pod& pod_;
  std::span<const kube::ContainerChange> changes_;
  const NamespaceLimits& limits_;
  Resource resource_;
  Claim pod_level_;
};

std::string describe_bound(const Violation& violation) {
  const auto bound = kube::readable(violation.resource, violation.bound);
  switch (violation.rule) {
    case Rule::above_own_limit:
      return fmt::format("above its limit of {}", bound);
    case Rule::below_range_min:
      return fmt::format("below the LimitRange's min of {}", bound);
    case Rule::above_range_max:
      return fmt::format("above the LimitRange's max of {}", bound);
    case Rule::above_range_ratio:
      return fmt::format("further from its limit than the LimitRange's maxLimitRequestRatio of {}",
                         violation.bound);
    case Rule::above_pod_request:
      return fmt::format("above the pod-level request of {}", bound);
    case Rule::above_pod_limit:
      return fmt::format("above the pod-level limit of {}", bound);
    case Rule::negative:
      break;
  }
  return "which is negative";
}

}  // namespace

std::string describe(const Violation& violation) {
  return fmt::format(
      "the {} {} of {} would be {}, {}", name_of(violation.resource),
      violation.side == Side::request ? "request" : "limit",
      violation.container.empty() ? "all containers" : "container " + violation.container.str(),
      kube::readable(violation.resource, violation.value), describe_bound(violation));
}

std::optional<Violation> find_violation(const kube::Pod& pod,
                                        std::span<const kube::ContainerChange> changes,
                                        const NamespaceLimits& limits) {
  for (const auto resource : all_resources) {
    const BoundsCheck check{pod, changes, limits, resource};
    if (auto violation = check.of_containers()) return violation;
    if (auto violation = check.of_pod_level()) return violation;
    if (auto violation = check.of_pod_range()) return violation;
  }
  return std::nullopt;
}

Amount pod_total(const kube::Pod& pod, std::span<const kube::ContainerChange> changes,
                 Resource resource, Side side) {
  static const NamespaceLimits no_limits;
  const auto total = BoundsCheck{pod, changes, no_limits, resource}.whole_pod()[side];
  if (!total && side == Side::limit) return {};
  return saturated(WideAmount{kube::amount_of(resource, total.value_or(Quantity{})).value} +
                   pod.overhead[resource].value);
}

bool fits_pod_range(const kube::Pod& pod, const NamespaceLimits& limits) {
  return std::ranges::none_of(all_resources, [&](Resource resource) {
    return BoundsCheck{pod, {}, limits, resource}.of_pod_range().has_value();
  });
}

QosClass qos_class(const kube::Pod& pod, std::span<const kube::ContainerChange> changes) {
  bool claims_any = false;
  bool all_pinned = true;
  const auto count = [&](const Claim& claim) {
    const auto request = claim.request.value_or(Quantity{});
    const auto limit = claim.limit.value_or(Quantity{});
    claims_any = claims_any || !request.is_zero() || !limit.is_zero();
    all_pinned = all_pinned && !limit.is_zero() && request == limit;
  };
  for (const auto resource : all_resources) {
    if (pod.pod_level) {
      count(claim_of(*pod.pod_level, resource));
      continue;
    }
    for (std::size_t index = 0; index < pod.containers.size(); ++index) {
      count(changed_claim(pod, changes, index, resource));
    }
  }
  if (!claims_any) return QosClass::best_effort;
  return all_pinned ? QosClass::guaranteed : QosClass::burstable;
}

}  // namespace plumb::sizing

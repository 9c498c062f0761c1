#include "sizing/pod/floors.hpp"

#include "sizing/base/amounts.hpp"
#include "sizing/base/exact.hpp"

namespace plumb::sizing {
namespace {

Amount scaled_up(Amount amount, std::int64_t numerator, std::int64_t divisor) {
  return saturated((WideAmount{amount.value} * numerator + divisor - 1) / divisor);
}

}  // namespace

kube::Quantity FlooredTarget::limit(Resource resource, const kube::Quantity& final_request,
                                    const kube::Quantity& in_ratio) const {
  const auto least = kube::quantity_of(resource, least_limit, in_ratio.notation());
  return std::max(limit_is_fixed ? final_request : in_ratio, least);
}

kube::Requirements with_template_ratio(Resource resource, kube::Requirements has,
                                       const ResourceFloors& floors) {
  const auto own = kube::allocations_of(has)[resource];
  const auto& stated = floors.ratio;
  if (!has.requests[resource] || std::min({own.request, stated.request, stated.limit}).value <= 0)
    return has;
  const auto ratio = [](const kube::Allocation& size) {
    return static_cast<double>(size.limit.value) / static_cast<double>(size.request.value);
  };
  // A resize that confirms a limit can leave it a byte above a request that it should equal.
  const auto rounding = stated.request == stated.limit ? 1.0 : 1.01;
  if (ratio(own) <= rounding * ratio(stated) || stated.limit < stated.request) return has;
  has.requests[resource] =
      kube::quantity_of(resource, stated.request, has.requests[resource]->notation());
  has.limits[resource] =
      kube::quantity_of(resource, stated.limit, has.limits[resource]->notation());
  return has;
}

FloorFit::FloorFit(Resource resource, const ContainerFit& fit, const kube::Allocation& has,
                   const kube::ContainerPolicy& policy, const NamespaceLimits& limits,
                   const ResourceFloors& floors)
    : resource_(resource),
      fit_(fit),
      has_{has.request,
           has.limit.value > 0 || !floors.ruled.formula ? has.limit : no_limit[resource]},
      max_allowed_(kube::amount_in(policy.max_allowed, resource)),
      limits_(limits),
      floors_(floors),
      is_tied_(!floors.ruled.frees_request && floors.limit.amount < no_limit[resource] &&
               (fit.current_request().value <= 0 || fit.current_request() == fit.current_limit() ||
                limits.bounds_pod_limit(resource))) {}

Amount FloorFit::limit_in_ratio(Amount request) const {
  SizeNotes unused;
  const auto limit = fit_.limit_for(kube::quantity_of(resource_, request), unused);
  return limit ? kube::amount_of(resource_, *limit) : Amount{};
}

Amount FloorFit::capped(Amount request) const {
  SizeNotes unused;
  return kube::amount_of(resource_, fit_.cap(kube::quantity_of(resource_, request), unused));
}

Amount FloorFit::request_needed_for(Amount limit) const {
  if (limit.value <= 0) return {};
  if (is_tied_) {
    const auto request = fit_.current_request().value;
    return request <= 0 ? limit : scaled_up(limit, request, fit_.current_limit().value);
  }
  const auto& most = limits_.container.max_ratio[resource_];
  return most && most->milli() > 0 ? scaled_up(limit, 1000, most->milli()) : Amount{};
}

Amount FloorFit::highest_in_range() const {
  if (!fit_.limit_follows()) return {};
  const auto& range_max = limits_.container.max[resource_];
  return range_max ? amount_within(resource_, *range_max) : Amount{largest_amount};
}

/// A cap lowers the limit only together with the request. Under a formula that would be a large
/// decrease that waits for nothing, so there floors may keep the template's limit.
Amount FloorFit::highest_limit(Amount ceiling) const {
  auto highest = highest_in_range();
  const auto stated = floors_.ratio.limit.value > 0 ? floors_.ratio.limit : no_limit[resource_];
  for (const auto cap : {max_allowed_, ceiling}) {
    if (cap.value <= 0) continue;
    auto kept = has_.request > cap ? Amount{} : has_.limit;
    if (floors_.ruled.binds_request) kept = std::max(has_.limit, stated);
    highest = std::min(highest, std::max(limit_in_ratio(cap), kept));
  }
  return highest;
}

Amount FloorFit::limit_at_any_request(Amount wanted) const {
  if (is_tied_ || limits_.container.max_ratio[resource_]) return {};
  return std::min(wanted, highest_in_range());
}

FlooredTarget FloorFit::apply(const kube::Quantity& target, SizeNotes& notes) const {
  auto floors = floors_;
  const auto estimate = kube::amount_of(resource_, target);
  const bool is_fixed = floors.limit_follows_up_to && fit_.limit_follows();
  if (is_fixed) {
    floors.limit.raise(limit_in_ratio(capped(std::min(estimate, *floors.limit_follows_up_to))),
                       SizeNote::heap_follows_limit);
  }
  const auto for_hpa = limit_at_any_request(floors.limit_for_hpa);
  floors.limit.raise(for_hpa, SizeNote::limit_kept_for_hpa);
  const auto by_rule = std::min(floors.ruled.least, highest_in_range());
  floors.limit.raise(by_rule, SizeNote::limit_kept_by_rule);
  const auto most = std::max({highest_limit(floors.ceiling), for_hpa, by_rule});
  const auto least_limit = [&] { return std::min(floors.limit.amount, most); };
  const auto least_request = [&] {
    const auto least = floors.request.amount;
    return floors.ceiling.value > 0 ? std::min(least, floors.ceiling) : least;
  };
  const auto request = [&] {
    const auto needed = request_needed_for(least_limit());
    const auto wanted = std::max({estimate, least_request(), needed});
    if (!is_fixed) return wanted;
    // A request that reached the limit could change the QoS class.
    return is_tied_ ? needed : std::min(wanted, Amount{least_limit().value - 1});
  };

  const auto unproven = capped(request());
  if (is_large_decrease(floors.proven.request, unproven))
    floors.request.raise(floors.instead.request, floors.why_instead);
  if (is_large_decrease(floors.proven.limit, std::max(limit_in_ratio(unproven), least_limit())))
    floors.limit.raise(floors.instead.limit, floors.why_instead);

  const auto result = request();
  if (capped(least_request()) > capped(estimate)) notes.add(resource_, floors.request.why);
  const auto limit_otherwise = limit_in_ratio(capped(std::max(estimate, least_request())));
  if (least_limit() > limit_otherwise || (is_fixed && least_limit() != limit_otherwise))
    notes.add(resource_, floors.limit.why);
  return {result == estimate ? target : kube::quantity_of(resource_, result),
          is_tied_ ? Amount{} : least_limit(), is_fixed && !is_tied_};
}

}  // namespace plumb::sizing

#include "sizing/pod/container_fit.hpp"

#include "sizing/base/exact.hpp"

namespace plumb::sizing {
namespace {

using kube::Quantity;

std::optional<Quantity> unless_zero(const std::optional<Quantity>& quantity) {
  return quantity && !quantity->is_zero() ? quantity : std::nullopt;
}

}  // namespace

ContainerFit::ContainerFit(Resource resource, const kube::Requirements& current,
                           const kube::ContainerPolicy& policy, const NamespaceLimits& limits,
                           const std::optional<LimitFormula>& formula)
    : resource_(resource),
      requests_only_(policy.requests_only),
      formula_(formula),
      max_ratio_(limits.container.max_ratio[resource]),
      request_(kube::amount_in(current.requests, resource)),
      range_floor_(limits.container.min[resource]),
      min_allowed_(unless_zero(policy.min_allowed[resource])),
      max_allowed_(unless_zero(policy.max_allowed[resource])) {
  const auto& own_limit = current.limits[resource];
  const auto& limit = unless_zero(own_limit) ? own_limit : limits.default_limit[resource];
  if (limit) {
    limit_ = kube::amount_of(resource, *limit);
    limit_notation_ = limit->notation();
  }
  if (requests_only_) fixed_limit_ = own_limit ? own_limit : limit;

  if (const auto& max = limits.container.max[resource]) {
    range_ceiling_ = kube::quantity_of(resource, amount_within(resource, *max), max->notation());
  }
  if (!limit_follows() || formula_ || request_.value <= 0) return;
  const auto request_for_limit = [&](const Quantity& bound) {
    const auto amount =
        WideAmount{request_.value} * kube::amount_of(resource, bound).value / limit_.value;
    return kube::quantity_of(resource, std::max(saturated(amount), Amount{1}),
                             current.requests[resource]->notation());
  };
  if (range_floor_) range_floor_ = std::max(request_for_limit(*range_floor_), *range_floor_);
  if (range_ceiling_) range_ceiling_ = request_for_limit(*range_ceiling_);
}

Quantity ContainerFit::cap(Quantity request, SizeNotes& notes) const {
  const auto move_to = [&](const Quantity& bound, SizeNote note) {
    request = bound;
    notes.add(resource_, note);
  };
  using enum SizeNote;
  if (range_floor_ && request < *range_floor_) move_to(*range_floor_, raised_to_range_min);
  if (range_ceiling_ && request > *range_ceiling_) move_to(*range_ceiling_, lowered_to_range_max);
  if (min_allowed_ && request < *min_allowed_) move_to(*min_allowed_, raised_to_min_allowed);
  if (max_allowed_ && request > *max_allowed_) move_to(*max_allowed_, lowered_to_max_allowed);
  if (fixed_limit_ && request > *fixed_limit_) move_to(*fixed_limit_, lowered_to_own_limit);
  return request;
}

std::optional<Quantity> ContainerFit::limit_for(const Quantity& request, SizeNotes& notes) const {
  if (requests_only_) return std::nullopt;
  if (!limit_follows() || request.is_zero()) {
    notes.add(resource_,
              limit_follows() ? SizeNote::no_request_to_scale_by : SizeNote::no_limit_to_scale);
    return std::nullopt;
  }
  if (formula_) return limit_by_formula(request);
  if (request_.value <= 0 || request_ == limit_) return request;
  const auto limit =
      WideAmount{limit_.value} * kube::amount_of(resource_, request).value / request_.value;
  if (limit > largest_amount) notes.add(resource_, SizeNote::limit_overflowed);
  return kube::quantity_of(resource_, saturated(limit), limit_notation_);
}

Quantity ContainerFit::limit_by_formula(const Quantity& request) const {
  const auto amount = kube::amount_of(resource_, request);
  auto limit = formula_->limit_for(amount);
  if (range_ceiling_) limit = std::min(limit, kube::amount_of(resource_, *range_ceiling_));
  if (max_ratio_)
    limit = std::min(limit, saturated(WideAmount{amount.value} * max_ratio_->milli() / 1000));
  return limit > amount ? kube::quantity_of(resource_, limit) : request;
}

Amount ContainerFit::limit_step() const {
  if (!limit_follows()) return {};
  if (formula_) return LimitFormula{formula_->thousandths}.limit_for({1});
  return {request_.value > 0 ? (limit_.value - 1) / request_.value + 1 : 1};
}

bool ContainerFit::is_at_ceiling(const Quantity& request) const {
  return range_ceiling_ && limit_follows() &&
         kube::amount_of(resource_, request).value >=
             kube::amount_of(resource_, *range_ceiling_).value - ceiling_drift.value;
}

}  // namespace plumb::sizing

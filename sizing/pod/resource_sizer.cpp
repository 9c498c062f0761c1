#include "sizing/pod/resource_sizer.hpp"

#include <algorithm>

#include "sizing/base/amounts.hpp"
#include "sizing/base/exact.hpp"
#include "sizing/pod/container_fit.hpp"
#include "sizing/pod/pod_range.hpp"

namespace plumb::sizing {
namespace {

kube::ContainerRecommendation advice_from(const HpaTarget& target, Resource resource) {
  kube::ContainerRecommendation advice;
  advice.target[resource] = kube::quantity_of(resource, target.request);
  advice.lower_bound[resource] = kube::quantity_of(resource, target.lower_bound);
  advice.upper_bound[resource] = kube::quantity_of(resource, target.upper_bound);
  return advice;
}

/// Every list is indexed like the pod's.
class ResourceSizer {
 public:
  ResourceSizer(Resource resource, const kube::Pod& pod, const NamespaceLimits& limits,
                const PodFloors& floors, std::span<ContainerSize> sizes)
      : resource_(resource),
        pod_(pod),
        limits_(limits),
        floors_(floors),
        range_(resource, pod, limits.pod),
        sizes_(sizes) {}

  void size(const kube::VpaSpec& spec, const kube::Recommendation& recommendation) {
    fits_.reserve(sizes_.size());
    for (auto& size : sizes_) cap_to_container(size, spec, recommendation);
    const auto has_target = [&](const ContainerSize& size) { return target(size).has_value(); };
    if (!range_.is_unbounded() && std::ranges::any_of(sizes_, has_target)) fit_to_pod();
    for (auto& size : sizes_) set_limit(size);
  }

 private:
  const std::optional<kube::Quantity>& target(const ContainerSize& size) const {
    return size.wanted.requests[resource_];
  }

  void set_limit(ContainerSize& size) const {
    const bool has_floors = !floored_.empty() && floored_[size.index];
    if (has_floors) round_request(size);
    auto& limit = size.wanted.limits[resource_];
    limit = fits_[size.index].limit_for(target(size).value_or(kube::Quantity{}), size.notes);
    if (limit && fixed_size_of(size)) {
      const auto has = kube::amount_in(pod_.containers[size.index].spec.limits, resource_);
      const auto wanted = kube::amount_of(resource_, *limit);
      size.breaks_limit_rule[resource_] =
          !pod_.containers[size.index].is_injected && !is_same_limit(resource_, has, wanted);
    }
    if (!has_floors) return;
    if (limit) {
      limit = floored_[size.index]->limit(resource_, *target(size), *limit);
      follow_limit_rule(size);
    }
    size.least_limit[resource_] = floored_[size.index]->least_limit;
    // An amount that stays must not be rounded: 1.1Gi is no whole number of bytes.
    const auto& has = basis_of(pod_.containers[size.index]);
    for (const auto list : {&kube::Requirements::requests, &kube::Requirements::limits}) {
      auto& wanted = (size.wanted.*list)[resource_];
      if (wanted && (has.*list)[resource_] &&
          kube::amount_of(resource_, *wanted) == kube::amount_in(has.*list, resource_))
        wanted = (has.*list)[resource_];
    }
  }

  /// An amount that the container has already is not rounded.
  kube::Quantity rounded(const ContainerSize& size, const kube::Quantity& quantity,
                         Amount has) const {
    const auto step = floors_[size.index][resource_].step;
    const auto amount = kube::amount_of(resource_, quantity);
    if (step.value <= 1 || amount == has || amount > largest_estimate) return quantity;
    return kube::quantity_of(resource_, rounded_up(amount, step));
  }

  kube::Allocation basis_amounts(const ContainerSize& size) const {
    return kube::allocations_of(basis_of(pod_.containers[size.index]))[resource_];
  }

  void round_request(ContainerSize& size) const {
    const auto whole = rounded(size, *target(size), basis_amounts(size).request);
    SizeNotes unused;
    if (fits_[size.index].cap(whole, unused) == whole) size.wanted.requests[resource_] = whole;
  }

  void follow_limit_rule(ContainerSize& size) const {
    const auto& ruled = floors_[size.index][resource_].ruled;
    const auto has = basis_amounts(size);
    auto& limit = size.wanted.limits[resource_];
    if (limit != target(size)) limit = std::max(rounded(size, *limit, has.limit), *target(size));
    if (has.limit.value <= 0 && kube::amount_of(resource_, *limit) >= no_limit[resource_]) {
      limit.reset();
      return;
    }
    const auto& container = pod_.containers[size.index];
    // No pod is updated for a limit that goes with a request that is about to be lowered.
    const auto waits = [&](SizeNote note) { return size.notes.has(resource_, note); };
    if (std::ranges::any_of(waiting_notes, waits) && limit > container.spec.limits[resource_])
      return;
    size.breaks_limit_rule[resource_] =
        !container.is_injected && breaks_rule(resource_, ruled, fits_[size.index],
                                              kube::allocations_of(container.spec)[resource_],
                                              kube::allocations_of(size.wanted)[resource_]);
  }

  kube::Quantity raise_to_floors(const kube::Quantity& estimate, ContainerSize& size,
                                 const kube::ContainerPolicy& policy) {
    if (floors_.empty()) return estimate;
    const auto& floors = floors_[size.index][resource_];
    if (floors.ruled.note) size.notes.add(resource_, *floors.ruled.note);
    const FloorFit fit{resource_, fits_[size.index], basis_amounts(size), policy, limits_, floors};
    return floored_[size.index].emplace(fit.apply(estimate, size.notes)).request;
  }

  const FixedSize* fixed_size_of(const ContainerSize& size) const {
    if (floors_.empty()) return nullptr;
    const auto& fixed = floors_[size.index][resource_].fixed;
    return fixed ? &*fixed : nullptr;
  }

  /// Only LimitRanges and the return to a previous size cap it. A pod within 2% has the size.
  void take_fixed_size(ContainerSize& size, const FixedSize& fixed) {
    const auto& container = pod_.containers[size.index];
    const auto& [request, limit] = fixed.size;
    const bool is_sized = request.value > 0 && (!container.is_injected || range_.is_unbounded());
    auto basis = basis_of(container);
    kube::ContainerPolicy policy{.requests_only = limit.value <= 0};
    policy.max_allowed[resource_] =
        kube::quantity_of(resource_, floors_[size.index][resource_].ceiling);
    if (is_sized && !policy.requests_only) {
      basis.requests[resource_] = kube::quantity_of(resource_, request);
      basis.limits[resource_] = kube::quantity_of(resource_, limit);
    }
    const auto& fit = fits_.emplace_back(resource_, basis, policy, limits_);
    if (!is_sized) return;
    size.notes.add(resource_, fixed.why);
    size.wanted.requests[resource_] = size.lower_bound[resource_] = size.upper_bound[resource_] =
        fit.cap(kube::quantity_of(resource_, request), size.notes);
    size.rounding[resource_] = times(request, 0.02);
  }

  void cap_to_container(ContainerSize& size, const kube::VpaSpec& spec,
                        const kube::Recommendation& recommendation) {
    if (const auto* const fixed = fixed_size_of(size)) {
      take_fixed_size(size, *fixed);
      return;
    }
    const auto& container = pod_.containers[size.index];
    const auto& policy = spec.policy_for(container.name);
    const auto for_hpa = floors_.empty() ? std::nullopt : floors_[size.index][resource_].hpa_target;
    const bool is_left_alone =
        policy.off || !policy.controlled[resource_] || (for_hpa && for_hpa->leaves_alone());
    const bool may_change_ratio = !floors_.empty() && !policy.requests_only && !is_left_alone;
    fits_.emplace_back(
        resource_,
        may_change_ratio
            ? with_template_ratio(resource_, basis_of(container), floors_[size.index][resource_])
            : basis_of(container),
        policy, limits_,
        may_change_ratio ? floors_[size.index][resource_].ruled.formula : std::nullopt);
    if (for_hpa && policy.controlled[resource_])
      size.notes.add(resource_, is_left_alone ? SizeNote::left_for_hpa : SizeNote::sized_for_hpa);
    if (!spec.sizes(container) || is_left_alone) return;
    // The webhook cannot resize an injected container, so the others must fit around it.
    if (container.is_injected && !range_.is_unbounded()) return;
    const auto* advice = kube::find(recommendation, container.name);
    if (!advice && !range_.is_unbounded()) unrecommended_.push_back(size.index);
    if (advice && advice->target[resource_])
      follow(for_hpa ? advice_from(*for_hpa, resource_) : *advice, size, policy);
  }

  void follow(const kube::ContainerRecommendation& advice, ContainerSize& size,
              const kube::ContainerPolicy& policy) {
    const auto& fit = fits_[size.index];
    const auto& estimate = advice.target[resource_].value();
    const auto least = raise_to_floors(estimate, size, policy);
    size.wanted.requests[resource_] = fit.cap(least, size.notes);
    allow_for_ceiling(size);
    SizeNotes unused;
    if (const auto& lower = advice.lower_bound[resource_]) {
      size.lower_bound[resource_] = fit.cap(*lower, unused);
    }
    if (const auto& upper = advice.upper_bound[resource_]) {
      // A floor moves with usage, and a pod just above it is not too large.
      const auto beyond_floor =
          saturated(WideAmount{kube::amount_of(resource_, least).value} * 11 / 10);
      size.upper_bound[resource_] = fit.cap(
          least > estimate ? std::max(*upper, kube::quantity_of(resource_, beyond_floor)) : *upper,
          unused);
    }
  }

  void fit_to_pod() {
    auto shares = current_shares();
    if (range_.is_at_bound(shares)) allow_for_shared_rounding();
    for (const auto& size : sizes_) {
      if (!target(size)) continue;
      auto& share = shares[size.index];
      share.movable = true;
      share.notes = size.notes;
      range_.assign(share, *target(size));
    }
    if (!unrecommended_.empty() && !fits_pod_range(pod_, limits_)) scale_unrecommended(shares);
    range_.fit(shares);
    for (auto& size : sizes_) {
      if (shares[size.index].movable) take(size, shares[size.index]);
    }
    fit_bound(shares, &ContainerSize::lower_bound, std::ranges::min);
    fit_bound(shares, &ContainerSize::upper_bound, std::ranges::max);
  }

  /// An init container has ended before the others start, so it has no share.
  std::vector<Share> current_shares() const {
    std::vector<Share> shares(sizes_.size());
    for (std::size_t index = 0; index < shares.size(); ++index) {
      const auto& container = pod_.containers[index];
      shares[index].fit = &fits_[index];
      if (container.role == kube::ContainerRole::init) continue;
      shares[index].request = basis_of(container).requests[resource_].value_or(kube::Quantity{});
      shares[index].limit = fits_[index].current_limit();
    }
    return shares;
  }

  void allow_for_ceiling(ContainerSize& size) const {
    if (!fits_[size.index].is_at_ceiling(*target(size))) return;
    size.rounding[resource_] = std::max(size.rounding[resource_], ContainerFit::ceiling_drift);
  }

  /// Rounding lowers one container's limit, and scaling gives that amount to the others. It is a
  /// unit or two for each container, or a `limit_step` for a container at its ceiling.
  void allow_for_shared_rounding() {
    WideAmount units = ContainerFit::ceiling_drift.value;
    WideAmount steps = 0;
    for (const auto& size : sizes_) {
      if (!target(size)) continue;
      units += 2;
      if (size.rounding[resource_].value > 0) steps += fits_[size.index].limit_step().value;
    }
    for (auto& size : sizes_) {
      if (!target(size)) continue;
      const auto own_step = std::max<std::int64_t>(fits_[size.index].limit_step().value - 1, 1);
      size.rounding[resource_] = saturated(units + steps / own_step);
    }
  }

  /// A container without a recommendation is scaled only if the pod would be refused as it is.
  /// Its target is its own request, so always scaling it would shrink it at every update.
  void scale_unrecommended(std::vector<Share>& shares) {
    auto all = shares;
    for (const auto index : unrecommended_) all[index].movable = true;
    range_.fit(all);
    for (const auto index : unrecommended_) {
      if (all[index].request == shares[index].request) continue;
      take(sizes_[index], all[index]);
      shares[index] = all[index];
      shares[index].movable = false;
    }
  }

  void take(ContainerSize& size, const Share& share) const {
    size.wanted.requests[resource_] = share.request;
    size.notes = share.notes;
    allow_for_ceiling(size);
  }

  /// Bounds are in other proportions than targets, so scaling could carry one past its target.
  template <class Outermost>
  void fit_bound(std::vector<Share> shares, kube::ResourceList ContainerSize::* list,
                 Outermost outermost) {
    for (const auto& size : sizes_) {
      const auto& bound = (size.*list)[resource_];
      shares[size.index].movable = bound.has_value();
      if (bound) range_.assign(shares[size.index], *bound);
    }
    range_.fit(shares);
    for (auto& size : sizes_) {
      auto& bound = (size.*list)[resource_];
      if (bound) bound = outermost(shares[size.index].request, *target(size));
    }
  }

  Resource resource_;
  const kube::Pod& pod_;
  const NamespaceLimits& limits_;
  const PodFloors& floors_;
  PodRange range_;
  std::span<ContainerSize> sizes_;
  std::vector<ContainerFit> fits_;
  std::vector<std::size_t> unrecommended_;
  /// Empty without floors.
  std::vector<std::optional<FlooredTarget>> floored_{floors_.size()};
};

}  // namespace

void size_resource(Resource resource, const kube::Pod& pod, const kube::VpaSpec& spec,
                   const kube::Recommendation& recommendation, const NamespaceLimits& limits,
                   const PodFloors& floors, std::span<ContainerSize> sizes) {
  ResourceSizer{resource, pod, limits, floors, sizes}.size(spec, recommendation);
}

}  // namespace plumb::sizing

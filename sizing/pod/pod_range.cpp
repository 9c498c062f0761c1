#include "sizing/pod/pod_range.hpp"

#include <algorithm>

namespace plumb::sizing {
namespace {

/// Limits are rounded after the requests are scaled, so one round can miss a bound by a little.
constexpr int most_scaling_rounds = 3;

/// Enough for any pod. It also ends the loop if a request is too large to grow.
constexpr int most_integer_steps = 64;

}  // namespace

PodRange::PodRange(Resource resource, const kube::Pod& pod, const RangeBounds& range)
    : resource_(resource) {
  const auto add = [&](Side side, bool is_max, Amount amount) {
    const auto list =
        side == Side::request ? &kube::Requirements::requests : &kube::Requirements::limits;
    if (pod.pod_level && ((*pod.pod_level).*list)[resource]) return;
    bounds_.push_back({side, is_max, amount});
  };
  if (const auto& min = range.min[resource]) {
    add(Side::request, false, kube::amount_of(resource, *min));
    add(Side::limit, false, kube::amount_of(resource, *min));
  }
  if (const auto& max = range.max[resource]) {
    add(Side::limit, true, amount_within(resource, *max));
    add(Side::request, true, amount_within(resource, *max));
  }
}

void PodRange::assign(Share& share, const kube::Quantity& request) const {
  SizeNotes unused;
  const auto limit = share.fit->limit_for(request, unused);
  share.request = request;
  share.limit = limit ? kube::amount_of(resource_, *limit) : share.fit->current_limit();
}

void PodRange::fit(std::span<Share> shares) const {
  for (const auto& bound : bounds_) {
    for (int round = 0; round < most_scaling_rounds && breaks(shares, bound); ++round) {
      scale_to(shares, bound);
    }
  }
}

bool PodRange::is_at_bound(std::span<const Share> shares) const {
  WideAmount reach = 0;
  for (const auto& share : shares) reach += WideAmount{share.fit->limit_step().value} + 1;
  reach *= most_scaling_rounds;
  return std::ranges::any_of(bounds_, [&](const Bound& bound) {
    const auto gap = sum(shares, bound.side) - bound.amount.value;
    return -reach <= gap && gap <= reach;
  });
}

WideAmount PodRange::part(const Share& share, Side side) const {
  return (side == Side::limit ? share.limit : kube::amount_of(resource_, share.request)).value;
}

WideAmount PodRange::sum(std::span<const Share> shares, Side side) const {
  WideAmount total = 0;
  for (const auto& share : shares) total += part(share, side);
  return total;
}

bool PodRange::breaks(std::span<const Share> shares, const Bound& bound) const {
  const auto total = sum(shares, bound.side);
  return bound.is_max ? total > bound.amount.value : total < bound.amount.value;
}

void PodRange::scale_to(std::span<Share> shares, const Bound& bound) const {
  std::vector<Share*> moving;
  for (auto& share : shares) {
    const bool helps = bound.side == Side::request || share.fit->limit_follows();
    if (share.movable && helps && share.request > kube::Quantity{} && part(share, bound.side) > 0) {
      share.notes.add(resource_, SizeNote::scaled_to_pod_range);
      moving.push_back(&share);
    }
  }
  for (int step = 0; !moving.empty(); ++step) {
    WideAmount taken = 0;
    for (const auto* share : moving) taken += part(*share, bound.side);
    const auto room = saturated(bound.amount.value - (sum(shares, bound.side) - taken)).value;
    // A large factor would magnify what small limits have lost to rounding. An integer factor
    // loses nothing, so it is applied first.
    const auto factor = room / (taken + std::ssize(moving));
    if (bound.side == Side::limit && factor > 1 && step < most_integer_steps) {
      for (auto* share : moving) assign(*share, scaled(*share, {factor, 1}));
    } else {
      apply({room, taken, !bound.is_max}, moving);
    }
  }
}

kube::Quantity PodRange::scaled(const Share& share, const Factor& factor) const {
  const auto product = part(share, Side::request) * factor.numerator;
  const auto amount = (product + (factor.rounds_up ? factor.divisor - 1 : 0)) / factor.divisor;
  return kube::quantity_of(resource_, saturated(amount), share.request.notation());
}

void PodRange::apply(const Factor& factor, std::vector<Share*>& moving) const {
  const auto stops = [&](Share* share) {
    const auto wanted = scaled(*share, factor);
    // A request of zero would count as none, and the limit would lose its proportion.
    const auto least = kube::quantity_of(resource_, {1}, wanted.notation());
    const auto allowed = share->fit->cap(std::max(wanted, least), share->notes);
    if (allowed != wanted) assign(*share, allowed);
    return allowed != wanted;
  };
  if (std::erase_if(moving, stops) > 0) return;
  for (auto* share : moving) assign(*share, scaled(*share, factor));
  moving.clear();
}

}  // namespace plumb::sizing

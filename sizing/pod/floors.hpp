#pragma once

#include <vector>

#include "kube/api/sizes.hpp"
#include "sizing/pod/container_fit.hpp"
#include "sizing/pod/ruled_limit.hpp"

namespace plumb::sizing {

/// Whether `to` is at least 10% below `from`, which takes a trial.
constexpr bool is_large_decrease(Amount from, Amount to) {
  return from.value > 0 && 10 * Int128{to.value} <= 9 * Int128{from.value};
}

struct Floor {
  Amount amount;
  SizeNote why{};

  void raise(Amount least, SizeNote reason) {
    if (least > amount) *this = {least, reason};
  }
};

/// What replaces the recommendation because an HPA scales on the resource's utilization.
struct HpaTarget {
  /// Zero to leave the resource as it is.
  Amount request;
  /// A pod outside these is updated at once.
  Amount lower_bound;
  Amount upper_bound;

  bool leaves_alone() const { return request.value <= 0; }
};

/// What a pin or a pause gives in place of the target, the floors and the VPA's caps.
struct FixedSize {
  /// A request of zero leaves the resource as it is, and a limit of zero leaves the limit.
  kube::Allocation size;
  SizeNote why{};
};

/// The least that one container gets of one resource. Caps win over the floors.
struct ResourceFloors {
  Floor request;
  Floor limit;
  /// An amount that would be a large decrease from `proven` is at least that in `instead`.
  kube::Allocation proven;
  kube::Allocation instead;
  SizeNote why_instead{};
  /// The template's. A floor can leave a pod with a higher ratio, which must not be kept.
  kube::Allocation ratio;
  /// A cap on the floors, like `maxAllowed`. Zero if there is none.
  Amount ceiling;
  /// If set, the limit stays at its floor. It follows the request only up to this request.
  std::optional<Amount> limit_follows_up_to;
  std::optional<HpaTarget> hpa_target;
  /// A floor that applies only if it takes no higher request. `maxAllowed` does not cap it.
  Amount limit_for_hpa;
  RuledLimit ruled;
  /// New amounts are rounded up to a multiple of this.
  Amount step{1};
  std::optional<FixedSize> fixed;

  void raise(const kube::Allocation& least, SizeNote reason) {
    request.raise(least.request, reason);
    limit.raise(least.limit, reason);
  }
};

/// In the order of a pod's containers. Empty if it has none.
using PodFloors = std::vector<PerResource<ResourceFloors>>;

/// A target with its floors applied.
struct FlooredTarget {
  kube::Quantity request;
  Amount least_limit;
  bool limit_is_fixed = false;

  /// `in_ratio` is the limit that goes with the final request.
  kube::Quantity limit(Resource resource, const kube::Quantity& final_request,
                       const kube::Quantity& in_ratio) const;
};

/// `has` with the template's amounts, if a floor has left it with a higher ratio than those have.
kube::Requirements with_template_ratio(Resource resource, kube::Requirements has,
                                       const ResourceFloors& floors);

/// Applies the floors of one container and resource.
class FloorFit {
 public:
  /// `has` is what the container has now.
  FloorFit(Resource resource, const ContainerFit& fit, const kube::Allocation& has,
           const kube::ContainerPolicy& policy, const NamespaceLimits& limits,
           const ResourceFloors& floors);

  /// The request is not capped yet.
  FlooredTarget apply(const kube::Quantity& target, SizeNotes& notes) const;

 private:
  Amount limit_in_ratio(Amount request) const;
  Amount request_needed_for(Amount limit) const;
  Amount highest_in_range() const;
  Amount highest_limit(Amount ceiling) const;
  Amount capped(Amount request) const;
  Amount limit_at_any_request(Amount wanted) const;

  Resource resource_;
  const ContainerFit& fit_;
  kube::Allocation has_;
  Amount max_allowed_;
  const NamespaceLimits& limits_;
  const ResourceFloors& floors_;
  /// Whether the limit must keep its ratio, for the QoS class or for a LimitRange of type Pod.
  bool is_tied_;
};

}  // namespace plumb::sizing

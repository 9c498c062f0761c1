#pragma once

#include "kube/api/pod_patch.hpp"
#include "sizing/pod/container_fit.hpp"

namespace plumb::sizing {

/// What a limit rule means for one resource of one container. By default the limit keeps its ratio.
struct RuledLimit {
  /// Replaces the ratio.
  std::optional<LimitFormula> formula;
  /// Unlike other floors, `maxAllowed` does not cap it.
  Amount least;
  /// A floor on the limit leaves the request alone, even where the two are equal now.
  bool frees_request = false;
  /// The request rises with a limit that usage needs, so that the formula stays true.
  bool binds_request = false;
  /// A new pod loses the limit, if its quotas allow that.
  bool is_removed = false;
  /// A new pod may become Guaranteed, which it otherwise may not in the in-place modes.
  bool may_change_qos = false;
  /// Why the limit does not follow the rule.
  std::optional<SizeNote> note;

  bool operator==(const RuledLimit&) const = default;
};

struct LimitSubject {
  const kube::Pod& pod;
  Resource resource;
  /// The container's limit now, and in its template. Zero for none.
  Amount own;
  Amount stated;
  bool is_new = false;
  /// It gets its size from a resize, which can neither remove a limit nor change the QoS class.
  bool is_resized = false;
};

RuledLimit ruled_limit(const LimitRule& rule, const LimitSubject& subject,
                       const NamespaceLimits& limits);

/// The limit beside a pinned request, for a container that `had` that size. Zero if it had none.
Amount limit_for_request(Amount request, const kube::Allocation& had, const LimitRule& rule);

/// Within 2%, or within what rounding and keeping the QoS class add to a small limit.
bool is_same_limit(Resource resource, Amount a, Amount b);

/// Whether a container that `has` those amounts should get the `wanted` ones for the sake of its
/// rule. A limit that a floor holds is worth an update only if it moves by 10%.
bool breaks_rule(Resource resource, const RuledLimit& ruled, const ContainerFit& fit,
                 const kube::Allocation& has, const kube::Allocation& wanted);

}  // namespace plumb::sizing

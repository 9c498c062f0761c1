#pragma once

#include "kube/api/vpa.hpp"
#include "sizing/limits/namespace_limits.hpp"
#include "sizing/pod/size_notes.hpp"
#include "sizing/settings/limit_rule.hpp"

namespace plumb::sizing {

/// What one container may request of one resource, and the limit that goes with a request.
class ContainerFit {
 public:
  /// How far a limit that was rounded down can lift the ceiling that a LimitRange puts on requests.
  static constexpr Amount ceiling_drift{2};

  ContainerFit(Resource resource, const kube::Requirements& current,
               const kube::ContainerPolicy& policy, const NamespaceLimits& limits,
               const std::optional<LimitFormula>& formula = {});

  /// Caps to the LimitRange, then to the policy, then to a fixed limit. The last cap wins.
  kube::Quantity cap(kube::Quantity request, SizeNotes& notes) const;

  /// Follows the formula as far as the LimitRange allows, or else keeps the container's ratio of
  /// limit to request. Nothing if the limit must not change.
  std::optional<kube::Quantity> limit_for(const kube::Quantity& request, SizeNotes& notes) const;

  Amount current_request() const { return request_; }

  /// The namespace's default if the container has none, and zero if there is no default.
  Amount current_limit() const { return limit_; }

  /// How much one more millicore or byte of request adds to the limit, rounded up.
  Amount limit_step() const;

  bool limit_follows() const { return !requests_only_ && (formula_ || limit_.value > 0); }

  /// Whether `request` brings the limit to the LimitRange's max, apart from rounding.
  bool is_at_ceiling(const kube::Quantity& request) const;

 private:
  kube::Quantity limit_by_formula(const kube::Quantity& request) const;

  Resource resource_;
  bool requests_only_;
  std::optional<LimitFormula> formula_;
  std::optional<kube::Quantity> max_ratio_;
  kube::Notation limit_notation_ = kube::Notation::decimal;
  Amount request_;
  Amount limit_;
  std::optional<kube::Quantity> range_floor_;
  std::optional<kube::Quantity> range_ceiling_;
  std::optional<kube::Quantity> min_allowed_;
  std::optional<kube::Quantity> max_allowed_;
  std::optional<kube::Quantity> fixed_limit_;
};

}  // namespace plumb::sizing

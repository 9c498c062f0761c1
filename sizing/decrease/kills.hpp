#pragma once

#include "sizing/inventory/vpa_view.hpp"

namespace plumb::sizing {

/// An OOM kill, or an eviction under node memory pressure, with the size that the pod had.
struct SizedKill {
  /// Null if the pod is gone.
  const kube::Pod* pod = nullptr;
  Name container;
  Time at;
  kube::OomCause cause = kube::OomCause::kill;
  /// An amount that is not known is zero.
  kube::Sizes size;

  /// Whether any amount passes `test(bound, amount)`. Amounts of zero are left out.
  bool any_amount(const kube::Sizes& bounds, bool (*test)(Amount, Amount)) const;

  /// `container app of the pod web-1 was OOM-killed`
  std::string describe() const;
};

/// The kills from `since` on, in the pods' statuses and in `ooms`.
std::vector<SizedKill> kills_since(Time since, const VpaView& view, std::span<const Oom> ooms);

}  // namespace plumb::sizing

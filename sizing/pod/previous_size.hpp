#pragma once

#include "sizing/base/condition_state.hpp"

namespace plumb::sizing {

/// The content of the condition `PreviousSizeInUse`. The updater writes it and the webhook reads
/// it.
struct PreviousSizeRecord {
  PreviousSize size;
  /// Whether new pods get that size now. If not, the size is only stored for later.
  bool is_in_use = false;
  Time since;
};

std::optional<PreviousSizeRecord> previous_size_in(const kube::VpaStatus& status);

/// The status writer sets the transition time.
kube::Condition as_condition(const PreviousSize& size, bool is_in_use);

/// While the previous size is in use, a copy of the VPA to size new pods with. It gives no
/// container more than its previous requests, even if `minAllowed` or a boost asks for more.
std::optional<kube::Vpa> under_previous_size(const kube::Vpa& stated);

}  // namespace plumb::sizing

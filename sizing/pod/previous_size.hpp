#pragma once

#include "sizing/base/condition_state.hpp"

namespace plumb::sizing {

/// What the condition `PreviousSizeInUse` records. The updater writes it, and every webhook reads
/// it.
struct PreviousSizeRecord {
  PreviousSize size;
  /// Whether new pods get that size. If not, it is only kept in case they must.
  bool is_in_use = false;
  Time since;
};

std::optional<PreviousSizeRecord> previous_size_in(const kube::VpaStatus& status);

/// The status writer gives it its time.
kube::Condition as_condition(const PreviousSize& size, bool is_in_use);

/// While the previous size is in use: the VPA to size new pods with. It gives no container more
/// than it had, whatever `minAllowed` or a boost asks for.
std::optional<kube::Vpa> under_previous_size(const kube::Vpa& stated);

}  // namespace plumb::sizing

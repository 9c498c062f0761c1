#pragma once

#include "sizing/update/action.hpp"

namespace plumb::sizing {

/// Why a pod needs no update now. Only `plumb explain` puts this into words.
struct Leave {
  enum class Reason : std::uint8_t {
    finished,
    terminating,
    unschedulable,
    other_vpa,
    /// The target's selector matches the pod, but the target does not own it.
    not_owned,
    /// A request was sent for this pod, and the cache does not show its result yet.
    update_in_flight,
    boost_running,
    mode_off,
    mode_initial,
    no_recommendation,
    has_its_size,
    /// The pod differs from its size only in limits or in injected containers.
    same_requests,
    /// With these two, all requests are within the recommendation's bounds.
    change_too_small,
    too_young,
  };

  Reason reason;
  /// When a boost ends or a young pod is old enough. Unset until the pod is Ready or has started.
  std::optional<Time> until;
  /// The VPA that controls the pod, with `Reason::other_vpa`.
  Name vpa;
};

/// What happens to one pod: it is resized or evicted, held, or left alone.
using Verdict = std::variant<Action, Hold, Leave>;

}  // namespace plumb::sizing

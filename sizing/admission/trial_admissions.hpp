#pragma once

#include <unordered_map>

#include "sizing/admission/reinvocation.hpp"
#include "sizing/decrease/floor_finder.hpp"

namespace plumb::sizing {

/// Gives the free places of trials to new pods. The cache lags a burst of pods, so this remembers
/// the places that it has just given. Another replica's burst is not known.
class TrialAdmissions {
 public:
  /// Whether the pod gets the size of `finder`'s open trial. A dry run takes no place.
  bool takes_place(const kube::Review& review, const WebhookCall& call, const VpaView& view,
                   const FloorFinder& finder, Time now);

 private:
  struct Burst {
    std::int64_t taken = 0;
    Time last;
  };

  std::unordered_map<kube::ObjectKey, Burst> bursts_;
};

}  // namespace plumb::sizing

#pragma once

#include "sizing/inventory/vpa_view.hpp"

// `plumb forget` only sets a time on the VPA. A histogram cannot be cut at a time, so a history
// that began before it counts as empty. That holds for every leader, and whichever write comes
// last.
namespace plumb::sizing {

/// The checkpoint without its usage, if that began before `time`. It may be null.
kube::CheckpointPtr without_usage_before(Time time, const kube::CheckpointPtr& checkpoint);

/// The same for each checkpoint of the view. Returns `view` itself if none changes.
VpaViewPtr without_usage_before(Time time, const VpaViewPtr& view);

}  // namespace plumb::sizing

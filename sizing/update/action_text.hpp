#pragma once

#include "sizing/update/action.hpp"

namespace plumb::sizing {

/// Why the pod is evicted or resized, such as `it was OOM-killed`.
std::string why(const Action& action);

/// Whether a hold's text, or a message that quotes it, says that the API server did not take an
/// eviction or a resize. A resize that Kubernetes finds invalid does not count, since that is the
/// ordinary answer for some pods.
bool tells_of_failed_write(std::string_view text);

}  // namespace plumb::sizing

#pragma once

#include "sizing/update/action.hpp"

namespace plumb::sizing {

/// Why the pod is evicted or resized, such as `it was OOM-killed`.
std::string why(const Action& action);

}  // namespace plumb::sizing

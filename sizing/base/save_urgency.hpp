#pragma once

#include <cstdint>

namespace plumb::sizing {

/// How soon unsaved state should reach its checkpoint.
enum class SaveUrgency : std::uint8_t {
  none,
  routine,
  /// A size depends on it.
  prompt,
  /// A pod is in trouble.
  urgent,
};

}  // namespace plumb::sizing

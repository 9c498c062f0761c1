#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace plumb::sizing {

/// What to do about a resource on whose utilization a HorizontalPodAutoscaler scales.
enum class HpaMode : std::uint8_t {
  /// Size it so that the HPA keeps working.
  fit,
  /// Recommend nothing for it.
  yield,
  /// Size it as usual.
  ignore,
};

/// In the order of the enum.
inline constexpr auto hpa_mode_names = std::to_array<std::string_view>({"Fit", "Yield", "Ignore"});

}  // namespace plumb::sizing

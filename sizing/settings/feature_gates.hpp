#pragma once

namespace plumb::sizing {

/// Upstream's `--feature-gates`.
struct FeatureGates {
  bool cpu_startup_boost = false;
  bool in_place = false;
  bool per_vpa_config = false;
  /// Not one of upstream's: `--native-sidecars`.
  bool native_sidecars = false;

  bool operator==(const FeatureGates&) const = default;
};

}  // namespace plumb::sizing

#pragma once

#include <optional>
#include <string_view>

namespace plumb::kube {

/// Reads the value of `paused_annotation`. Any value but false pauses, so that `yes` works too.
inline bool means_paused(std::optional<std::string_view> value) {
  return value && value != "false" && value != "False";
}

}  // namespace plumb::kube

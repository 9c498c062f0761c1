#pragma once

#include <optional>
#include <string_view>

namespace plumb::kube {

/// Of the value of `paused_annotation`. Whoever writes `True` or `yes` wants a pause too.
inline bool means_paused(std::optional<std::string_view> value) {
  return value && value != "false" && value != "False";
}

}  // namespace plumb::kube

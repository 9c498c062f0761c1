#pragma once

#include <nlohmann/json.hpp>

namespace plumb::kube {

/// Compact JSON. Bytes that are not UTF-8, as in a proxy's error page, become U+FFFD.
inline std::string to_text(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace plumb::kube

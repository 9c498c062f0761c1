#pragma once

#include "kube/api/kinds.hpp"
#include "kube/base/json_text.hpp"

namespace plumb::kube {

/// The start of a new object: its type and its key.
inline nlohmann::json new_object(const Kind& kind, const ObjectKey& key) {
  nlohmann::json object{{"apiVersion", kind.api_version()},
                        {"kind", kind.name},
                        {"metadata", {{"name", key.name.view()}}}};
  if (!key.ns.empty()) object["metadata"]["namespace"] = key.ns.view();
  return object;
}

inline constexpr std::size_t longest_name = 253;

/// Shortens `base` if the name would otherwise be too long.
inline Name name_with_suffix(std::string_view base, std::string_view suffix,
                             std::size_t longest = longest_name) {
  base = base.substr(0, longest - suffix.size());
  return Name{fmt::format("{}{}", base.substr(0, base.find_last_not_of(".-") + 1), suffix)};
}

inline nlohmann::json time_or_null(const std::optional<Time>& time) {
  return time ? nlohmann::json(format_time(*time)) : nlohmann::json();
}

}  // namespace plumb::kube

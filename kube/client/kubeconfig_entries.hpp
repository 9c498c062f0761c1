#pragma once

#include <filesystem>

#include "kube/base/json.hpp"
#include "kube/client/endpoint.hpp"

namespace plumb::kube {

// Both fill in their part of `endpoint` and check it, or throw `DecodeError`. Relative paths start
// at `folder`.

/// Returns the JSON that the cluster holds for exec plugins, if any.
std::string apply_cluster(const Json& cluster, const std::filesystem::path& folder,
                          Endpoint& endpoint);

/// Follows `apply_cluster`.
void apply_user(const Json& user, const std::filesystem::path& folder, Endpoint& endpoint);

}  // namespace plumb::kube

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kube/api/pod.hpp"

namespace plumb::kube {

/// A release of Kubernetes 1, by its minor number.
struct Release {
  int minor = 0;

  std::string str() const { return fmt::format("1.{}", minor); }

  auto operator<=>(const Release&) const = default;
};

/// What the API server supports. The defaults assume a recent release.
struct ServerFeatures {
  std::optional<Release> release;
  /// Whether it serves `pods/resize`, as it does by default from 1.33.
  bool resizes = true;

  bool resizes_pod_level() const { return resizes && release >= Release{36}; }
  bool can_resize(const Pod& pod) const { return pod.pod_level ? resizes_pod_level() : resizes; }

  bool operator==(const ServerFeatures&) const = default;
};

/// For a pod of which `can_resize` is false.
std::string_view why_not_resizable(const ServerFeatures& server);

/// Every user may read both.
inline constexpr std::string_view version_path = "/version";
inline constexpr std::string_view core_resources_path = "/api/v1";

/// Updates `known` from the replies to those two paths. Facts that a reply lacks stay unchanged.
ServerFeatures with_replies(ServerFeatures known, std::string_view version,
                            std::string_view core_resources);

}  // namespace plumb::kube

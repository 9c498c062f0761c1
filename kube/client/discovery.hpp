#pragma once

#include <string>
#include <vector>

#include "kube/api/kinds.hpp"
#include "kube/api/workload.hpp"

// Discovers a custom kind through its own API group only, so that a broken group affects no other.
namespace plumb::kube {

/// Where a custom kind is served.
struct ServedKind {
  std::string version;
  std::string plural;
  bool has_scale = false;
};

/// Lists the versions of a group.
std::string group_path(const Name& group);

/// The preferred version comes first.
Result<std::vector<std::string>> parse_group_versions(std::string_view body);

/// Lists the resources in one version of a group.
std::string group_version_path(const Name& group, std::string_view version);

/// Nothing if this version lacks the kind.
Result<std::optional<ServedKind>> parse_served_kind(std::string_view body, std::string_view version,
                                                    const Name& kind);

std::string custom_object_path(const Name& ns, const ObjectRef& ref, const ServedKind& served,
                               std::string_view subresource = {});

Result<Scale> parse_scale(std::string_view body);

}  // namespace plumb::kube

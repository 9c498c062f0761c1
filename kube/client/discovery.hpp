#pragma once

#include <string>
#include <vector>

#include "kube/api/kinds.hpp"
#include "kube/api/workload.hpp"

// Finds a custom kind by asking its own group alone, so that a broken group harms no other.
namespace plumb::kube {

/// Where a custom kind is served.
struct ServedKind {
  std::string version;
  std::string plural;
};

/// Lists the versions of a group.
std::string group_path(const Name& group);

/// The preferred version comes first.
Result<std::vector<std::string>> parse_group_versions(std::string_view body);

/// Lists the resources in one version of a group.
std::string group_version_path(const Name& group, std::string_view version);

/// The plural of `kind`; empty if this version lacks it.
Result<std::string> parse_plural(std::string_view body, const Name& kind);

std::string scale_path(const Name& ns, const ObjectRef& ref, const ServedKind& served);

Result<Scale> parse_scale(std::string_view body);

}  // namespace plumb::kube

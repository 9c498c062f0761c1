#pragma once

#include <span>

#include <nlohmann/json.hpp>

#include "kube/api/pod.hpp"
#include "kube/api/workload.hpp"

namespace plumb::cli {

struct ContainerPatch {
  Name name;
  kube::ContainerRole role = kube::ContainerRole::app;
  /// Only the amounts to set.
  kube::Requirements resources;
};

/// Where a workload of this kind has its pod template.
nlohmann::ordered_json::json_pointer template_pointer(const kube::Kind& kind);

/// The list in a pod's spec that has containers of this role.
constexpr const char* list_of(kube::ContainerRole role) {
  return role == kube::ContainerRole::app ? "containers" : "initContainers";
}

/// A strategic merge patch for the workload's pod template, with memory rounded up to whole Mi.
/// Containers that the template lacks are left out. Null if that leaves nothing to change, and for
/// a Job, whose template cannot be changed.
nlohmann::ordered_json size_patch(const kube::Workload& workload,
                                  std::span<const ContainerPatch> containers);

}  // namespace plumb::cli

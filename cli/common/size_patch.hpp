#pragma once

#include <span>

#include <nlohmann/json_fwd.hpp>

#include "kube/api/pod.hpp"
#include "kube/api/workload.hpp"

namespace plumb::cli {

struct ContainerPatch {
  Name name;
  kube::ContainerRole role = kube::ContainerRole::app;
  /// Only the amounts to set.
  kube::Requirements resources;
};

/// A strategic merge patch for the workload's pod template, with memory rounded up to whole Mi.
/// Containers that the template lacks are left out. Null if that leaves nothing to change, and for
/// a Job, whose template cannot be changed.
nlohmann::ordered_json size_patch(const kube::Workload& workload,
                                  std::span<const ContainerPatch> containers);

}  // namespace plumb::cli

#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "kube/api/pod.hpp"
#include "kube/api/result.hpp"

namespace plumb::sandbox {

/// `cpu=500m,memory=50Mi`: what each of a pod's containers uses. Followed by a dot and a
/// container's name, it is for that one alone. A container with no usage has no metrics.
inline constexpr std::string_view usage_annotation = "sandbox.plumb.vpa/usage";

/// `5s`: the least time from when a pod's containers start until it is Ready. None, if absent.
inline constexpr std::string_view ready_after_annotation = "sandbox.plumb.vpa/ready-after";

Result<kube::ResourceList> parse_usage(std::string_view text);

/// What a node knows of one container beyond its resources.
struct Run {
  Time started;
  std::int64_t restarts = 0;
  kube::ResourceList usage;

  bool operator==(const Run&) const = default;
};

/// A pod with the further fields that it takes to run one.
struct Pod : kube::Pod {
  /// Of every container but those that only initialise.
  std::map<Name, Run> runs;
  Duration ready_after{};
  /// What is wrong with the annotations above, if anything.
  std::string complaint;
  std::int64_t observed_generation = 0;
  bool restarts_containers = true;
  bool unschedulable = false;
  /// Deleted as far as a node is concerned, and kept only by finalizers.
  bool released = false;

  bool is_ready() const { return is_live() && ready_since.has_value(); }
};

using PodPtr = std::shared_ptr<const Pod>;
using Pods = std::vector<PodPtr>;

/// Throws `kube::DecodeError`.
Pod decode_sandbox_pod(const kube::Json& object);

}  // namespace plumb::sandbox

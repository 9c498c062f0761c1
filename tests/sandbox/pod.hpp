#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kube/api/pod.hpp"
#include "kube/base/result.hpp"

namespace plumb::sandbox {

/// `cpu=500m,memory=50Mi,cache=80Mi`: what each of a pod's containers uses. Followed by a dot and
/// a container's name, it is for that one alone. A simulated container with no usage has no
/// metrics. On simulated nodes, `demand=3` is further CPU that the Ready pods with the same label
/// `app` share evenly.
inline constexpr std::string_view usage_annotation = "sandbox.plumb.vpa/usage";

/// `5s`: the least time from when a pod's containers start until it is Ready. None, if absent.
inline constexpr std::string_view ready_after_annotation = "sandbox.plumb.vpa/ready-after";

/// `72h`: a simulated node OOM-kills the pod's first container once, and says that it had run for
/// so long.
inline constexpr std::string_view killed_after_annotation = "sandbox.plumb.vpa/killed-after";

/// `120h`: how far ahead the clock is that dates the pod's usage.
inline constexpr std::string_view clock_ahead_annotation = "sandbox.plumb.vpa/clock-ahead";

struct Usage {
  /// CPU, and the working set.
  kube::ResourceList measured;
  /// Page cache, which `memory.current` counts and the working set does not.
  Amount cache;
  Amount shared_cpu;
};

Result<Usage> parse_usage(std::string_view text);

/// How the process in a container behaves.
struct Behaviour {
  Usage usage;
  /// How long it takes to pass its startup probe, if it has one.
  std::optional<Duration> startup;
};

/// A pod with the further fields that it takes to run one.
struct Pod : kube::Pod {
  /// Of every container.
  std::map<Name, Behaviour> behaviours;
  Duration ready_after{};
  Duration killed_after{};
  Duration clock_ahead{};
  /// What is wrong with the annotations above, if anything.
  std::string complaint;
  /// The whole status, as JSON.
  std::string status;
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

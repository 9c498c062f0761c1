#pragma once

#include <vector>

#include "tests/sandbox/control_plane.hpp"

namespace plumb::bench {

/// The names in `deployment.json`, whose `z`s become numbers in each copy.
namespace placeholder {
inline constexpr std::string_view ns = "fleet-zzzzzz";
inline constexpr std::string_view workload = "app-zzzzzz";
inline constexpr std::string_view node = "node-zzzzz";
}  // namespace placeholder

struct Original {
  const kube::Kind* kind;
  kube::ObjectKey key;
};

/// Has the real controllers make a Deployment's ReplicaSet and one running pod, then stops them and
/// claims that there are `replicas`. Adds a node, a VPA without status, and its checkpoints.
std::vector<Original> make_originals(sandbox::ControlPlane& control_plane, std::int64_t replicas,
                                     const Name& vpa_name);

/// It has every setting, and its window is always open.
void make_policy(const sandbox::Client& admin);

/// An HPA with the default target, 80% of the CPU request. The Deployment is then idle at
/// `replicas`, so its request follows the demand.
Original make_hpa(const sandbox::Client& admin, std::int64_t replicas);

}  // namespace plumb::bench

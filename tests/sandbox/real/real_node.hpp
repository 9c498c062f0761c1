#pragma once

#include <vector>

#include "tests/sandbox/control_plane.hpp"
#include "tests/sandbox/nodes.hpp"
#include "tests/sandbox/real/guest.hpp"
#include "tests/sandbox/real/image.hpp"
#include "tests/sandbox/real/kubelet_usage.hpp"

namespace plumb::sandbox {

/// Whoever dials the node by its name comes to loopback.
inline constexpr std::string_view real_node_name = "localhost";

/// A kubelet and containerd in a guest with one CPU and 2.5 GiB, Ready once constructed. Its pods
/// use what they are told to only if `runnable` made their template. Safe between threads.
class RealNode final : public Nodes {
 public:
  /// It has the load program's image besides `images`.
  RealNode(const Scratch& scratch, const ControlPlane& control_plane,
           const std::vector<Image>& images);

  void set_usage(const kube::ObjectKey& app, std::string_view usage) override;
  std::optional<UsageReading> read_usage(const PodPtr& pod) const override;
  std::optional<Cgroup> cgroup(const Pod& pod, const Name& container) const override;
  void expect_running() const override { guest_.shell("check_kubelet"); }

  /// The kubelet's log is its `/var/log/kubelet.log`.
  const Guest& guest() const { return guest_; }

 private:
  void await_ready() const;

  const Client& client_;
  Port kubelet_port_;
  Guest guest_;
  KubeletUsage usage_;
};

}  // namespace plumb::sandbox

#pragma once

#include <map>

#include "tests/e2e/install/release.hpp"
#include "tests/sandbox/real/real_node.hpp"

namespace plumb::e2e {

/// What the Dockerfile would build of this build's program.
sandbox::Image plumb_image();

/// The chart, whose pods the real node runs from `plumb_image`.
class RealRelease {
 public:
  /// `flags` are JSON members.
  RealRelease(const Scenario& it, std::string_view flags);
  RealRelease(const RealRelease&) = delete;
  RealRelease& operator=(const RealRelease&) = delete;
  /// Prints the end of the pods' logs if the test is failing.
  ~RealRelease();

  const Release& release() const { return release_; }

  /// Waits until all replicas are Ready, and the API server reaches their webhook.
  void await_available();

  /// The Lease's `holderIdentity`, once there is one other than `former`.
  std::string await_leader(const std::string& former = {}) const;

  /// The pod of a `holderIdentity`.
  kube::ObjectKey pod_of(const std::string& holder) const;

  /// Sends SIGKILL to its container.
  void crash(const kube::ObjectKey& pod) const;

 private:
  /// Plays kube-proxy. Returns how many pods the Service now leads to.
  std::size_t route_to_ready_pods();

  const Scenario& it_;
  const sandbox::Guest& guest_;
  Release release_;
  std::map<std::string, sandbox::Port> ports_by_pod_address_;
};

}  // namespace plumb::e2e

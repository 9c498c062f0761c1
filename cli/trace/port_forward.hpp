#pragma once

#include <future>
#include <thread>

#include "kube/api/metadata.hpp"
#include "kube/base/result.hpp"

namespace plumb::cli {

/// Runs `kubectl port-forward` to a free port of loopback, for as long as it lives.
class PortForward {
 public:
  /// Does not wait. `kubectl_arguments` choose the cluster.
  PortForward(const kube::ObjectKey& pod, std::uint16_t port,
              std::vector<std::string> kubectl_arguments);

  /// Waits until kubectl listens. Call it once.
  Result<std::string> address();

 private:
  std::future<Result<std::string>> address_;
  std::jthread thread_;
};

}  // namespace plumb::cli

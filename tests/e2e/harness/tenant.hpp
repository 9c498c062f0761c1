#pragma once

#include "tests/e2e/harness/scenario.hpp"

namespace plumb::e2e {

/// Somebody who may read in one namespace, and nothing else. It is that of their context.
class Tenant {
 public:
  struct Output {
    int status = 0;
    /// Standard output and standard error together.
    std::string text;
  };

  explicit Tenant(const Scenario& it, const std::vector<std::string>& resources = {"*"});

  /// `plumb ARGUMENTS`, which finds the cluster through `KUBECONFIG`.
  Output plumb(std::vector<std::string> arguments) const;
  /// `kubectl plumb ARGUMENTS`
  Output kubectl_plumb(std::vector<std::string> arguments) const;

  /// What `plumb explain NAME -o json` says.
  Document explain(const std::string& name = "web") const;

 private:
  Output run(sandbox::Launch launch) const;

  const Scenario& it_;
  std::string name_;
  sandbox::Path kubeconfig_;
};

/// Waits until the VPA's status names the hold with all of `words`, and until `plumb explain`
/// tells a tenant the same, with the pods that it holds and a remedy.
void await_hold(const Scenario& it, const std::vector<std::string>& words);

}  // namespace plumb::e2e

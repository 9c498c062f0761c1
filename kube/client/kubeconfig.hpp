#pragma once

#include <map>
#include <string>

#include "kube/base/result.hpp"
#include "kube/client/endpoint.hpp"

namespace plumb::kube {

struct ClusterChoice {
  /// If set, this file alone is read.
  std::string kubeconfig;
  /// If empty, the current context.
  std::string context;
  /// Whether to look where kubectl does: in `KUBECONFIG`, else in `~/.kube/config`.
  bool search = false;
};

/// The environment variables and the service account of a process.
struct ProcessInfo {
  std::map<std::string, std::string> environment;
  std::string service_account_folder = "/var/run/secrets/kubernetes.io/serviceaccount";

  static ProcessInfo of_this_process();

  /// Empty if the environment variable is not set.
  std::string variable(const std::string& name) const;
};

inline constexpr std::size_t largest_kubeconfig = std::size_t{16} << 20;

/// The chosen kubeconfig's cluster, else the one that this pod runs in. Certificates, keys and
/// tokens are checked here; an exec plugin is not yet run.
Result<Endpoint> find_cluster(const ClusterChoice& choice,
                              const ProcessInfo& process = ProcessInfo::of_this_process());

/// The names of the contexts in the chosen kubeconfig. A file that cannot be read has none.
std::vector<std::string> context_names(const ClusterChoice& choice, const ProcessInfo& process);

}  // namespace plumb::kube

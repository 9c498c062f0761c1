#pragma once

#include "cli/common/api.hpp"
#include "cli/common/console.hpp"
#include "config/flags/flag_set.hpp"
#include "kube/client/kubeconfig.hpp"

namespace plumb::cli {

struct Cluster {
  Api api;
  /// From `-n`, else from the context. Empty under `-A`.
  Name ns;
  kube::Endpoint endpoint;

  /// As in the kubeconfig, or else the API server's host and port.
  std::string name() const;
};

/// `--kubeconfig`, `--context`, `--as` and `-n`, with `-A` where it makes sense.
class ClusterFlags {
 public:
  enum class Namespaces : std::uint8_t { one, one_or_all };

  ClusterFlags(flags::FlagSet& flags, Namespaces namespaces,
               std::string_view namespace_help = "The namespace. If empty, that of the context");
  ClusterFlags(const ClusterFlags&) = delete;
  ClusterFlags& operator=(const ClusterFlags&) = delete;

  /// An error is a mistake on the command line.
  Result<> check() const;

  /// Finds the cluster as kubectl does. Fails if the API server says that the namespace of `-n`
  /// does not exist.
  Result<Cluster> connect(const kube::ProcessInfo& process, Console& console) const;

  std::vector<std::string> context_names(const kube::ProcessInfo& process) const {
    return kube::context_names(choice_, process);
  }

  bool names_namespace() const { return !namespace_.empty(); }

  /// As in `Cluster`, without asking the API server.
  Result<Name> chosen_namespace(const kube::ProcessInfo& process) const;

  /// What makes kubectl use the same cluster and user.
  std::vector<std::string> kubectl_arguments() const;

 private:
  kube::ClusterChoice choice_{.search = true};
  std::string user_;
  std::string namespace_;
  bool all_namespaces_ = false;
};

/// Adds `-o`, and sets `format` to the first of `formats`, which is the default.
void add_output_flag(flags::FlagSet& flags, std::string& format,
                     const std::vector<std::string>& formats = {"text", "json"});

}  // namespace plumb::cli

#pragma once

#include <span>
#include <string>
#include <vector>

#include "config/command.hpp"
#include "config/flags/flag_set.hpp"
#include "config/listen_address.hpp"
#include "config/settings.hpp"
#include "config/tracing_options.hpp"
#include "kube/client/kubeconfig.hpp"
#include "kube/tls/server_policy.hpp"

namespace plumb {

struct WebhookListenerOptions {
  ListenAddress address;
  kube::TlsFiles files;
  kube::TlsPolicy policy;
  std::string authority_file;
  /// How long the webhook keeps answering after SIGTERM, while the Service removes its endpoint.
  Duration drain_time;
};

/// A likely mistake on the command line. `plumb run` refuses to start. A single role only warns, as
/// upstream does, so that swapping the image never stops a container that ran before.
struct UsageProblem {
  std::string problem;
  /// What a single role does about it, such as `it is ignored`.
  std::string outcome;
};

/// A command's flags, checked and turned into what the program needs.
struct Options {
  Settings settings;
  kube::ClusterChoice cluster;
  ListenAddress address;
  std::optional<WebhookListenerOptions> webhook;
  std::optional<kube::Endpoint> prometheus;
  TracingOptions tracing;
  std::int64_t verbosity = 0;
  /// One line for each flag that was accepted but has no effect.
  std::vector<std::string> notices;
  /// Each of these is also in `notices`.
  std::vector<UsageProblem> usage_problems;
};

inline constexpr std::string_view prometheus_heading = "History from Prometheus";

/// The environment and identity of this process.
struct Host {
  kube::ProcessInfo process;
  std::string name;
  /// Makes the Lease's `holderIdentity` unique.
  std::string uuid;
};

/// Nothing if the words ask for help. An error is one line that names the flag.
Result<std::optional<Options>> parse_options(const Command& command,
                                             std::span<const std::string> words, const Host& host);

std::string help_for(const Command& command);
std::vector<flags::FlagDescription> flags_of(const Command& command);

}  // namespace plumb

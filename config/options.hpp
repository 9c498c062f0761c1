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
  /// How long it goes on answering after a signal, while its endpoint is being withdrawn.
  Duration drain_time;
};

/// A command line that cannot mean what it says. `plumb run` refuses it. A single role goes on as
/// upstream does, so that a swap of the image stops no container that ran before.
struct Mistake {
  std::string problem;
  /// What a single role makes of it, as in `it is ignored`.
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
  /// Flags that were accepted but have no effect, a line each.
  std::vector<std::string> notices;
  /// Each is among the notices too.
  std::vector<Mistake> mistakes;
};

/// What the process knows of itself.
struct Host {
  kube::ProcessInfo process;
  std::string name;
  /// Makes the identity in an election unique.
  std::string uuid;
};

/// Nothing if the words ask for help. An error is one line that names the flag.
Result<std::optional<Options>> parse_options(const Command& command,
                                             std::span<const std::string> words, const Host& host);

std::string help_for(const Command& command);
std::vector<flags::FlagDescription> flags_of(const Command& command);

}  // namespace plumb

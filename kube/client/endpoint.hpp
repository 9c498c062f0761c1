#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kube/base/time.hpp"

namespace plumb::kube {

/// PEM text, either in a file that is read again now and then, or given here.
struct PemSource {
  std::string file;
  std::string text;

  bool empty() const { return file.empty() && text.empty(); }
};

struct TlsSettings {
  /// Replaces the system's roots.
  PemSource authority;
  PemSource client_certificate;
  PemSource client_key;
  /// Sent and verified in place of the server's host name.
  std::string server_name;
  bool skip_verification = false;
};

/// A program that prints credentials, as EKS, GKE and AKS have.
struct ExecPlugin {
  enum class Interactive : std::uint8_t { never, if_available, always };

  std::string api_version = "client.authentication.k8s.io/v1";
  /// Looked for in `PATH` unless it has a slash.
  std::string command;
  std::vector<std::string> arguments;
  std::map<std::string, std::string> environment;
  std::string install_hint;
  Interactive interactive = Interactive::never;
  bool provide_cluster_info = false;
  /// JSON that the plugin is handed as `spec.cluster.config`.
  std::string cluster_config;
  Duration timeout = 60s;
};

struct Login {
  std::string token;
  /// Overrides `token` while it is readable. It is reread periodically, because tokens rotate.
  std::string token_file;
  std::string username;
  std::string password;
  /// Run only if there is no token, user name or client certificate.
  std::optional<ExecPlugin> exec;
};

struct Impersonation {
  std::string user;
  std::string uid;
  std::vector<std::string> groups;
  std::map<std::string, std::vector<std::string>> extra;
};

/// A server and how to reach it. It holds secrets, and `server` and `proxy` may too.
struct Endpoint {
  /// `https://host:port` or `http://host:port`, perhaps with a path that precedes every request's.
  std::string server;
  TlsSettings tls;
  /// An `http`, `https` or `socks5` URL. If empty, the environment decides.
  std::string proxy;
  /// Sent to an `http://` server too.
  Login login;
  Impersonation impersonation;
  /// Further `Name: value` lines for every request. They may be secrets.
  std::vector<std::string> headers;
  bool compression = true;
  /// Only for a server whose every request is safe to repeat.
  bool follows_redirects = false;
  std::string default_namespace = "default";
  /// The cluster's name in the kubeconfig. Empty without one.
  std::string name;
};

}  // namespace plumb::kube

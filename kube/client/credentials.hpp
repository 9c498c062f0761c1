#pragma once

#include <functional>
#include <future>
#include <memory>
#include <string>
#include <thread>

#include "kube/client/clock.hpp"
#include "kube/client/exec_plugin.hpp"

namespace plumb::kube {

/// The client credentials and the CA for one request.
struct Credential {
  /// The value of the `Authorization` header, or empty.
  std::string authorization;
  TlsMaterial tls;
};

using CredentialPtr = std::shared_ptr<const Credential>;

/// Reads and checks the endpoint's credentials, without running its exec plugin.
Result<Credential> load_credential(const Endpoint& endpoint);

/// Keeps a credential fresh by rereading its files or running its plugin in the background. Only
/// one thread may use it, and that thread never waits for the plugin.
class Credentials {
 public:
  /// `on_plugin_exit` is called on another thread, to ask for a call of `collect`.
  Credentials(Endpoint endpoint, Credential loaded, const Clock& clock,
              std::function<void()> on_plugin_exit);

  /// Null if the request has to wait for the plugin; an error if that has just failed.
  Result<CredentialPtr> current();

  /// The server answered 401 to a request that carried `used`.
  void rejected(const CredentialPtr& used);

  /// Takes over the plugin's result, if one is ready.
  void collect();

 private:
  void reread_files();
  void start_plugin();
  void adopt(const ExecCredential& printed);

  Endpoint endpoint_;
  const Clock& clock_;
  std::function<void()> on_plugin_exit_;
  bool uses_plugin_;

  CredentialPtr current_;
  Uptime reread_at_;

  Uptime usable_until_;
  Uptime next_run_;
  Error last_failure_;
  std::future<Result<ExecCredential>> run_;
  std::jthread runner_;
};

}  // namespace plumb::kube

#pragma once

#include <list>

#include "tests/e2e/harness/scenario.hpp"

namespace plumb::e2e {

/// What a kubelet would run for one pod of the chart.
class ChartPod {
 public:
  /// Adds only what it takes to share one loopback: the listeners' addresses.
  ChartPod(sandbox::Launch launch, bool has_webhook);

  const sandbox::Process& process() const { return process_; }
  const sandbox::Port& webhook_port() const { return webhook_port_; }
  std::string metrics_address() const { return port_.address(); }
  const sandbox::Port& debug_port() const { return debug_port_; }
  kube::Response get(const std::string& path) const { return probe_.send({.path = path}); }

  /// The lines of its log that have this text.
  std::vector<std::string> logged(std::string_view text) const;

 private:
  sandbox::Launch on_loopback(sandbox::Launch launch, bool has_webhook) const;

  sandbox::Port port_;
  sandbox::Port webhook_port_;
  sandbox::Port debug_port_;
  sandbox::Client probe_;
  sandbox::Process process_;
};

/// The chart, installed by Helm in a namespace of its own, to work in the scenario's.
class Release {
 public:
  /// Changes how the program is started. The token is that of the chart's ServiceAccount.
  using Adapt = std::function<void(sandbox::Launch&, const std::string& token)>;

  /// `values` are JSON members, on top of quick intervals and `namespaces: [the scenario's]`.
  /// A second release of one scenario needs a `suffix` for its name and namespace.
  Release(const Scenario& it, std::string_view values, const std::string& suffix = "");
  Release(const Release&) = delete;
  Release& operator=(const Release&) = delete;
  /// Prints the pods' last words if the test is failing.
  ~Release();

  const kube::ObjectKey& key() const { return key_; }
  const std::list<ChartPod>& pods() const { return pods_; }
  /// The API server calls the webhook here. Its port is also the one on which the pods listen.
  sandbox::Relay& service() { return service_; }

  void upgrade(std::string_view values);
  void uninstall() const;
  /// One of the chart's templates, with the release's values and these `--set` values.
  std::string render(const std::string& file, const std::string& more_values) const;

  Document pod_template() const;

  /// Starts pods at once with the Deployment's arguments, environment and account. Each joins the
  /// Service when it passes the Deployment's readiness probe.
  void start(int count = 1, const Adapt& adapt = {});
  /// As the deletion of a pod does.
  void stop_oldest();
  /// Waits until one of its pods leads.
  const ChartPod& leader() const;

  std::string registration_path() const;
  std::string secret_path() const;
  /// The PEM in the registration.
  std::string bundle() const;
  /// The API server reaches the webhook, which answers for the scenario's namespace.
  bool is_reached() const;
  void await_reached() const;

  /// What its pods have asked of the API server.
  std::vector<AuditEntry> requests(const sandbox::AuditLog::Filter& wanted) const;
  /// They were refused nothing, and have warned of no missing right.
  void expect_enough_rights() const;
  /// Whether its account may do that, such as `{"verb": "get", "resource": "secrets"}`.
  bool may(std::string_view attributes) const;

 private:
  void helm(std::vector<std::string> arguments) const;
  sandbox::Launch launch_for(const Document& container) const;

  const Scenario& it_;
  kube::ObjectKey key_;
  sandbox::Relay service_;
  sandbox::Identity identity_;
  int started_ = 0;
  std::list<ChartPod> pods_;
};

/// A pod of a workload whose VPA says 123m, in the scenario's namespace.
Document pod_to_be_sized(const Scenario& it);
bool has_its_size(const Document& pod);

}  // namespace plumb::e2e

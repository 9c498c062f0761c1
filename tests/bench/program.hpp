#pragma once

#include "tests/bench/cluster.hpp"

namespace plumb::bench {

/// Where programs are measured.
struct Rig {
  const sandbox::Scratch& scratch;
  const Fleet& fleet;
  UsageFeed& usage;
  Cluster& cluster;
  sandbox::Authority webhook_authority{scratch, "webhook"};
};

/// One process under measurement. Its flags say only where things are.
class Program {
 public:
  struct Role {
    Path file;
    std::vector<std::string> arguments;
    std::string account;
    bool serves_webhook = false;
    std::map<std::string, std::string> environment{{"NAMESPACE", "kube-system"}};
  };

  Program(const Rig& rig, const Role& role);

  const sandbox::Launch& launch() const { return launch_; }
  const sandbox::Process& process() const { return process_; }
  const std::string& credential() const { return access_.credential; }
  const sandbox::Port& port() const { return port_; }
  const sandbox::Port& webhook_port() const { return webhook_port_; }

  /// From the listener at `--address`.
  const sandbox::Client& instrumentation() const { return probe_; }

  /// User and system time, of all its threads.
  Duration cpu_time() const;
  Amount peak_memory() const;

 private:
  sandbox::Launch launch_of(const Rig& rig, const Role& role) const;

  sandbox::Port port_;
  sandbox::Port webhook_port_;
  Cluster::Access access_;
  sandbox::Client probe_{{.server = "http://" + port_.address()}};
  sandbox::Launch launch_;
  sandbox::Process process_{launch_};
};

Program::Role plumb_role(const Path& file);

/// For service accounts of kube-system.
void grant_every_right(const Cluster& cluster, const std::vector<std::string>& accounts);

/// Also gives their accounts every right. The admission controller comes last.
std::vector<Program::Role> upstream_roles(const Cluster& cluster, const Path& folder);

/// Throws unless upstream's programs are in `folder`, and no other machine could reach them.
void expect_upstream_can_run(const Path& folder);

}  // namespace plumb::bench

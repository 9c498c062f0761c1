#pragma once

#include <gmock/gmock.h>

#include "tests/actors/model/world.hpp"

namespace plumb::model {

namespace kinds = kube::kinds;
using testing::IsEmpty;
using testing::SizeIs;

/// Every scenario is also held to the referee's invariants.
class Cluster : public testing::Test, public World {
 protected:
  /// What the default workload's usage leads to.
  static constexpr Amount settled_cpu{587};

  void TearDown() override { EXPECT_THAT(violations(), IsEmpty()); }

  /// Starts a replica and gives it the time to sync, and to lead if nobody does.
  Process& start_warm(const Machine& machine = {}) {
    auto& process = start(machine);
    run_for(1s);
    return process;
  }

  /// Deploys it and waits until its pods run.
  Workload& running(const Workload& workload = {}) {
    auto& deployed = workloads.deploy(workload);
    run_for(workload.start_time + 3s);
    return deployed;
  }

  /// `app-0` and so on, with one pod each.
  void run_fleet(int size, Workload workload = {.replicas = 1}) {
    for (int index = 0; index < size; ++index) {
      workload.name = fmt::format("app-{}", index);
      workloads.deploy(workload);
    }
    run_for(workload.start_time + 3s);
  }

  void only_recommend() {
    settings.updater.reset();
    settings.webhook.reset();
  }

  void forget_calls() { server.audit.clear(); }

  /// Those of them that the server accepted.
  std::vector<Audited> writes_to(const kube::Kind& kind) const {
    return calls([&](const Audited& call) {
      return call.is_write() && call.concerns(kind) && call.status / 100 == 2;
    });
  }

  bool has_read_usage(const Process& process) const {
    return std::ranges::any_of(server.audit, [&](const Audited& call) {
      return call.reads_usage() && call.sender == process.name() && call.status == 200;
    });
  }

  void refuse(const std::function<bool(const Call&)>& filter, const kube::Response& response) {
    server.intercept = [=](const Call& call) {
      return filter(call) ? std::optional{response} : std::nullopt;
    };
  }
};

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for this name.
inline void PrintTo(const Audited& call, std::ostream* out) {
  *out << fmt::format("{:.3f}s {} {} {}/{}: {}", to_seconds(call.at - Timeline::origin),
                      call.sender, name_of(call.method), call.address.plural, call.address.name,
                      call.status);
}

}  // namespace plumb::model

namespace plumb {

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for this name.
inline void PrintTo(const Amount& amount, std::ostream* out) { *out << amount.value; }

}  // namespace plumb

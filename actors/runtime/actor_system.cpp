#include "actors/runtime/actor_system.hpp"

#include "actors/runtime/scheduling_policy.hpp"

namespace plumb::actors {
namespace {

struct SchedulerConfig : caf::actor_system_config {
  explicit SchedulerConfig(std::size_t worker_threads) {
    load<caf::scheduler::coordinator<SchedulingPolicy>>();
    set("scheduler.max-threads", worker_threads);
    // A busy actor would otherwise keep its worker from the elector.
    set("scheduler.max-throughput", 50);
  }
};

/// The system refers to its configuration, so the two are kept together.
struct ConfiguredSystem {
  explicit ConfiguredSystem(std::size_t worker_threads) : config(worker_threads) {}

  SchedulerConfig config;
  caf::actor_system system{config};
};

}  // namespace

std::shared_ptr<caf::actor_system> start_actor_system(std::size_t worker_threads) {
  const auto configured = std::make_shared<ConfiguredSystem>(worker_threads);
  return {configured, &configured->system};
}

}  // namespace plumb::actors

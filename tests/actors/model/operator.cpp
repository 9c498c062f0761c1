#include "tests/actors/model/operator.hpp"

namespace plumb::model {
namespace {

constexpr std::array operated_kinds{&kube::kinds::deployment, &kube::kinds::stateful_set,
                                    &kube::kinds::stateful_set, &kube::kinds::daemon_set};

Workload any_workload(Timeline& time, std::string name) {
  Workload workload{.name = std::move(name),
                    .replicas = 3 + static_cast<int>(time.below(4)),
                    .mode = time.chance(0.6) ? "Recreate" : "InPlaceOrRecreate",
                    .start_time = time.between(1s, 6s),
                    .kind = operated_kinds[time.below(operated_kinds.size())],
                    .min_ready = time.chance(0.5) ? 10s : 0s,
                    .restarts_on_resize = time.chance(0.75)};
  workload.is_ordered = workload.kind == &kube::kinds::stateful_set && time.chance(0.5);
  workload.updates_on_delete = workload.kind != &kube::kinds::deployment && time.chance(0.3);
  workload.own_nodes = workload.kind == &kube::kinds::daemon_set ? workload.replicas : 2;
  if (time.chance(0.5)) workload.min_available = workload.replicas - 1;
  return workload;
}

std::string describe_workload(const Workload& workload) {
  return fmt::format("{} is a {} of {} in {}: minReadySeconds {}{}{}{}{}", workload.name,
                     workload.kind->name, workload.replicas, workload.mode,
                     workload.min_ready.count(), workload.is_ordered ? ", OrderedReady" : "",
                     workload.updates_on_delete ? ", OnDelete" : "",
                     workload.restarts_on_resize ? ", RestartContainer" : "",
                     workload.min_available ? ", PodDisruptionBudget" : "");
}

}  // namespace

Operator::Operator(World& world, std::string name, Duration longest_outage)
    : world_(world),
      workload_(world.workloads.deploy(any_workload(world.time, std::move(name)))),
      longest_outage_(longest_outage) {
  world_.trace(describe_workload(workload_));
  raise_minimum();
}

void Operator::act() {
  using Deed = void (Operator::*)();
  static constexpr auto deeds = std::to_array<std::pair<std::string_view, Deed>>({
      {"a release", &Operator::release},
      {"a release", &Operator::release},
      {"a rollback", &Operator::roll_back},
      {"a new partition", &Operator::move_partition},
      {"a closed node", &Operator::close_a_node},
      {"every node closed", &Operator::close_every_node},
      {"every node opened", &Operator::open_every_node},
      {"a new budget", &Operator::change_budget},
      {"failing probes", &Operator::fail_probes},
      {"failing probes", &Operator::fail_probes},
      {"an OOM kill", &Operator::kill_a_pod},
      {"every remedy", &Operator::apply_remedies},
      {"every remedy", &Operator::apply_remedies},
  });
  const auto& [name, deed] = deeds[world_.time.below(deeds.size())];
  world_.trace(fmt::format("{} for {}", name, workload_.name));
  std::invoke(deed, this);
  if (world_.time.chance(0.6)) raise_minimum();
}

void Operator::raise_minimum() {
  const Amount least{std::max<std::int64_t>(workload_.least_cpu.value, 600) * 6 / 5};
  world_.trace(fmt::format("{} needs {}m", workload_.name, least.value));
  world_.workloads.demand(workload_, {.cpu = least});
}

void Operator::release() {
  auto& owner = world_.workloads.owner_of(workload_);
  owner.release(world_.time.chance(0.4));
  world_.trace(fmt::format("revision {} is {}", owner.latest().number,
                           owner.latest().is_bad ? "bad" : "good"));
}

void Operator::roll_back() { world_.workloads.owner_of(workload_).roll_back(); }

void Operator::move_partition() {
  workload_.partition = below(workload_.replicas + 1);
  world_.workloads.publish(workload_);
}

void Operator::close_a_node() {
  const auto state = world_.time.chance(0.3) ? Nodes::State::cordoned : Nodes::State::tainted;
  world_.workloads.nodes().set(workload_, below(workload_.own_nodes), state);
}

void Operator::close_every_node() { set_every_node(Nodes::State::cordoned); }
void Operator::open_every_node() { set_every_node(Nodes::State::open); }

void Operator::set_every_node(Nodes::State state) {
  for (int node = 0; node < workload_.own_nodes; ++node)
    world_.workloads.nodes().set(workload_, node, state);
}

void Operator::change_budget() {
  if (!workload_.min_available) return;
  workload_.min_available = workload_.replicas - below(3);
  world_.workloads.publish(workload_);
}

/// Of all its pods, as when a quorum is lost, or of some.
void Operator::fail_probes() {
  const double share = world_.time.chance(0.4) ? 1 : 0.3;
  const auto span = world_.time.between(1s, longest_outage_);
  for (const auto& pod : world_.workloads.pods_of(workload_)) {
    if (world_.time.chance(share)) world_.workloads.kubelets().fail_probe(pod, span);
  }
}

void Operator::kill_a_pod() {
  const auto pods = world_.workloads.pods_of(workload_);
  if (pods.empty()) return;
  const auto& pod = pods[world_.time.below(pods.size())];
  if (world_.workloads.pods().at(pod).is_available())
    world_.workloads.kubelets().oom_kill(pod, world_.time.between(1s, longest_outage_));
}

void Operator::apply_remedies() {
  open_every_node();
  workload_.partition = 0;
  if (workload_.min_available) workload_.min_available = workload_.replicas - 1;
  world_.workloads.publish(workload_);
  auto& owner = world_.workloads.owner_of(workload_);
  if (owner.latest().is_bad) owner.roll_back();
  if (owner.latest().is_bad) owner.release();
  // A pod that is in admission just now still has the old revision. A StatefulSet waits for a bad
  // pod until somebody deletes it.
  world_.time.after(3s, [this, &owner] {
    for (const auto* pod : world_.workloads.kubelets().of(workload_)) {
      const bool stays = workload_.updates_on_delete ||
                         (pod->made_from.is_bad && workload_.kind == &kube::kinds::stateful_set);
      if (stays && pod->made_from != owner.latest())
        world_.workloads.kubelets().terminate(pod->name);
    }
  });
}

int Operator::below(int bound) {
  return static_cast<int>(world_.time.below(static_cast<std::size_t>(bound)));
}

bool Operator::is_sized() const {
  const auto& workloads = world_.workloads;
  return workloads.available(workload_) == workload_.replicas &&
         std::ranges::all_of(workloads.kubelets().of(workload_), [&](const Pod* pod) {
           return pod->requests.cpu >= workload_.least_cpu &&
                  pod->made_from == workloads.owner_of(workload_).latest();
         });
}

void Operator::expect_every_pod_sized(Duration within, Verdict& verdict) {
  const auto said = [this](std::string_view type) {
    return condition_message(world_.store, workload_.name, type);
  };
  // Replacements that no webhook was there to size may have earned a long pause.
  if (!world_.run_until([this] { return is_sized(); }, within) && said("EvictionBackoff").empty()) {
    verdict.violations.push_back(fmt::format("{}, and is not brought to its size; it is held: {:?}",
                                             describe_workload(workload_), said("UpdateHeld")));
  }
  const auto done = std::ranges::count_if(world_.server.audit, [this](const Audited& call) {
    return call.is_disruption() && call.status / 100 == 2 &&
           call.address.name.starts_with(workload_.name);
  });
  for (const auto* kind : operated_kinds) {
    verdict.faults.try_emplace(fmt::format("evictions and resizes in a {}", kind->name));
  }
  verdict.faults[fmt::format("evictions and resizes in a {}", workload_.kind->name)] +=
      static_cast<int>(done);
}

}  // namespace plumb::model

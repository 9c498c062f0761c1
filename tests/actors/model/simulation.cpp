#include "tests/actors/model/simulation.hpp"

#include "kube/api/object.hpp"
#include "tests/actors/model/operator.hpp"

namespace plumb::model {
namespace {

constexpr Duration storm_lasts = 4min;
constexpr Duration settling_takes = 2min;
constexpr Duration calm_lasts = 1min;

/// Leases have five seconds between the renew deadline and their end. A write may use three of them
/// inside the server, and clocks that are 1% off use some more.
constexpr Duration longest_request_delay = 1500ms;

class Simulation : World {
 public:
  Simulation(std::uint64_t seed, Defect defect) : World(seed), seed_(seed), defect_(defect) {
    settings.recommender->interval = settings.updater->interval = 15s;
    server.collections.largest_page = 5;
    for (const auto* mode : {"Recreate", "InPlaceOrRecreate"}) deploy(mode);
    if (seed % 3 == 0) add_other_tenants();
    if (seed % 3 == 1) {
      // So low that it is reached.
      settings.updater->actions_per_second = 0.2;
      settings.updater->burst = 2;
    }
    server.intercept = std::bind_front(&Simulation::intercept, this);
    run_for(30s);
    for (auto& replica : replicas_) replica = &start_replica();
  }

  Verdict run() {
    while (time.elapsed() < storm_lasts) {
      run_for(time.between(0s, 12s));
      if (time.chance(0.4)) stir();
      if (time.chance(0.4)) operator_.act();
      strike();
    }
    operator_.apply_remedies();
    run_for(settling_takes);
    expect_recovery();
    operator_.expect_every_pod_sized(5min, verdict_);
    expect_settled_pods_left_alone();
    if (has_other_tenants_) expect_service_on_time();
    return conclude();
  }

 private:
  struct Tenant {
    Workload* workload = nullptr;
    /// What its pods use, before noise.
    Size level{{300}, mebibytes(400)};
  };

  void deploy(const std::string& mode) {
    auto& tenant = tenants_.emplace_back();
    const auto usage = [this, &tenant](int replica, Duration elapsed) {
      const auto noise = stable_hash(fmt::format("{} {} {}", seed_, replica, elapsed.count())) % 11;
      const auto percent = static_cast<std::int64_t>(95 + noise);
      return Size{{tenant.level.cpu.value * percent / 100},
                  {tenant.level.memory.value * percent / 100}};
    };
    tenant.workload = &workloads.deploy({.name = fmt::format("app-{}", tenants_.size()),
                                         .replicas = 2 + static_cast<int>(time.below(4)),
                                         .mode = mode,
                                         .usage = usage,
                                         .start_time = time.between(1s, 15s)});
  }

  /// One has paused its namespace. The other's pods are killed all the time, and half of its
  /// objects are too large to be stored.
  void add_other_tenants() {
    has_other_tenants_ = true;
    store.put(address_of(kube::kinds::name_space, "paused", ""),
              Document::parse(R"({"metadata":{"annotations":{"plumb.vpa/paused":"true"}}})"));
    workloads.deploy({.name = "kept", .mode = "Recreate", .ns = "paused"});
    for (const auto* name : {"large-1", "large-2", "killed-1", "killed-2"}) {
      const auto& workload =
          workloads.deploy({.name = name, .mode = "InPlaceOrRecreate", .ns = "noisy"});
      time.every(10s, [this, &workload] {
        for (const auto& pod : workloads.pods_of(workload)) {
          if (workloads.pods().at(pod).is_ready) workloads.oom_kill(pod);
        }
      });
    }
  }

  std::optional<kube::Response> intercept(const Call& call) {
    if (call.is_write() && call.address.name.starts_with("large-")) return refusal(500);
    // The Lease has a Role of its own.
    if (lacks_rbac_ && !call.concerns(kube::kinds::lease)) return refusal(403);
    if (!is_refusing_ || time.chance(0.5)) return std::nullopt;
    auto response = refusal(time.chance(0.5) ? 429 : 500);
    if (response.status == 429) response.retry_after = 1s;
    return response;
  }

  Process& start_replica() {
    auto& process = start({.clock_rate = 0.99 + 0.001 * static_cast<double>(time.below(21)),
                           .clock_skew = time.between(-5s, 5s),
                           .clock_stops_when_frozen = defect_ == Defect::clock_stops_when_frozen});
    process.link().ignores_fences = defect_ == Defect::transport_ignores_fences;
    return process;
  }

  /// Gives the leader something to write.
  void stir() {
    auto& tenant = tenants_[time.below(tenants_.size())];
    const auto pods = workloads.pods_of(*tenant.workload);
    if (time.chance(0.5)) {
      trace("usage rises in " + tenant.workload->name);
      tenant.level.memory.value += tenant.level.memory.value / 2;
    } else if (time.chance(0.2)) {
      trace("rollout of " + tenant.workload->name);
      workloads.roll_out(*tenant.workload);
    } else if (!pods.empty()) {
      const auto& pod = pods[time.below(pods.size())];
      trace("OOM kill in " + pod);
      if (workloads.pods().at(pod).is_ready) workloads.oom_kill(pod);
    }
  }

  void strike() {
    using Fault = void (Simulation::*)(Process&);
    static constexpr auto faults = std::to_array<std::pair<std::string_view, Fault>>({
        {"crash", &Simulation::crash},
        {"retirement", &Simulation::retire},
        {"freeze", &Simulation::freeze},
        {"partition", &Simulation::partition},
        {"delay", &Simulation::delay},
        {"watch lag", &Simulation::lag_a_watch},
        {"reply loss", &Simulation::lose_replies},
        {"refusals", &Simulation::refuse},
        {"stalls", &Simulation::stall},
        {"server restart", &Simulation::restart_server},
        {"loss of RBAC", &Simulation::revoke_rbac},
        {"restore of etcd", &Simulation::restore_checkpoints},
    });
    auto* victim = time.chance(0.6) ? leader() : nullptr;
    if (!victim) victim = replicas_[time.below(replicas_.size())];
    if (!victim->is_alive() || victim->is_frozen()) return;
    const auto& [name, fault] = faults[time.below(faults.size())];
    trace(fmt::format("fault: {} at {}", name, victim->name()));
    verdict_.faults[fmt::format("{} at a leader", name)] += victim->leads() ? 1 : 0;
    std::invoke(fault, this, *victim);
  }

  /// Faults outlast a Lease about half of the time.
  void until_later(std::function<void()> end) { time.after(time.between(1s, 30s), std::move(end)); }

  void replace_later(Process& victim) {
    time.after(time.between(8s, 20s), [this, &victim] {
      victim.kill();
      auto* const place = std::ranges::find(replicas_, &victim);
      if (place != replicas_.end()) *place = &start_replica();
    });
  }

  void crash(Process& victim) {
    victim.kill();
    replace_later(victim);
  }

  void retire(Process& victim) {
    victim.terminate();
    replace_later(victim);
  }

  void freeze(Process& victim) {
    victim.freeze();
    until_later([&victim] { victim.thaw(); });
  }

  void partition(Process& victim) {
    victim.partition();
    until_later([&victim] { victim.partition(false); });
  }

  void delay(Process& victim) {
    auto& weather = victim.link().weather;
    weather.request_delay = longest_request_delay;
    weather.reply_delay = time.between(2ms, 8s);
    until_later([&weather] { weather.request_delay = weather.reply_delay = 2ms; });
  }

  void lag_a_watch(Process& victim) {
    constexpr std::array kinds{
        &kube::kinds::pod,        &kube::kinds::vpa,         &kube::kinds::checkpoint,
        &kube::kinds::lease,      &kube::kinds::replica_set, &kube::kinds::stateful_set,
        &kube::kinds::daemon_set, &kube::kinds::node,        &kube::kinds::disruption_budget};
    const auto* const kind = time.chance(0.3) ? &kube::kinds::pod : kinds[time.below(kinds.size())];
    const std::string plural{kind->plural};
    auto& lags = victim.link().weather.watch_lag;
    lags[plural] = time.between(1s, 25s);
    until_later([&lags, plural] { lags.erase(plural); });
  }

  void lose_replies(Process& victim) {
    auto& weather = victim.link().weather;
    weather.reply_loss = 0.4;
    until_later([&weather] { weather.reply_loss = 0; });
  }

  void refuse(Process&) {
    is_refusing_ = true;
    until_later([this] { is_refusing_ = false; });
  }

  void revoke_rbac(Process&) {
    lacks_rbac_ = true;
    server.collections.break_watches();
    until_later([this] { lacks_rbac_ = false; });
  }

  void restore_checkpoints(Process&) {
    const auto checkpoints = address_of(kube::kinds::checkpoint, "", "");
    until_later([this, checkpoints, snapshot = store.list(checkpoints)] {
      store.restore(checkpoints, snapshot);
      server.go_down(time.between(0s, 5s));
    });
  }

  void stall(Process&) {
    server.stall = [this](const Call&) { return time.chance(0.5) ? time.between(0s, 25s) : 0s; };
    until_later([this] { server.stall = nullptr; });
  }

  void restart_server(Process&) {
    server.go_down(time.between(0s, 20s));
    store.compact();
  }

  /// Replacements that no webhook was there to size may have earned a long pause.
  bool is_up_to_size(const Workload& workload) const {
    if (workloads.available(workload) < workload.replicas) return false;
    if (!condition_message(store, workload.name, "EvictionBackoff").empty()) return true;
    const auto stored = store.find(address_of(kube::kinds::vpa, workload.name));
    const auto vpa = kube::parse_as<kube::VpaPtr>(kube::kinds::vpa, stored->text).value();
    const auto least = kube::amount_in(vpa->recommendation().at(0).lower_bound, Resource::memory);
    return std::ranges::all_of(workloads.pods_of(workload), [&](const std::string& pod) {
      return workloads.pods().at(pod).requests.memory >= least;
    });
  }

  void expect_recovery() {
    if (!leader()) verdict_.violations.emplace_back("nobody leads after the faults have ended");
    for (const auto& [workload, level] : tenants_) {
      const auto checkpoint = saved(workload->name + "-app");
      if (checkpoint.last_sample < time.now() - 1min ||
          checkpoint.highest_peak.value < level.memory.value * 95 / 100) {
        verdict_.violations.push_back(workload->name + " is not being saved");
      }
      if (!run_until(std::bind_front(&Simulation::is_up_to_size, this, std::cref(*workload)),
                     1min)) {
        verdict_.violations.push_back(workload->name + " is not being brought to its size");
      }
    }
  }

  /// Others may still be brought to their targets, as the bounds of a young history narrow.
  bool has_settled(const Pod& pod) const {
    const auto wanted = target(pod.workload->name);
    return std::ranges::all_of(all_resources, [&](Resource resource) {
      return std::abs(pod.requests[resource].value - wanted[resource].value) <
             wanted[resource].value / 10;
    });
  }

  void expect_settled_pods_left_alone() {
    auto settled = workloads.pods();
    std::erase_if(settled, [this](const auto& pod) {
      return pod.second.workload->ns != Workload{}.ns || !has_settled(pod.second);
    });
    verdict_.faults["pods that settled"] = static_cast<int>(settled.size());
    const auto since = time.now();
    run_for(calm_lasts);
    // Noise can still bring a new peak, and with it a higher target.
    std::erase_if(settled, [this](const auto& entry) {
      const auto& pod = entry.second;
      return !has_settled(pod) && target(pod.workload->name).memory > pod.requests.memory;
    });
    for (const auto& call : calls(&Call::is_disruption)) {
      if (call.at < since || !settled.contains(call.address.name)) continue;
      verdict_.violations.push_back(call.address.name + " had settled, and was disrupted");
    }
  }

  /// Usage is scraped and read every 15 s.
  void expect_service_on_time() {
    auto& [workload, level] = tenants_.back();
    const auto before = target(workload->name).memory;
    level.memory.value = before.value * 2;
    const auto is_raised = [&, &name = workload->name] {
      return target(name).memory > before && saved(name + "-app").highest_peak > before;
    };
    if (!run_until(is_raised, 32s))
      verdict_.violations.push_back(workload->name + " was served late");
  }

  Verdict conclude() {
    std::ranges::copy(violations(), std::back_inserter(verdict_.violations));
    auto& faults = verdict_.faults;
    for (auto& process : processes) {
      const auto& tally = process.link().tally;
      faults["requests held by a partition"] += tally.held_by_partition;
      faults["requests delayed"] += tally.delayed;
      faults["watch events delayed"] += tally.lagged;
      faults["replies lost"] += tally.lost_replies;
      faults["requests ended by a fence"] += tally.fenced;
      faults["terms lost by a live replica"] +=
          process.is_alive() && process.metrics()(metric::leader_transitions).Value() > 1 ? 1 : 0;
    }
    for (const int status : {0, 403, 409, 410, 429, 500, 504}) {
      faults[fmt::format("answers with status {}", status)] =
          static_cast<int>(std::ranges::count(server.audit, status, &Audited::status));
    }
    faults["evictions and resizes"] = referee.disruptions();
    verdict_.fingerprint = stable_hash(
        fmt::format("{} {} {}", server.audit.size(), store.version(), time.below(1'000'000)));
    return std::move(verdict_);
  }

  std::uint64_t seed_;
  Defect defect_;
  std::deque<Tenant> tenants_;
  Operator operator_{*this, "operated", 30s};
  std::array<Process*, 3> replicas_{};
  bool has_other_tenants_ = false;
  bool is_refusing_ = false;
  bool lacks_rbac_ = false;
  Verdict verdict_;
};

}  // namespace

Verdict simulate(std::uint64_t seed, Defect defect) { return Simulation{seed, defect}.run(); }

}  // namespace plumb::model

#include "tests/chaos/chaos.hpp"

#include <csignal>
#include <random>

#include "tests/chaos/tenants.hpp"
#include "tests/sandbox/leadership.hpp"

namespace plumb::chaos {
namespace {

using sandbox::AuditEntry;
using sandbox::now;
using sandbox::Relay;

constexpr Duration lease_duration = 4s;

/// History fades in seconds, so that targets keep moving and pods keep being updated.
const sandbox::Flags restless{
    {"cpu-histogram-decay-half-life", "5s"},
    {"memory-histogram-decay-half-life", "20s"},
    {"confidence-interval-cpu", "2s"},
    {"confidence-interval-memory", "2s"},
    {"memory-aggregation-interval", "20s"},
    {"min-history", "10s"},
    {"trial-duration", "5s"},
    {"webhook-timeout-seconds", "2"},
    {"webhook-drain-time", "1s"},
    {"leader-elect-lease-duration", kube::format_duration(lease_duration)}};

void let_pass(Duration span) {
  const auto end = now() + span;
  sandbox::wait_until("the time is up", [&] { return now() >= end; });
}

class Chaos {
 public:
  explicit Chaos(const Options& options)
      : options_(options), random_(static_cast<std::uint64_t>(options.seed)) {
    for (auto& member : members_) {
      member.network.add_backend(control_plane().port().number());
      replace(member);
    }
  }

  bool run() {
    try {
      await_work();
      while (now() < began_ + options_.minutes * 1min) strike();
    } catch (const sandbox::Failure& failure) {
      referee_.note(fmt::format("{}\n{}", failure.what(), scenario_.report()));
      for (const auto& member : members_)
        fmt::print("{}\n\n", member.replica->process().last_words());
    }
    for (auto& member : members_) {
      revive(member);
      referee_.read_log(*member.replica);
    }
    for (const auto& write : writes_without_lease(control_plane().audit(), {}, lease_duration)) {
      referee_.note(write);
    }
    summarise();
    return referee_.violations() == 0;
  }

 private:
  struct Member {
    Relay network;
    std::optional<sandbox::Replica> replica;
  };

  struct Fault {
    std::string_view name;
    /// Returns once it is over.
    void (Chaos::*inflict)(Member&, Duration);
    bool hits_one_replica = true;
  };

  sandbox::ControlPlane& control_plane() { return stage_.cluster.control_plane; }
  std::size_t below(std::size_t bound) { return random_() % bound; }

  void strike() {
    static constexpr auto faults = std::to_array<Fault>({
        {"SIGKILL", &Chaos::kill},
        {"SIGTERM", &Chaos::terminate},
        {"freeze", &Chaos::freeze},
        {"partition", &Chaos::partition},
        {"API server restart", &Chaos::restart_api_server, false},
        {"etcd restart", &Chaos::restart_etcd, false},
        {"metrics outage", &Chaos::stop_metrics, false},
    });
    tenants_.act();
    let_pass(below(4000) * 1ms);

    const auto& fault = faults.at(below(faults.size()));
    // Two faults in three are aimed at the leader.
    const auto places_after_leader = below(3) / 2 * (1 + below(2));
    auto& victim = members_.at((leader_index() + places_after_leader) % members_.size());
    const auto credential = victim.replica->credential();
    const auto struck = now();
    (this->*fault.inflict)(victim, 1s + below(8000) * 1ms);
    const auto healed = now();
    const auto resumed = await_work();
    tenants_.await_effect();

    std::string what{fault.name};
    std::optional<Duration> took;
    if (!fault.hits_one_replica) {
      what += ", from its end until a write";
      took = resumed - healed;
    } else if (places_after_leader > 0) {
      what += " of a standby";
    } else {
      took = failover_time(credential, struck);
      what += took ? " of the leader, until another reads usage" : " of the leader, who stayed";
    }
    fmt::print("{:6.0f} s  {}{}\n", to_seconds(struck - began_), what,
               took ? fmt::format(": {:.2f} s", to_seconds(*took)) : "");
    if (took) times_[what].push_back(*took);
  }

  void kill(Member& member, Duration span) { stop(member, SIGKILL, 128 + SIGKILL, span); }
  void terminate(Member& member, Duration span) { stop(member, SIGTERM, 0, span); }

  void stop(Member& member, int signal, int expected_status, Duration span) {
    const auto& process = member.replica->process();
    process.signal(signal);
    if (const auto status = process.wait(); status != expected_status) {
      referee_.note(fmt::format("signal {} ended a replica with status {}:\n{}", signal, status,
                                process.last_words()));
    }
    let_pass(span / 4);
    replace(member);
  }

  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): it is one of a table.
  void freeze(Member& member, Duration span) {
    member.replica->process().signal(SIGSTOP);
    let_pass(span);
    member.replica->process().signal(SIGCONT);
  }

  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): it is one of a table.
  void partition(Member& member, Duration span) {
    member.network.set_flow(Relay::Flow::stalled);
    let_pass(span);
    // What was sent in good time would arrive now, and no fence can call it back.
    member.network.drop_connections();
    member.network.set_flow(Relay::Flow::open);
  }

  void restart_api_server(Member&, Duration span) {
    control_plane().stop_api_server();
    let_pass(span / 2);
    control_plane().start_api_server();
  }

  void restart_etcd(Member&, Duration span) {
    control_plane().stop_etcd();
    let_pass(span / 2);
    control_plane().start_etcd();
  }

  void stop_metrics(Member&, Duration span) {
    stage_.cluster.metrics.set_down(true);
    let_pass(span);
    stage_.cluster.metrics.set_down(false);
  }

  void replace(Member& member) {
    if (member.replica) referee_.read_log(*member.replica);
    member.replica.emplace(stage_.cluster, sandbox::ReplicaOptions{.flags = restless,
                                                                   .network = &member.network,
                                                                   .program = options_.plumb});
  }

  void revive(Member& member) {
    const auto& process = member.replica->process();
    const auto status = process.exit_status();
    if (!status) return;
    referee_.note(
        fmt::format("a replica exited with status {}:\n{}", *status, process.last_words()));
    replace(member);
  }

  /// Waits until all replicas are ready and one has written something. Returns when it did so.
  Time await_work() {
    const auto since = now();
    std::vector<AuditEntry> writes;
    sandbox::wait_until("all replicas are ready, and one is at work", [&] {
      for (auto& member : members_) revive(member);
      writes = control_plane().audit().entries([&](const AuditEntry& entry) {
        return entry.received >= since && entry.is_leader_write() && entry.succeeded();
      });
      return !writes.empty() && std::ranges::all_of(members_, [](const Member& member) {
        return member.replica->get("/readyz").ok();
      });
    });
    return writes.front().received;
  }

  std::size_t leader_index() {
    const auto renewals = control_plane().audit().entries(sandbox::is_lease_write);
    if (renewals.empty()) throw sandbox::Failure("no replica has ever held the Lease");
    const auto& holder = renewals.back().credential;
    const auto* const leader = std::ranges::find(
        members_, holder, [](const Member& member) { return member.replica->credential(); });
    return static_cast<std::size_t>(leader - members_.begin());
  }

  std::optional<Duration> failover_time(const std::string& former, Time struck) {
    const auto reads = control_plane().audit().entries([&](const AuditEntry& entry) {
      return entry.received >= struck && entry.is_usage_read() && entry.credential != former;
    });
    if (reads.empty()) return std::nullopt;
    return reads.front().received - struck;
  }

  void summarise() {
    fmt::print("\nWith a lease of {} and intervals of 1s:\n",
               kube::format_duration(lease_duration));
    for (auto& [what, times] : times_) {
      std::ranges::sort(times);
      fmt::print("  {:52} {:3} times, median {:5.2f} s, longest {:5.2f} s\n", what, times.size(),
                 to_seconds(times[times.size() / 2]), to_seconds(times.back()));
    }
    fmt::print("{}\n", tenants_.summary(referee_));
    fmt::print("{} evictions, {} resizes, {} violations; seed {}\n", scenario_.evictions().size(),
               scenario_.attempts("pods/resize").size(), referee_.violations(), options_.seed);
  }

  const Options& options_;
  std::mt19937_64 random_;
  e2e::Stage stage_{{.nodes = {.count = 12}, .hpa_controller = sandbox::HpaController::quick}};
  e2e::Scenario scenario_{stage_, "chaos"};
  Tenants tenants_{scenario_, options_.plumb, random_};
  Referee referee_{scenario_, tenants_.fixed_workloads()};
  std::array<Member, 3> members_;
  Time began_ = now();
  std::map<std::string, std::vector<Duration>> times_;
};

}  // namespace

bool run_chaos(const Options& options) { return Chaos{options}.run(); }

}  // namespace plumb::chaos

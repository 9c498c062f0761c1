#pragma once

#include "tests/e2e/harness/suite.hpp"
#include "tests/sandbox/leadership.hpp"

namespace plumb::e2e {

/// The replicas of `plumb run` in one scenario, and a workload `web` whose target rests on a peak
/// that is over. Whoever loses its history lowers that target.
class Drill {
 public:
  enum class Timing : std::uint8_t {
    short_lease,
    /// It never runs out while a test looks on.
    long_lease,
    plumb_default,
  };

  /// `usual`, unless PLUMB_DEFAULT_TIMING is set to get figures that hold in production.
  static Timing measurable(Timing usual);

  /// Starts a leader.
  Drill(Scenario& it, Timing timing, const ReplicaOptions& leader_options = {});

  const Workload& web() const { return web_; }
  const Replica& leader() const { return leader_; }
  Duration lease_duration() const;

  /// Returns once it is ready.
  const Replica& start(ReplicaOptions options = {}) const;

  /// As if it had never been held. Only a replica that starts afterwards will believe that.
  void forget_lease() const;

  /// The next read of usage will raise the target.
  void raise_usage();
  /// Raises the target, has `replica` publish and save it, and lowers the usage again.
  void expect_recommending(const Replica& replica);
  void await_raised_target();

  /// Waits until the history has grown, and checks all the while that nothing of it is lost.
  void expect_history_kept() const;
  void expect_target_kept() const;
  void expect_one_writer() const;

  /// The replica's webhook, called directly, gives a pod of `web` another size.
  void expect_admitting(const Replica& replica) const;

 private:
  Document saved_history() const;

  Scenario& it_;
  Timing timing_;
  Time began_ = sandbox::now();
  Workload web_{.kind = &kinds::replica_set, .replicas = 2, .usage = steady_usage};
  Amount peak_{std::int64_t{500} << 20};
  kube::ResourceList target_;
  Document history_;
  const Replica& leader_;
};

/// When the API server received it. `what` completes "until the replica".
Time await_request(const Replica& replica, std::string_view what, Time since,
                   const sandbox::AuditLog::Filter& wanted);
bool is_status_write(const AuditEntry& entry);
bool is_checkpoint_write(const AuditEntry& entry);

void await_leading(const Replica& replica, bool leads = true);

/// Times are for people to read. No test depends on them.
void print_time(std::string_view what, Duration span);

void add_outage_cases(Suite& suite);
void add_history_cases(Suite& suite);

}  // namespace plumb::e2e

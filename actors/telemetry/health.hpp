#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "kube/client/clock.hpp"

namespace plumb::actors {

/// The state behind the liveness and readiness probes. Thread-safe.
class Health {
 public:
  /// While it exists, the liveness probe fails if `note_activity` is not called within the timeout.
  class Watchdog {
   public:
    Watchdog(std::string_view part, Duration timeout, const kube::Clock& clock)
        : part_(part), timeout_(timeout), clock_(clock), last_(clock.uptime()) {}

    void note_activity() { last_ = clock_.uptime(); }
    Result<> check() const;

   private:
    std::string_view part_;
    Duration timeout_;
    const kube::Clock& clock_;
    std::atomic<Uptime> last_;
  };

  explicit Health(const kube::Clock& clock) : clock_(clock) {}

  /// `part` must point to a static string.
  std::shared_ptr<Watchdog> add_watchdog(std::string_view part, Duration timeout);

  /// An error means a fault that a restart may fix.
  void set_liveness(Result<> liveness);

  /// Fails after such an error, or if a watchdog has expired. An unreachable API server is not a
  /// failure.
  Result<> check_alive();

  /// An error says what the part is waiting for.
  void set_readiness(std::string_view part, Result<> readiness);
  Result<> check_ready();

 private:
  const kube::Clock& clock_;
  std::mutex mutex_;
  std::vector<std::weak_ptr<const Watchdog>> watchdogs_;
  Result<> liveness_;
  std::map<std::string_view, Error> unready_;
};

}  // namespace plumb::actors

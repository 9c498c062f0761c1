#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "kube/client/clock.hpp"

namespace plumb::actors {

/// What the probes answer. Safe between threads.
class Health {
 public:
  /// A part of the program that must show life now and then, for as long as this exists.
  class Pulse {
   public:
    Pulse(std::string_view part, Duration patience, const kube::Clock& clock)
        : part_(part), patience_(patience), clock_(clock), last_(clock.uptime()) {}

    void beat() { last_ = clock_.uptime(); }
    Result<> check() const;

   private:
    std::string_view part_;
    Duration patience_;
    const kube::Clock& clock_;
    std::atomic<Uptime> last_;
  };

  explicit Health(const kube::Clock& clock) : clock_(clock) {}

  /// `part` names static text.
  std::shared_ptr<Pulse> expect_pulse(std::string_view part, Duration patience);

  /// An error is a fault that a restart may mend.
  void set_liveness(Result<> liveness);

  /// Fails with that, or if some part is stuck. A part that only cannot reach the API server is
  /// not.
  Result<> check_alive();

  /// An error says what the part is waiting for.
  void set_readiness(std::string_view part, Result<> readiness);
  Result<> check_ready();

 private:
  const kube::Clock& clock_;
  std::mutex mutex_;
  std::vector<std::weak_ptr<const Pulse>> pulses_;
  Result<> liveness_;
  std::map<std::string_view, Error> unready_;
};

}  // namespace plumb::actors

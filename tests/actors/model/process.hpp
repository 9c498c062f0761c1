#pragma once

#include "actors/replica.hpp"
#include "tests/actors/model/link.hpp"
#include "tests/actors/model/rbac_check.hpp"

namespace plumb::model {

struct Machine {
  double clock_rate = 1;
  Duration clock_skew{};
  /// A planted defect: uptime that does not count a freeze keeps a fence open.
  bool clock_stops_when_frozen = false;
};

/// One run of the program: the real actors on a scheduler and a clock of their own. Its actors take
/// turns in a seeded order. The object outlives the run, so that its metrics can still be read.
class Process {
 public:
  Process(Timeline& time, ApiServer& server, Settings settings, const Machine& machine);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// As SIGKILL, SIGTERM, SIGSTOP and SIGCONT.
  void kill();
  void terminate();
  void freeze();
  void thaw();

  void partition(bool is_partitioned = true);

  void review(const std::string& review, const ApiServer::OnVerdict& answer);

  const std::string& name() const { return settings_.host_name; }
  bool is_alive() const { return actors_ != nullptr; }
  bool is_frozen() const { return frozen_since_.has_value(); }
  /// Whether a Service would send it reviews.
  bool serves_webhook();
  /// Whether it believes so.
  bool leads() { return is_alive() && metrics()(metric::leader).Value() > 0; }
  /// Whether an actor without which nothing works has died.
  bool has_failed() const { return has_failed_; }
  std::size_t live_actors() const;
  /// CAF cannot cancel a timer, so each takes memory until it is due.
  std::size_t pending_timers() const;

  actors::Metrics& metrics() { return runtime_.metrics; }
  actors::Health& health() { return runtime_.health; }
  tracing::Tracer& tracer() { return runtime_.tracer; }
  Link& link() { return link_; }
  const RbacCheck& rbac() const { return rbac_; }

  /// Actors of this name get no more turns, until another name is given.
  void jam(std::string actor);
  /// From now on, actors of this name fail at their first turn.
  void make_fail(std::string actor) { failing_ = std::move(actor); }

 private:
  struct Actors;

  void wake_at(Time time);
  void run();
  bool run_one_actor();

  Timeline& time_;
  Settings settings_;
  RbacCheck rbac_{settings_};
  Machine machine_;
  LocalClock clock_;
  actors::Runtime runtime_;
  Link link_;
  std::unique_ptr<Actors> actors_;
  Time next_run_ = Time::max();
  std::optional<Time> frozen_since_;
  std::string jammed_;
  std::string failing_;
  bool has_failed_ = false;
};

}  // namespace plumb::model

#include "tests/actors/model/process.hpp"

#include <caf/scheduler/test_coordinator.hpp>

#include "messages/caf.hpp"

namespace plumb::model {

struct Process::Actors {
  class LastingCertificate final : public actors::ServingCertificate {
   public:
    Result<bool> reload() override { return false; }
    Time expires() const override { return Timeline::origin + 24h * 365; }
    Result<std::string> authority() const override { return "an authority"; }
  };

  struct TestingConfig : caf::actor_system_config {
    TestingConfig() { set("scheduler.policy", caf::atom("testing")); }
  };

  LastingCertificate certificate;
  TestingConfig config;
  caf::actor_system system{config};
  caf::scheduler::test_coordinator& scheduler =
      dynamic_cast<caf::scheduler::test_coordinator&>(system.scheduler());
  std::unique_ptr<actors::Replica> replica;
};

Process::Process(Timeline& time, ApiServer& server, Settings settings, const Machine& machine)
    : time_(time),
      settings_(std::move(settings)),
      machine_(machine),
      clock_(time, machine.clock_rate, machine.clock_skew),
      runtime_(clock_, time.below(1'000'000'000)),
      link_(time, server, clock_, name(), [this](Time due) { wake_at(due); }),
      actors_(std::make_unique<Actors>()) {
  link_.on_send = [this](const Call& call) { rbac_.check(call); };
  const bool reads_prometheus = settings_.recommender && settings_.recommender->prometheus;
  actors_->replica = actors::Replica::start(actors_->system, settings_,
                                            {.runtime = runtime_,
                                             .api = link_,
                                             .prometheus = reads_prometheus ? &link_ : nullptr,
                                             .certificate = &actors_->certificate},
                                            [this] { has_failed_ = true; });
  wake_at(time.now());
}

Process::~Process() { kill(); }

void Process::kill() {
  if (!actors_) return;
  link_.close();
  const bool had_failed = has_failed_;
  actors_->replica.reset();
  actors_->system.await_actors_before_shutdown(false);
  actors_->scheduler.run();
  actors_->scheduler.clock().cancel_all();
  actors_.reset();
  has_failed_ = had_failed;
}

void Process::terminate() {
  actors_->replica->retire([this] { time_.after(1ms, [this] { kill(); }); });
  wake_at(time_.now());
}

void Process::freeze() { frozen_since_ = frozen_since_.value_or(time_.now()); }

void Process::thaw() {
  const auto since = std::exchange(frozen_since_, std::nullopt);
  if (since && machine_.clock_stops_when_frozen) clock_.lose(time_.now() - *since);
  wake_at(time_.now());
}

void Process::partition(bool is_partitioned) {
  link_.weather.is_partitioned = is_partitioned;
  wake_at(time_.now());
}

void Process::jam(std::string actor) {
  jammed_ = std::move(actor);
  wake_at(time_.now());
}

bool Process::serves_webhook() {
  return is_alive() && !is_frozen() && settings_.webhook && health().check_ready();
}

std::size_t Process::live_actors() const { return actors_->system.registry().running(); }

std::size_t Process::pending_timers() const { return actors_->scheduler.clock().schedule().size(); }

void Process::review(const std::string& review, const ApiServer::OnVerdict& answer) {
  actors_->replica->reviewer()->review(
      review, [answer](const Result<std::string>& verdict) { answer(verdict.value()); });
  wake_at(time_.now());
}

void Process::wake_at(Time time) {
  time = std::max(time, time_.now());
  if (time >= next_run_) return;
  next_run_ = time;
  time_.at(time, [this, time] {
    if (time != next_run_) return;
    next_run_ = Time::max();
    if (is_alive() && !is_frozen()) run();
  });
}

void Process::run() {
  auto& timers = actors_->scheduler.clock();
  timers.advance_time(clock_.uptime() - timers.now());
  link_.poll();
  constexpr int most_turns_at_once = 1'000'000;
  for (int turns = 0; run_one_actor(); ++turns) {
    if (turns == most_turns_at_once) throw std::runtime_error{name() + " spins without waiting"};
  }
  if (timers.has_pending_timeout()) wake_at(clock_.when(timers.schedule().begin()->first));
}

bool Process::run_one_actor() {
  auto& jobs = actors_->scheduler.jobs;
  auto runnable = jobs.size();
  if (!jammed_.empty()) {
    const auto jammed = std::ranges::partition(jobs, [this](caf::resumable* job) {
      return dynamic_cast<caf::scheduled_actor&>(*job).name() != jammed_;
    });
    runnable -= jammed.size();
  }
  if (runnable == 0) return false;
  std::swap(jobs.front(), jobs[time_.below(runnable)]);
  if (!failing_.empty()) {
    auto& actor = dynamic_cast<caf::scheduled_actor&>(*jobs.front());
    if (actor.name() == failing_)
      caf::anon_send(caf::actor_cast<caf::actor>(&actor),
                     caf::exit_msg{actor.address(), caf::sec::runtime_error});
  }
  return actors_->scheduler.try_run_once();
}

}  // namespace plumb::model

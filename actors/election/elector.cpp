#include "actors/election/elector.hpp"

#include "actors/election/lease_election.hpp"
#include "kube/client/failure.hpp"

namespace plumb::actors {
namespace {

class ElectorActor final : public Actor<msg::Elector> {
 public:
  ElectorActor(caf::actor_config& config, const Context& context,
               std::optional<ElectionSettings> settings, msg::ClusterIndex index,
               kube::Transport* transport, StartTerm start, bool is_dry_run)
      : Actor(config, "elector", context),
        election_(std::move(settings)),
        index_(std::move(index)),
        transport_(*transport),
        start_term_(std::move(start)),
        is_dry_run_(is_dry_run),
        leader_(metrics()(metric::leader)),
        leader_since_(metrics()(metric::leader_since)),
        transitions_(metrics()(metric::leader_transitions)) {}

 private:
  /// At shutdown, how long to wait for writes in flight, and then how long to try to release the
  /// Lease.
  static constexpr Duration shutdown_step_timeout = 2s;

  /// A few conflicts in a row are normal when replicas race for a released Lease.
  static constexpr std::int64_t conflicts_before_backoff = 3;

  /// The elector goes through these in order, and never back.
  enum class Stage : std::uint8_t { syncing, candidate, stopping, releasing, stopped };

  struct Leading {
    std::shared_ptr<kube::Fence> fence;
    msg::Term term;
    Uptime since;
  };

  Behavior make_behavior() override {
    set_down_handler([this](const caf::down_msg& down) { on_term_failed(down); });
    if (election_) {
      runtime().tracer.decisions.set_identity(settings().identity);
      log::info("election_started",
                {{"identity", settings().identity}, {"lease", settings().lease}});
    }
    watchdog_ = runtime().health.add_watchdog("elector", 2min);
    ask<msg::Done>(index_, msg::AwaitSync{}, [this](std::optional<msg::Done> synced) {
      if (synced) enter(Stage::candidate);
    });
    step();
    return {
        [this](const msg::ObjectsChanged& news) {
          for (const auto& [lease, deleted] : news.changes) {
            // The next read or renewal finds out about a deletion.
            if (!deleted) election_->observe(std::get<kube::LeasePtr>(lease), uptime());
          }
          step();
        },
        [](const msg::Listed&) {},
        [this](msg::Resign& request) { resign(std::move(request.done)); },
        [this](const msg::StandAside& news) {
          is_suspended_ = news.is_on;
          if (is_suspended_) end_term("another VPA installation is running");
          step();
        },
        on_wake([this] { step(); }),
    };
  }

  void release() override {
    end_term("this replica is stopping");
    start_term_ = nullptr;
    index_ = nullptr;
    watchdog_.reset();
  }

  const ElectionSettings& settings() const { return election_->settings(); }

  bool wants_to_lead() const { return stage_ == Stage::candidate && !is_suspended_; }

  void enter(Stage stage) {
    stage_ = std::max(stage_, stage);
    step();
  }

  /// Called after every event. It decides from the current state alone.
  void step() {
    watchdog_->note_activity();
    end_term_if_lost();
    if (stage_ == Stage::stopped) return;
    if (stage_ == Stage::releasing) {
      step_release();
    } else if (election_) {
      step_election();
    } else if (wants_to_lead() && !leading_ && is_due(next_write_)) {
      const bool has_led = term_pause_ > Duration{};
      begin_term(Uptime::max(), has_led ? std::optional{uptime()} : std::nullopt,
                 "this replica leads without an election");
    }
    // This comes last, because it sets no timer if an earlier one is already set.
    wake_at(uptime() + 30s);
  }

  void step_election() {
    if (awaits_reply_) return;
    const bool wants_lease = wants_to_lead() || leading_;
    if (wants_lease && is_due(election_->acquirable_at())) {
      if (is_due(next_write_)) acquire_or_renew();
    } else if (stage_ <= Stage::candidate && is_due(next_poll_)) {
      read(&LeaseElection::observe);
    }
  }

  // The Lease

  void call_lease_api(kube::Request request, OnResponse then) {
    request.lane = kube::Lane::lease;
    request.timeout = std::max(settings().retry_period, settings().renew_deadline / 2);
    awaits_reply_ = true;
    call(std::move(request), [this, then = std::move(then)](kube::Response response) {
      awaits_reply_ = false;
      then(std::move(response));
      step();
    });
  }

  static kube::LeasePtr lease_in(const kube::Response& response) {
    if (!response.ok()) return nullptr;
    return kube::parse_as<kube::LeasePtr>(kube::kinds::lease, response.body).value_or(nullptr);
  }

  void read(void (LeaseElection::*take)(kube::LeasePtr, Uptime)) {
    call_lease_api(election_->read(), [this, take](const kube::Response& response) {
      const auto lease = lease_in(response);
      if (!lease && !response.is_not_found()) {
        back_off(response);
        return;
      }
      if (take == &LeaseElection::observe) conflicts_ = 0;
      std::invoke(take, *election_, lease, uptime());
      next_poll_ =
          uptime() + runtime().between(settings().retry_period, 2 * settings().retry_period);
    });
  }

  void write(kube::Request request, std::function<void(kube::LeasePtr)> on_written) {
    const bool replaces = request.method == kube::Method::put;
    call_lease_api(std::move(request), [this, replaces, on_written = std::move(on_written)](
                                           const kube::Response& response) {
      if (const auto lease = lease_in(response)) {
        failures_.clear();
        conflicts_ = 0;
        on_written(lease);
      } else if (response.is_conflict() || (replaces && response.is_not_found())) {
        next_write_ = uptime() + 100ms;
        if (++conflicts_ > conflicts_before_backoff) back_off(response);
        read(&LeaseElection::overwrite);
      } else {
        back_off(response);
      }
    });
  }

  void back_off(const kube::Response& response) {
    failures_.warn(
        uptime(), "lease_failed",
        {{"lease", settings().lease},
         {"error", describe(response, kube::kinds::lease, "create, get, watch and update")}});
    const auto period = std::min<Duration>(settings().retry_period, Backoff::longest);
    const auto asked_for = std::min<Duration>(response.retry_after.value_or(0s), period);
    next_write_ = next_poll_ =
        uptime() + std::max(asked_for, runtime().between(period / 2, period));
  }

  void acquire_or_renew() {
    const auto attempt = election_->acquire_or_renew(now(), uptime());
    write(attempt.request, [this, attempt](kube::LeasePtr lease) {
      next_write_ = attempt.sent_at + settings().retry_period;
      const auto deadline = election_->note_won(attempt, std::move(lease));
      // Never extend a closed fence: the term's requests have already failed.
      end_term_if_lost();
      if (leading_) {
        leading_->fence->extend_to(deadline);
      } else if (wants_to_lead() && uptime() < deadline) {
        begin_term(deadline, attempt.earlier_term_ended,
                   fmt::format("{} took the Lease {}, {}", settings().identity, settings().lease,
                               attempt.handover));
      }
    });
  }

  // Terms

  void begin_term(Uptime deadline, std::optional<Uptime> earlier_term_ended, std::string how) {
    tracing::decided("LeadingStarted", std::move(how));
    const auto fence = std::make_shared<kube::Fence>(deadline);
    leading_ = Leading{fence, start_term_(fence, earlier_term_ended), uptime()};
    monitor(leading_->term);
    if (is_dry_run_) {
      log::info("dry_run_started");
      return;
    }
    leader_.Set(1);
    leader_since_.Set(to_seconds(now().time_since_epoch()));
    transitions_.Increment();
    log::info("leading_started");
  }

  void end_term_if_lost() {
    if (!leading_ || !election_) return;
    if (const auto& lease = election_->lease(); lease && !election_->is_ours()) {
      end_term(fmt::format("{:?} holds the Lease", lease->spec.holder));
    } else if (is_due(leading_->fence->closes_at())) {
      end_term("the Lease could not be renewed in time");
    }
  }

  void end_term(std::string_view why) {
    if (!leading_) return;
    leading_->fence->close();
    transport_.check_fences();
    stop(leading_->term);
    leading_.reset();
    tracing::decided("LeadingStopped", std::string{why});
    if (is_dry_run_) return;
    leader_.Set(0);
    leader_since_.Set(0);
    transitions_.Increment();
    log::info("leading_stopped", {{"reason", why}});
  }

  void on_term_failed(const caf::down_msg& down) {
    if (!leading_ || down.source != leading_->term.address()) return;
    metrics()(metric::actor_restarts, {{"actor", "term"}}).Increment();
    constexpr Duration longest_pause = 1min;
    if (uptime() - leading_->since > 10 * longest_pause) term_pause_ = {};
    term_pause_ = std::clamp<Duration>(2 * term_pause_, 1s, longest_pause);
    log::warning("term_failed", {{"next_try_after", kube::format_duration(term_pause_)}});
    end_term("one of its actors failed");
    // The Lease is not renewed meanwhile, so after a few failures another replica takes over.
    next_write_ = uptime() + term_pause_;
    step();
  }

  // Resigning

  void resign(std::function<void()> done) {
    on_stopped_ = std::move(done);
    enter(Stage::stopping);
    if (leading_) {
      ask<msg::Done>(leading_->term, msg::WindDown{}, [this](auto) { drain(); });
    } else {
      drain();
    }
  }

  void drain() {
    ask<msg::Done>(
        context().api.gateway, msg::Drain{leading_ ? leading_->fence : nullptr},
        [this](std::optional<msg::Done> drained) {
          end_term("this replica is stopping");
          // If a write is still in flight, it could take effect during the next leader's term. In
          // that case let the Lease expire instead of releasing it.
          release_by_ = uptime() + (drained ? shutdown_step_timeout : 0s);
          next_write_ = {};
          enter(Stage::releasing);
        },
        shutdown_step_timeout);
  }

  void step_release() {
    // A request in flight may acquire the Lease, which must then be released too.
    const bool may_hold_lease = election_ && (awaits_reply_ || election_->is_ours());
    if (!may_hold_lease || is_due(release_by_)) {
      stage_ = Stage::stopped;
      on_stopped_();
    } else if (!awaits_reply_ && is_due(next_write_)) {
      write(election_->release(now()), [this](kube::LeasePtr lease) {
        election_->overwrite(std::move(lease), uptime());
        log::info("lease_released", {{"lease", settings().lease}});
      });
    }
  }

  /// Absent without an election.
  std::optional<LeaseElection> election_;
  msg::ClusterIndex index_;
  kube::Transport& transport_;
  StartTerm start_term_;

  Stage stage_ = Stage::syncing;
  bool is_suspended_ = false;
  std::optional<Leading> leading_;
  /// Only one Lease request is in flight at a time.
  bool awaits_reply_ = false;
  Uptime next_write_;
  Uptime next_poll_;
  Uptime release_by_;
  std::int64_t conflicts_ = 0;
  Duration term_pause_{};
  std::function<void()> on_stopped_;

  log::ThrottledWarnings failures_;
  std::shared_ptr<Health::Watchdog> watchdog_;
  bool is_dry_run_;
  prometheus::Gauge& leader_;
  prometheus::Gauge& leader_since_;
  prometheus::Counter& transitions_;
};

}  // namespace

msg::Elector spawn_elector(const Context& context, std::optional<ElectionSettings> settings,
                           msg::ClusterIndex index, kube::Transport& transport, StartTerm start,
                           bool is_dry_run) {
  return context.system.spawn<ElectorActor>(context, std::move(settings), std::move(index),
                                            &transport, std::move(start), is_dry_run);
}

}  // namespace plumb::actors

#include "actors/election/elector.hpp"

#include "actors/election/campaign.hpp"
#include "kube/client/failure.hpp"

namespace plumb::actors {
namespace {

class ElectorActor final : public Actor<msg::Elector> {
 public:
  ElectorActor(caf::actor_config& config, const Context& context,
               std::optional<ElectionSettings> settings, msg::ClusterIndex index,
               kube::Transport* transport, StartTerm start)
      : Actor(config, "elector", context),
        index_(std::move(index)),
        transport_(*transport),
        start_term_(std::move(start)),
        leader_(metrics()(metric::leader)),
        transitions_(metrics()(metric::leader_transitions)) {
    if (settings) campaign_.emplace(std::move(*settings));
  }

 private:
  /// How long a resigning leader waits to hear what became of its last writes.
  static constexpr Duration drain_patience = 2s;

  struct Leading {
    std::shared_ptr<kube::Fence> fence;
    msg::Term term;
  };

  enum class Stage : std::uint8_t { warming_up, campaigning, releasing, retired };

  Behavior make_behavior() override {
    set_down_handler([this](const caf::down_msg& down) { on_term_failed(down); });
    if (campaign_) {
      log::info("election_started",
                {{"identity", settings().identity}, {"lease", settings().lease}});
    }
    pulse_ = runtime().health.expect_pulse("elector", 2min);
    ask<msg::Done>(index_, msg::AwaitSync{}, [this](std::optional<msg::Done> synced) {
      if (synced && stage_ == Stage::warming_up) stage_ = Stage::campaigning;
      next_try_ = {};
      step();
    });
    step();
    return {
        [this](const msg::ObjectsChanged& news) {
          for (const auto& change : news.changes) on_watched(change);
          step();
        },
        [](const msg::Listed&) {},
        [this](msg::Resign& request) {
          resigned_ = std::move(request.done);
          resign();
        },
        on_wake([this] { step(); }),
    };
  }

  void release() override {
    end_term("this replica is stopping");
    start_term_ = nullptr;
    index_ = nullptr;
    pulse_.reset();
  }

  const ElectionSettings& settings() const { return campaign_->settings(); }

  void step() {
    pulse_->beat();
    wake_at(uptime() + 30s);
    if (leading_ && campaign_ && is_due(leading_->fence->closes_at())) {
      end_term("the Lease could not be renewed in time");
    }
    if (is_busy_ || stage_ == Stage::retired) return;
    if (campaign_) {
      step_campaign();
    } else if (stage_ == Stage::campaigning && !leading_ && !resigned_ && is_due(not_before_)) {
      begin_term(Uptime::max());
    }
  }

  void step_campaign() {
    if (stage_ == Stage::releasing) {
      release_lease();
      return;
    }
    const bool wants_lease = stage_ == Stage::campaigning && (leading_ || !resigned_);
    const bool may_claim =
        wants_lease && campaign_->is_known() && is_due(campaign_->claimable_at());
    // A standby that sees the Lease fall free does not wait for its next poll.
    if (may_claim && is_due(leading_ ? next_try_ : not_before_)) {
      write_claim();
    } else if (!may_claim && is_due(next_try_)) {
      read(&Campaign::observe);
    }
  }

  void on_watched(const kube::Change& change) {
    const auto& lease = std::get<kube::LeasePtr>(change.object);
    if (!leading_) {
      if (!change.deleted && !is_busy_writing_) campaign_->observe(lease, uptime());
    } else if (change.deleted || lease->spec.holder != settings().identity) {
      // The news may be older than our term. A renewal finds out.
      next_try_ = {};
    }
  }

  void send_request(kube::Request request, OnResponse then) {
    request.lane = kube::Lane::lease;
    request.timeout = std::max(settings().retry_period, settings().renew_deadline / 2);
    is_busy_ = true;
    is_busy_writing_ = request.method != kube::Method::get;
    call(std::move(request), [this, then = std::move(then)](kube::Response response) {
      is_busy_ = is_busy_writing_ = false;
      then(std::move(response));
      step();
    });
  }

  void read(void (Campaign::*take)(kube::LeasePtr, Uptime)) {
    send_request({.path = kube::kinds::lease.path(settings().lease)},
                 [this, take](const kube::Response& response) {
                   const auto lease =
                       kube::parse_as<kube::LeasePtr>(kube::kinds::lease, response.body);
                   if (!response.is_not_found() && !(response.ok() && lease)) {
                     on_failure(response);
                     return;
                   }
                   std::invoke(take, *campaign_, response.ok() ? *lease : nullptr, uptime());
                   const auto period = settings().retry_period;
                   next_try_ = uptime() + runtime().between(period, period * 2);
                   if (!leading_) return;
                   if (campaign_->lease() && !campaign_->is_ours()) {
                     end_term(fmt::format("{:?} holds the Lease", campaign_->lease()->spec.holder));
                   } else {
                     next_try_ = {};
                   }
                 });
  }

  void write(const kube::LeaseSpec& spec, OnResponse then) {
    const auto& key = settings().lease;
    const auto& stored = campaign_->lease();
    send_request({.method = stored ? kube::Method::put : kube::Method::post,
                  .path = stored ? kube::kinds::lease.path(key) : kube::kinds::lease.path(key.ns),
                  .body = encode_lease(key, spec, stored.get())},
                 std::move(then));
  }

  void write_claim() {
    write(campaign_->claim(now()), [this, sent_at = uptime()](const kube::Response& response) {
      const auto lease = kube::parse_as<kube::LeasePtr>(kube::kinds::lease, response.body);
      if (response.ok() && lease) {
        failures_.clear();
        next_try_ = sent_at + settings().retry_period;
        hold_until(campaign_->note_written(*lease, sent_at));
      } else if (response.is_conflict() || (response.is_not_found() && campaign_->lease())) {
        not_before_ = uptime() + 100ms;
        read(&Campaign::correct);
      } else {
        on_failure(response);
      }
    });
  }

  void on_failure(const kube::Response& response) {
    failures_.warn(
        uptime(), "lease_failed",
        {{"lease", settings().lease},
         {"error", describe(response, kube::kinds::lease, "create, get, watch and update")}});
    const auto period = std::min<Duration>(settings().retry_period, Backoff::longest);
    const auto asked_for = std::min<Duration>(response.retry_after.value_or(0s), period);
    not_before_ = next_try_ = uptime() + std::max(asked_for, runtime().between(period / 2, period));
    if (stage_ == Stage::releasing) retire();
  }

  void hold_until(Uptime deadline) {
    // A fence that has closed stays closed: its term's requests have been failed already.
    if (leading_ && !leading_->fence->is_open(uptime())) end_term("the renewal came too late");
    if (leading_) {
      leading_->fence->extend_to(deadline);
    } else if (uptime() < deadline && !resigned_) {
      begin_term(deadline);
    }
  }

  void begin_term(Uptime deadline) {
    auto fence = std::make_shared<kube::Fence>(deadline);
    leading_ = Leading{fence, start_term_(fence)};
    monitor(leading_->term);
    leader_.Set(1);
    transitions_.Increment();
    log::info("leading_started");
  }

  void end_term(std::string_view why) {
    if (!leading_) return;
    leading_->fence->close();
    transport_.check_fences();
    stop(std::exchange(leading_, std::nullopt)->term);
    leader_.Set(0);
    transitions_.Increment();
    log::info("leading_stopped", {{"reason", why}});
  }

  void on_term_failed(const caf::down_msg& down) {
    if (!leading_ || down.source != leading_->term.address()) return;
    metrics()(metric::actor_restarts, {{"actor", "term"}}).Increment();
    end_term("one of its actors failed");
    not_before_ = uptime() + 1s;
    step();
  }

  void resign() {
    if (!leading_) {
      // A first claim may be on its way, and then there is a Lease to give back.
      stage_ = Stage::releasing;
      if (!is_busy_writing_ || has_led()) retire();
      step();
      return;
    }
    ask<msg::Done>(leading_->term, msg::WindDown{}, [this, fence = leading_->fence](auto) {
      ask<msg::Done>(
          context().api.gateway, msg::Drain{fence},
          [this](std::optional<msg::Done> drained) {
            // An eviction that is still under way could land in the next leader's term. Letting the
            // Lease run out gives it the time to land first.
            const bool may_release = drained && campaign_ && leading_;
            end_term("this replica is stopping");
            stage_ = Stage::releasing;
            if (!may_release) retire();
            step();
          },
          drain_patience);
    });
  }

  bool has_led() const { return transitions_.Value() > 0; }

  void release_lease() {
    if (!campaign_->is_ours() || ++releases_tried_ > 2) {
      retire();
      return;
    }
    write(campaign_->release(now()), [this](const kube::Response& response) {
      if (response.is_conflict()) {
        read(&Campaign::correct);
      } else if (response.ok()) {
        log::info("lease_released", {{"lease", settings().lease}});
        retire();
      } else {
        on_failure(response);
      }
    });
  }

  void retire() {
    if (std::exchange(stage_, Stage::retired) != Stage::retired) resigned_();
  }

  std::optional<Campaign> campaign_;
  msg::ClusterIndex index_;
  kube::Transport& transport_;
  StartTerm start_term_;

  Stage stage_ = Stage::warming_up;
  std::optional<Leading> leading_;
  /// Set from when it has been asked to resign.
  std::function<void()> resigned_;
  bool is_busy_ = false;
  bool is_busy_writing_ = false;
  int releases_tried_ = 0;
  /// The next renewal, or a standby's next poll.
  Uptime next_try_;
  /// After a failure, when a standby may claim again.
  Uptime not_before_;

  log::Complaints failures_;
  std::shared_ptr<Health::Pulse> pulse_;
  prometheus::Gauge& leader_;
  prometheus::Counter& transitions_;
};

}  // namespace

msg::Elector spawn_elector(const Context& context, std::optional<ElectionSettings> settings,
                           msg::ClusterIndex index, kube::Transport& transport, StartTerm start) {
  return context.system.spawn<ElectorActor>(context, std::move(settings), std::move(index),
                                            &transport, std::move(start));
}

}  // namespace plumb::actors

#include "actors/dry_run/dry_run.hpp"
#include "actors/leader/status_author.hpp"
#include "actors/updater/action_events.hpp"
#include "actors/updater/action_requests.hpp"
#include "actors/updater/children.hpp"
#include "actors/updater/hold_notice.hpp"
#include "actors/updater/updater_metrics.hpp"

namespace plumb::actors {
namespace {

class VpaUpdaterActor final : public Actor<msg::VpaUpdater> {
 public:
  VpaUpdaterActor(caf::actor_config& config, std::shared_ptr<const UpdaterContext> shared,
                  std::shared_ptr<const sizing::Clearance> clearance)
      : Actor(config, "vpa_updater", shared->leader->base),
        shared_(std::move(shared)),
        clearance_(std::move(clearance)),
        tally_(std::in_place, metrics()) {}

 private:
  using Action = sizing::Action;
  using Means = sizing::Means;
  using Finding = sizing::Replacements::Finding;

  /// Where the VPA stands with one rate limiter.
  struct Turn {
    enum class Stage : std::uint8_t { idle, waiting, waiting_urgently, acting } stage = Stage::idle;
    std::uint8_t unused = 0;
    std::uint8_t unanswered = 0;
  };

  Behavior make_behavior() override {
    return {
        [this](msg::Observe& observe) { take_view(std::move(observe.view)); },
        [this](const msg::Permit& permit) { take_permit(permit); },
        [this](const msg::SetClearance& news) {
          clearance_ = news.clearance;
          step();
        },
        [this](const msg::Recheck&) {
          tally_->note_interval();
          replacements_.forget_old(now());
          step(true);
        },
        on_wake([this] { step(); }),
    };
  }

  void release() override {
    tally_.reset();
    view_.reset();
    ledger_ = {};
    replacements_ = {};
    shared_.reset();
  }

  const UpdaterSettings& settings() const { return *shared_->leader->settings.updater; }
  const kube::Vpa& vpa() const { return *view_->vpa; }
  Turn& turn(Means means) { return turns_[static_cast<std::size_t>(means)]; }
  void record(kube::Event event) { send(shared_->leader->events, msg::Record{std::move(event)}); }

  Caller caller() {
    return [this](kube::Request request, OnResponse then) {
      call(std::move(request), std::move(then));
    };
  }

  void take_view(sizing::VpaViewPtr fresh) {
    inject_fault(shared_->leader->settings, *fresh->vpa, "updater");
    const auto before =
        std::exchange(view_, fresh->assumed ? as_assumed(*fresh) : std::move(fresh));
    if (before) {
      report_finding(replacements_.observe(*before, *view_, settings().rules, now()));
    } else {
      replacements_.resume(vpa().status);
    }
    step();
  }

  void report_finding(Finding finding) {
    if (finding == Finding::none) return;
    send(shared_->gate, msg::ReplacementJudged{view_->key(), finding});
    if (finding == Finding::sized) return;
    metrics()(metric::unchanged_replacements).Increment();
    const auto message =
        sizing::describe(sizing::holds::ReplacementUnchanged{replacements_.paused_until()});
    log::warning("replacement_unchanged", {{"vpa", view_->key()}, {"effect", message}});
    record(updater_event(vpa(), "EvictionBackoff", message, true));
  }

  /// The breaker closes behind the canary that it has let through, which must not stop the canary.
  sizing::Plan plan_with_permit() {
    auto clearance = *clearance_;
    if (clearance.evictions_held &&
        std::holds_alternative<sizing::holds::EvictionsPaused>(*clearance.evictions_held)) {
      clearance.evictions_held.reset();
    }
    return plan(clearance);
  }

  sizing::Plan plan(const sizing::Clearance& clearance) {
    ledger_.observe(*view_, now());
    return sizing::plan_updates(
        {*view_, ledger_, replacements_, clearance, settings().rules, now(), [this] {
           return sizing::QuotaAccount{shared_->leader->inventory->quotas_in(view_->key().ns)};
         }});
  }

  /// Decides from the present state, whatever has happened.
  void step(bool insists = false) {
    const auto planned = plan(*clearance_);
    tally_->note_plan(vpa(), planned);
    revisit_at(planned.revisit_at);
    std::optional<sizing::Hold> hold;
    if (shared_->leader->settings.is_dry_run) {
      announced_ = announce_dry_run(vpa(), planned, announced_, metrics());
    } else if (!planned.actions.empty()) {
      for (const auto means : {Means::in_place, Means::eviction}) queue_for(means, planned);
      hold = sizing::holds::RateLimited{};
    }
    const auto* const foremost = planned.foremost_hold();
    if (foremost && !(hold && sizing::passes_by_itself(foremost->hold))) hold = foremost->hold;
    report(hold, insists);
  }

  /// The next recheck serves for anything later, and leaves no timer behind.
  void revisit_at(std::optional<Time> time) {
    if (time && *time - now() <= settings().interval) wake_at(uptime() + (*time - now()));
  }

  void report(const std::optional<sizing::Hold>& hold, bool insists) {
    if (const auto later = notice_.settles_at(hold, settings().interval, now())) {
      revisit_at(later);
      return;
    }
    if (notice_.should_announce(hold, vpa().status)) {
      log::detail("update_held", {{"vpa", view_->key()},
                                  {"reason", sizing::reason_of(*hold)},
                                  {"detail", sizing::describe(*hold)}});
      record(updater_event(vpa(), sizing::reason_of(*hold), sizing::describe(*hold),
                           !sizing::passes_by_itself(*hold)));
    }
    auto part = HoldNotice::part_for(hold, replacements_);
    if (auto proposal = author_.consider(view_->vpa, std::move(part), now(), insists)) {
      send(shared_->leader->status, std::move(*proposal));
    }
  }

  void queue_for(Means means, const sizing::Plan& planned) {
    const auto first = std::ranges::find(planned.actions, means, &Action::means);
    if (first == planned.actions.end()) return;
    const bool is_urgent = first->need.after_oom;
    const auto stage = is_urgent ? Turn::Stage::waiting_urgently : Turn::Stage::waiting;
    if (turn(means).stage >= stage || !is_due(not_before_)) return;
    turn(means).stage = stage;
    const auto count = std::ranges::count(planned.actions, means, &Action::means);
    send(shared_->limiter(means),
         msg::RequestPermit{view_->key(), handle(), static_cast<std::size_t>(count), is_urgent});
  }

  void take_permit(const msg::Permit& permit) {
    auto& mine = turn(permit.means);
    // A request that turned urgent may have crossed with the permit, and so have earned another.
    if (mine.stage == Turn::Stage::acting) {
      send(shared_->limiter(permit.means), msg::ReturnPermit{view_->key(), permit.actions});
      return;
    }
    mine = {Turn::Stage::acting, static_cast<std::uint8_t>(permit.actions)};
    if (permit.means == Means::in_place) {
      confirm_and_act(permit.means, permit.actions);
      return;
    }
    ask<msg::EvictionsGranted>(shared_->gate, msg::MayEvict{view_->key(), permit.actions},
                               [this](std::optional<msg::EvictionsGranted> granted) {
                                 confirm_and_act(Means::eviction, granted ? granted->evictions : 0);
                               });
  }

  void confirm_and_act(Means means, std::size_t most) {
    const auto takes_away = [](const Action& action) {
      return action.need.lowers || sizing::is_resizing(*action.pod);
    };
    if (most == 0 || std::ranges::none_of(plan_with_permit().actions, takes_away)) {
      confirm_budget_and_act(means, most);
      return;
    }
    confirm_targets(view_->vpa, caller(), [this, means, most](bool is_current) {
      confirm_budget_and_act(means, is_current ? most : 0);
    });
  }

  void confirm_budget_and_act(Means means, std::size_t most) {
    const auto planned = plan_with_permit();
    const bool needs_budget = std::ranges::any_of(planned.actions, [&](const Action& action) {
      return action.means == means && action.pod->ready_since;
    });
    if (is_confirmed_ || !needs_budget || most == 0) {
      act(means, most, planned);
      return;
    }
    confirm_pods(*view_, planned, caller(), [this, means, most](const auto& stale) {
      is_confirmed_ = stale.has_value();
      if (stale)
        std::ranges::for_each(*stale, std::bind_front(&sizing::Ledger::note_stale, &ledger_));
      act(means, stale ? most : 0, plan_with_permit());
    });
  }

  void act(Means means, std::size_t most, const sizing::Plan& planned) {
    if (most == 0) not_before_ = uptime() + runtime().between(500ms, 2s);
    auto& mine = turn(means);
    for (const auto& action : planned.actions) {
      if (action.means != means || mine.unanswered == most) continue;
      --mine.unused;
      ++mine.unanswered;
      ledger_.note_sent(action, now());
      if (means == Means::eviction) replacements_.expect_for(action.pod, now());
      carry_out(action, caller(),
                [this, action](const auto& outcome) { conclude(action, outcome); });
    }
    end_turn_if_done(means);
  }

  void conclude(const Action& action, const sizing::Outcome& outcome) {
    const bool is_eviction = action.means == Means::eviction;
    const bool was_accepted = outcome.type == sizing::Outcome::Type::accepted;
    ledger_.note_outcome(action, outcome, settings().rules, now());
    tally_->note_outcome(view_->key(), action, was_accepted);
    if (was_accepted) {
      log::info(is_eviction ? "pod_evicted" : "pod_resized",
                {{"pod", action.pod->meta.key},
                 {"vpa", view_->key().name},
                 {"change", describe_changes(action)}});
      for (auto& event : events_for(action, vpa())) record(std::move(event));
    } else {
      if (is_eviction && !ledger_.entry(*action.pod).acted_on) replacements_.withdraw(*action.pod);
      failures_.warn(uptime(), is_eviction ? "eviction_failed" : "resize_failed",
                     {{"pod", action.pod->meta.key}, {"error", sizing::describe(*outcome.cause)}});
    }
    --turn(action.means).unanswered;
    end_turn_if_done(action.means);
  }

  void end_turn_if_done(Means means) {
    if (turn(means).unanswered > 0) return;
    send(shared_->limiter(means), msg::ReturnPermit{view_->key(), turn(means).unused});
    // It may have been the canary, whose place another VPA should then take.
    if (means == Means::eviction && !replacements_.is_expecting()) {
      send(shared_->gate, msg::ReplacementJudged{view_->key(), Finding::none});
    }
    turn(means) = {};
    step();
  }

  std::shared_ptr<const UpdaterContext> shared_;
  std::shared_ptr<const sizing::Clearance> clearance_;
  sizing::VpaViewPtr view_;
  sizing::Ledger ledger_;
  sizing::Replacements replacements_;
  std::array<Turn, 2> turns_;
  bool is_confirmed_ = false;
  Uptime not_before_;
  /// In a dry run, the pods that the last plan began with.
  std::vector<Name> announced_;
  HoldNotice notice_;
  StatusAuthor author_;
  std::optional<VpaUpdateMetrics> tally_;
  log::Complaints failures_;
};

}  // namespace

msg::VpaUpdater spawn_vpa_updater(std::shared_ptr<const UpdaterContext> shared,
                                  std::shared_ptr<const sizing::Clearance> clearance) {
  auto& system = shared->leader->base.system;
  return system.spawn<VpaUpdaterActor>(std::move(shared), std::move(clearance));
}

}  // namespace plumb::actors

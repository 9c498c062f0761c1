#include "actors/updater/action_events.hpp"
#include "actors/updater/children.hpp"
#include "actors/updater/confirmation.hpp"
#include "actors/updater/dry_run_actions.hpp"
#include "actors/updater/unsettled.hpp"
#include "actors/updater/updater_metrics.hpp"
#include "sizing/update/give_way.hpp"
#include "sizing/update/settled.hpp"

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

  Behavior make_behavior() override {
    return {
        [this](msg::Observe& observe) { take_view(std::move(observe.view)); },
        [this](const msg::Permit& permit) { take_permit(permit); },
        [this](const msg::SetClearance& news) {
          clearance_ = news.clearance;
          if (unsettled_) step();
        },
        [this](const msg::Recheck&) {
          tally_->note_interval();
          reverts_.forget_old(now());
          if (unsettled_) unsettled_->replacements.forget_old(now());
          if (unsettled_ || plan_lasts_until_ <= now() + settings().interval) step(true);
        },
        on_wake([this] { step(); }),
    };
  }

  void release() override {
    tally_.reset();
    view_.reset();
    unsettled_.reset();
    reverts_ = {};
    shared_.reset();
  }

  const UpdaterSettings& settings() const { return *shared_->leader->settings.updater; }
  const kube::Vpa& vpa() const { return *view_->vpa; }
  bool status_has_our_part() const { return has_part_by(vpa().status, sizing::Author::updater); }
  void record(kube::Event event) { send(shared_->leader->events, msg::Record{std::move(event)}); }

  /// A reference into it lasts until the next `step`.
  Unsettled& state() {
    if (!unsettled_) unsettled_ = std::make_unique<Unsettled>(vpa().status, settings().interval);
    return *unsettled_;
  }

  Caller caller() {
    return [this](kube::Request request, OnResponse then) {
      call(std::move(request), std::move(then));
    };
  }

  void take_view(sizing::VpaViewPtr fresh) {
    inject_fault(*fresh, sizing::Author::updater);
    const auto before =
        std::exchange(view_, fresh->assumed ? as_assumed(*fresh) : std::move(fresh));
    if (!before) {
      state().replacements.resume(vpa().status);
      reverts_.resume(vpa().status);
    } else if (unsettled_ || status_has_our_part() || !sizing::stays_settled(*before, *view_)) {
      if (state().replacements.is_expecting()) reverts_.watch_new_pods(*before, *view_, now());
      report_finding(state().replacements.observe(*before, *view_, settings().rules, now()));
      report_previous_size(*before->vpa);
    } else {
      return;
    }
    step();
  }

  void report_finding(Finding finding) {
    if (finding == Finding::none) return;
    send(shared_->gate, msg::ReplacementJudged{view_->key(), finding});
    if (finding == Finding::sized) return;
    metrics()(metric::unchanged_replacements).Increment();
    record(announce_backoff(vpa(), state().replacements.paused_until()));
  }

  void report_previous_size(const kube::Vpa& before) {
    const auto stated = sizing::previous_size_in(vpa().status);
    if (stated && stated->is_in_use && !sizing::under_previous_size(before))
      record(announce_previous_size(vpa(), *stated));
  }

  sizing::Plan plan(sizing::Clearance clearance) {
    state().ledger.observe(*view_, now());
    if (reverts_.observe(*view_, now()))
      record(announce_revert(vpa(), reverts_.backoff().paused_until()));
    auto& inventory = *shared_->leader->inventory;
    const auto* const unwatched = inventory.failing_watch();
    if (unwatched)
      clearance.all_held = sizing::holds::WatchFailing{Name{unwatched->qualified_plural()}};
    auto planned = sizing::plan_updates(
        {*view_, state().ledger, state().replacements, reverts_, clearance, settings().rules, now(),
         [&] { return sizing::QuotaAccount{inventory.quotas_in(view_->key().ns)}; },
         [&](const kube::Pod& pod) { return inventory.own_node_of(pod); },
         [&](const sizing::RoomQuery& query) { return inventory.free_room(query); },
         [&] { return inventory.has_node_autoscaler(); },
         [&](const kube::Pod& pod) { return inventory.budgets_over(pod); },
         [&](const kube::DisruptionBudget& budget) { return inventory.pods_under(budget); },
         [&, at = now()](const kube::Pod& pod) { return shared_->disruptions->has(pod, at); }});
    if (unwatched && !planned.held.empty()) wake_at(uptime() + 2s);
    return planned;
  }

  /// Decides from the present state, whatever has happened.
  void step(bool insists = false) {
    const auto planned = plan(*clearance_);
    tally_->note_plan(vpa(), planned);
    plan_lasts_until_ = planned.revisit_at.value_or(Time::max());
    revisit_at(planned.revisit_at);
    if (shared_->leader->settings.is_dry_run) {
      state().announced = announce_dry_run(vpa(), planned, state().announced, metrics());
      report(planned,
             planned.held.empty() ? std::nullopt : std::optional{planned.foremost_hold()->hold},
             insists);
    } else {
      for (const auto means : {Means::in_place, Means::eviction}) queue_for(means, planned);
      report(planned, sizing::hold_to_report(planned, state().ledger), insists);
    }
    if (planned.is_settled() && state().is_blank(now()) && !status_has_our_part())
      unsettled_.reset();
  }

  /// The next recheck serves for anything later, and leaves no timer behind.
  void revisit_at(std::optional<Time> time) {
    if (time && *time - now() <= settings().interval) wake_at(uptime() + (*time - now()));
  }

  void report(const sizing::Plan& planned, const std::optional<sizing::Hold>& hold, bool insists) {
    auto& notice = state().notice;
    // Whether a hold is over is not known until the API server has answered.
    if (hold || !state().is_acting()) {
      const auto verdict = notice.update(hold, vpa().status, now());
      revisit_at(verdict.revisit_at);
      if (verdict.announces) record(announce_hold(vpa(), *hold));
    }
    sizing::StatusPart part{.author = sizing::Author::updater};
    const auto& replacements = state().replacements;
    for (const auto& condition :
         {notice.condition(), replacements.condition(), reverts_.condition(),
          previous_size_to_state(*view_, planned, replacements, settings().rules, now())}) {
      if (condition) part.conditions.push_back(*condition);
    }
    if (part.conditions.empty() && !status_has_our_part() && !state().has_spoken) return;
    state().has_spoken = true;
    if (auto proposal = state().author.consider(view_->vpa, std::move(part), now(), insists)) {
      send(shared_->leader->status, std::move(*proposal));
    }
  }

  void queue_for(Means means, const sizing::Plan& planned) {
    const auto first = std::ranges::find(planned.actions, means, &Action::means);
    if (first == planned.actions.end()) return;
    const bool is_urgent = first->need.after_oom;
    const auto stage = is_urgent ? Turn::Stage::waiting_urgently : Turn::Stage::waiting;
    if (state().turn(means).stage >= stage || !is_due(state().asks_not_before)) return;
    state().turn(means).stage = stage;
    const auto count = std::ranges::count(planned.actions, means, &Action::means);
    send(shared_->limiter(means),
         msg::RequestPermit{view_->key(), handle(), static_cast<std::size_t>(count), is_urgent});
  }

  void take_permit(const msg::Permit& permit) {
    auto& turn = state().turn(permit.means);
    // A request that turned urgent may have crossed with the permit, and so have earned another.
    if (turn.stage == Turn::Stage::acting) {
      send(shared_->limiter(permit.means), msg::ReturnPermit{view_->key(), permit.actions});
      return;
    }
    turn = {Turn::Stage::acting, static_cast<std::uint8_t>(permit.actions)};
    if (permit.means == Means::in_place) {
      use_permit(permit.means, permit.actions, {.targets = true, .pods = doubts_pods_});
      return;
    }
    ask<msg::EvictionsGranted>(shared_->gate, msg::MayEvict{view_->key(), permit.actions},
                               [this](std::optional<msg::EvictionsGranted> granted) {
                                 doubts_selector_ = granted && granted->doubts_selector;
                                 use_permit(Means::eviction, granted ? granted->evictions : 0,
                                            {.targets = true, .pods = doubts_pods_});
                               });
  }

  /// Plans once, and again only after waiting for the API server to clear up a doubt.
  void use_permit(Means means, std::size_t most, Doubts open) {
    if (most == 0) {
      state().asks_not_before = uptime() + runtime().between(500ms, 2s);
      end_turn_if_done(means);
      return;
    }
    const auto turn = shared_->disruptions->take_turn();
    const auto planned = plan(clearance_->with_canary_let_through());
    const auto doubts = doubts_about(planned, means, open);
    if (!doubts.targets && !doubts.pods) {
      act(means, most, planned);
      return;
    }
    confirm(*view_, planned, doubts, caller(), [=, this](const std::optional<StalePods>& stale) {
      if (stale && doubts.pods) doubts_pods_ = false;
      for (const auto& pod : stale.value_or(StalePods{})) state().ledger.note_stale(pod);
      use_permit(means, stale ? most : 0, {open.targets && !doubts.targets, doubts_pods_});
    });
  }

  void act(Means means, std::size_t most, const sizing::Plan& planned) {
    auto& turn = state().turn(means);
    for (const auto& action : planned.actions) {
      if (action.means != means || turn.unanswered == most) continue;
      --turn.unused;
      ++turn.unanswered;
      state().ledger.note_sent(action, now());
      reverts_.note_sent(action, now());
      shared_->disruptions->note_sent(action, now());
      if (means == Means::eviction) state().replacements.expect_for(action.pod, now());
      carry_out(action, doubts_selector_, caller(),
                [this, action](const auto& outcome) { conclude(action, outcome); });
    }
    end_turn_if_done(means);
  }

  void conclude(const Action& action, const sizing::Outcome& outcome) {
    const bool is_eviction = action.means == Means::eviction;
    const bool was_accepted = outcome.type == sizing::Outcome::Type::accepted;
    state().ledger.note_outcome(action, outcome, settings().rules, now());
    reverts_.note_outcome(action, outcome, now());
    shared_->disruptions->note_outcome(action, outcome);
    tally_->note_outcome(view_->key(), action, was_accepted);
    if (was_accepted) {
      for (auto& event : announce_action(vpa(), action)) record(std::move(event));
    } else {
      if (is_eviction && !state().ledger.entry(*action.pod).acted_on)
        state().replacements.withdraw(*action.pod);
      state().failures.warn(uptime(), is_eviction ? "eviction_failed" : "resize_failed",
                            {{"vpa", view_->key()},
                             {"pod", action.pod->meta.key},
                             {"error", sizing::describe(*outcome.cause)}});
    }
    --state().turn(action.means).unanswered;
    end_turn_if_done(action.means);
  }

  void end_turn_if_done(Means means) {
    auto& turn = state().turn(means);
    if (turn.unanswered > 0) return;
    send(shared_->limiter(means), msg::ReturnPermit{view_->key(), turn.unused});
    // It may have been the canary, whose place another VPA should then take.
    if (means == Means::eviction && !state().replacements.is_expecting()) {
      send(shared_->gate, msg::ReplacementJudged{view_->key(), Finding::none});
    }
    turn = {};
    step();
  }

  std::shared_ptr<const UpdaterContext> shared_;
  std::shared_ptr<const sizing::Clearance> clearance_;
  sizing::VpaViewPtr view_;
  /// Null while no pod needs anything and nothing is under way. No plan is made then, unless a
  /// view or the time could change it.
  std::unique_ptr<Unsettled> unsettled_;
  /// It goes on watching the pods of a VPA that is settled.
  sizing::Reverts reverts_;
  Time plan_lasts_until_;
  std::optional<VpaUpdateMetrics> tally_;
  bool doubts_pods_ = true;
  bool doubts_selector_ = false;
};

}  // namespace

msg::VpaUpdater spawn_vpa_updater(std::shared_ptr<const UpdaterContext> shared,
                                  std::shared_ptr<const sizing::Clearance> clearance) {
  auto& system = shared->leader->base.system;
  return system.spawn<VpaUpdaterActor>(std::move(shared), std::move(clearance));
}

}  // namespace plumb::actors

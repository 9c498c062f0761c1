#include "actors/updater/action_decisions.hpp"
#include "actors/updater/action_events.hpp"
#include "actors/updater/cache_checks.hpp"
#include "actors/updater/children.hpp"
#include "actors/updater/dry_run_actions.hpp"
#include "actors/updater/update_state.hpp"
#include "actors/updater/updater_metrics.hpp"
#include "sizing/update/previous_size_fallback.hpp"
#include "sizing/update/settled.hpp"

namespace plumb::actors {
namespace {

class VpaUpdaterActor final : public Actor<msg::VpaUpdater> {
 public:
  VpaUpdaterActor(caf::actor_config& config, std::shared_ptr<const UpdaterContext> shared,
                  std::shared_ptr<const sizing::ExternalHolds> external)
      : Actor(config, "vpa_updater", shared->leader->base),
        shared_(std::move(shared)),
        external_(std::move(external)),
        tally_(std::in_place, metrics()) {}

 private:
  using Action = sizing::Action;
  using UpdateMethod = sizing::UpdateMethod;
  using Finding = sizing::Replacements::Finding;

  Behavior make_behavior() override {
    return {
        [this](msg::Observe& observe) { take_view(std::move(observe.view)); },
        [this](const msg::Permit& permit) { take_permit(permit); },
        [this](const msg::SetClearance& news) {
          external_ = news.external;
          if (state_) step();
        },
        [this](const msg::Recheck&) {
          tally_->note_interval();
          reverts_.forget_old(now());
          if (state_) state_->replacements.forget_old(now());
          if (state_ || plan_lasts_until_ <= now() + settings().interval) step(true);
          ask_for_rechecks();
        },
        on_wake([this] { step(); }),
    };
  }

  void release() override {
    if (view_) shared_->resizes->set(view_->key(), {});
    tally_.reset();
    view_.reset();
    state_.reset();
    reverts_ = {};
    shared_.reset();
  }

  const UpdaterSettings& settings() const { return *shared_->leader->settings.updater; }
  const kube::Vpa& vpa() const { return *view_->vpa; }
  bool status_has_our_part() const { return has_part_by(vpa().status, sizing::Author::updater); }
  void record(kube::Event event) { send(shared_->leader->events, decided(std::move(event))); }

  /// A reference into it lasts until the next `step`.
  UpdateState& state() {
    if (!state_) state_ = std::make_unique<UpdateState>(vpa().status, settings().interval);
    return *state_;
  }

  Caller caller() {
    return [this](kube::Request request, OnResponse then) {
      call(std::move(request), std::move(then));
    };
  }

  void take_view(sizing::VpaViewPtr fresh) {
    inject_fault(*fresh, sizing::Author::updater);
    const auto before =
        std::exchange(view_, fresh->assumed ? as_assumed(*fresh, now()) : std::move(fresh));
    if (!before) {
      state().replacements.resume(vpa().status);
      reverts_.resume(vpa().status);
    } else if (state_ || status_has_our_part() || !sizing::stays_settled(*before, *view_)) {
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

  sizing::SizedBy sized_by() const { return sizing::sized_by(view_->pin_at(now())); }

  void report_previous_size(const kube::Vpa& before) {
    const auto stated = sizing::previous_size_in(vpa().status);
    if (stated && stated->is_in_use && !sizing::under_previous_size(before))
      record(announce_previous_size(vpa(), *stated, sized_by()));
  }

  void report_resizes() {
    if (settings().limits_resizes_per_node)
      shared_->resizes->set(view_->key(),
                            sizing::resizes_in_flight(*view_, state().tracker, now()));
  }

  sizing::Plan plan(sizing::ExternalHolds external) {
    state().tracker.observe(*view_, now());
    report_resizes();
    if (reverts_.observe(*view_, now()))
      record(announce_revert(vpa(), reverts_.backoff().paused_until()));
    auto& inventory = *shared_->leader->inventory;
    const auto* const unwatched = inventory.failing_watch();
    if (unwatched)
      external.all_held = sizing::holds::WatchFailing{Name{unwatched->qualified_plural()}};
    static const sizing::RecentUse unread;
    const auto use = view_->keeps_sizes ? shared_->leader->recent_use->find(view_->key()) : nullptr;
    sizing::NodeResizes::Lookup resizes_on;
    if (settings().limits_resizes_per_node)
      resizes_on = [this](const Name& node) { return shared_->resizes->on(node); };
    auto planned = sizing::plan_updates(
        {*view_,
         state().tracker,
         state().replacements,
         reverts_,
         external,
         settings().rules,
         now(),
         {[&] { return sizing::QuotaAccount{inventory.quotas_in(view_->key().ns)}; },
          [&](const kube::Pod& pod) { return inventory.own_node_of(pod); },
          [&](const sizing::RoomQuery& query) { return inventory.free_room(query); },
          [&] { return inventory.has_node_autoscaler(); },
          [&](const kube::Pod& pod) { return inventory.budgets_over(pod); },
          [&](const kube::DisruptionBudget& budget) { return inventory.pods_under(budget); }},
         [&, at = now()](const kube::Pod& pod) { return shared_->disruptions->has(pod, at); },
         use ? use.get() : &unread,
         resizes_on});
    if (unwatched && planned.most_important_hold()) wake_at(uptime() + 2s);
    return planned;
  }

  /// Decides from the present state, whatever has happened.
  void step(bool force = false) {
    const auto planned = plan(*external_);
    tally_->note_plan(vpa(), planned);
    plan_lasts_until_ = planned.revisit_at.value_or(Time::max());
    revisit_at(planned.revisit_at);
    if (shared_->leader->settings.is_dry_run) {
      state().announced = announce_dry_run(vpa(), planned, state().announced, metrics());
      const auto* const held = planned.most_important_hold();
      report(planned, held ? std::optional{held->hold} : std::nullopt, force);
    } else {
      for (const auto limit : msg::rate_limits) queue_for(limit, actions_under(limit, planned));
      report(planned, sizing::hold_to_report(planned, state().tracker), force);
    }
    if (planned.is_settled() && state().is_blank(now()) && !status_has_our_part()) state_.reset();
    ask_for_rechecks();
  }

  void ask_for_rechecks() {
    const bool is_idle = !state_ && reverts_.is_blank() && tally_->is_idle();
    shared_->rechecks->set(view_->key(), is_idle ? plan_lasts_until_ : Time{});
  }

  /// A later time needs no timer, because the next recheck comes first.
  void revisit_at(std::optional<Time> time) {
    if (time && *time - now() <= settings().interval) wake_at(uptime() + (*time - now()));
  }

  void report(const sizing::Plan& planned, const std::optional<sizing::Hold>& hold, bool force) {
    auto& reporter = state().reporter;
    // Whether a hold is over is not known until the API server has answered.
    if (hold || !state().is_acting()) {
      const auto decision = reporter.update(hold, vpa().status, now(), sized_by());
      revisit_at(decision.revisit_at);
      if (decision.announces)
        send(shared_->leader->events, msg::Record{announce_hold(vpa(), *hold, sized_by())});
    }
    sizing::StatusPart part{.author = sizing::Author::updater};
    const auto& replacements = state().replacements;
    for (const auto& condition :
         {reporter.condition(), replacements.condition(), reverts_.condition(),
          next_previous_size_condition(*view_, planned, replacements, settings().rules, now()),
          sizing::next_smaller_size_condition(*view_, planned, replacements, now())}) {
      if (condition) part.conditions.push_back(*condition);
    }
    if (part.conditions.empty() && !status_has_our_part() && !state().has_proposed_status) return;
    state().has_proposed_status = true;
    if (auto proposal = state().author.consider(view_->vpa, std::move(part), now(), force)) {
      send(shared_->leader->status, std::move(*proposal));
    }
  }

  std::vector<Action> actions_under(msg::RateLimit limit, const sizing::Plan& planned) const {
    std::vector<Action> actions;
    std::ranges::copy_if(planned.actions, std::back_inserter(actions),
                         [&](const Action& action) { return shared_->limit_on(action) == limit; });
    return actions;
  }

  bool may_ask_for_permit() {
    const auto& unconfirmed = state().unconfirmed_version;
    return (unconfirmed && *unconfirmed != vpa().meta.version) || is_due(state().asks_not_before);
  }

  void queue_for(msg::RateLimit limit, std::span<const Action> actions) {
    if (actions.empty()) return;
    using enum PermitState::Stage;
    const auto& need = actions.front().need;
    auto stage = need.goes_first() ? waiting_urgently : waiting;
    if (need.skips_rate_limit()) stage = skipping_queue;
    if (state().permit_state(limit).stage >= stage || !may_ask_for_permit()) return;
    state().permit_state(limit).stage = stage;
    if (stage == skipping_queue) {
      constexpr std::ptrdiff_t most_at_once = 8;
      const auto count =
          std::ranges::count_if(actions, &sizing::Need::skips_rate_limit, &Action::need);
      send(handle(),
           msg::Permit{limit, static_cast<std::size_t>(std::min(count, most_at_once)), true});
      return;
    }
    send(shared_->limiters.at(limit),
         msg::RequestPermit{view_->key(), handle(), actions.size(), need.goes_first()});
  }

  void take_permit(const msg::Permit& permit) {
    auto& progress = state().permit_state(permit.limit);
    // A second permit can arrive if the request became urgent while the first was on its way.
    if (progress.stage == PermitState::Stage::acting) {
      if (!permit.is_own)
        send(shared_->limiters.at(permit.limit), msg::ReturnPermit{view_->key(), permit.actions});
      return;
    }
    progress = {.stage = PermitState::Stage::acting,
                .unused = static_cast<std::uint8_t>(permit.actions),
                .is_own = permit.is_own};
    if (permit.limit != msg::RateLimit::evictions) {
      use_permit(permit.limit, permit.actions, {.targets = true, .pods = checks_pods_});
      return;
    }
    ask<msg::EvictionsGranted>(shared_->gate, msg::MayEvict{view_->key(), permit.actions},
                               [this](std::optional<msg::EvictionsGranted> granted) {
                                 checks_selector_ = granted && granted->checks_selector;
                                 if (granted && granted->evictions == 0)
                                   note_refusal(granted->webhook_has_failed);
                                 use_permit(msg::RateLimit::evictions,
                                            granted ? granted->evictions : 0,
                                            {.targets = true, .pods = checks_pods_});
                               });
  }

  void try_later(msg::RateLimit limit, std::optional<kube::ResourceVersion> unconfirmed) {
    state().asks_not_before = uptime() + runtime().between(500ms, 2s);
    state().unconfirmed_version = std::move(unconfirmed);
    return_permit_if_done(limit);
  }

  /// Plans and acts. If the caches must first be checked against the API server, it plans again.
  void use_permit(msg::RateLimit limit, std::size_t most, CacheChecks open) {
    if (most == 0) {
      try_later(limit, std::nullopt);
      return;
    }
    const auto lock = shared_->disruptions->lock_planning();
    const auto planned = plan(external_->with_canary_let_through());
    const auto actions = actions_under(limit, planned);
    const auto checks = cache_checks_for(actions, open);
    if (!checks.targets && !checks.pods) {
      act(limit, most, actions);
      return;
    }
    const auto version = vpa().meta.version;
    check_caches(*view_, planned, checks, caller(),
                 [=, this](const std::optional<StalePods>& stale) {
                   if (!stale) {
                     try_later(limit, version);
                     return;
                   }
                   if (checks.pods) checks_pods_ = false;
                   for (const auto& pod : *stale) state().tracker.note_stale(pod);
                   use_permit(limit, most, {open.targets && !checks.targets, checks_pods_});
                 });
  }

  void act(msg::RateLimit limit, std::size_t most, std::span<const Action> actions) {
    auto& progress = state().permit_state(limit);
    const RequestOptions options{.checks_selector = checks_selector_,
                                 .own_webhook = shared_->leader->settings.own_webhook(),
                                 .annotation_access = shared_->annotation_access};
    for (const auto& action : actions) {
      if (progress.unanswered == most) break;
      if (progress.is_own && !action.need.skips_rate_limit()) continue;
      --progress.unused;
      ++progress.unanswered;
      note_action(vpa(), action);
      state().tracker.note_sent(action, now());
      reverts_.note_sent(action, now());
      shared_->disruptions->note_sent(action, now());
      if (action.method == UpdateMethod::eviction)
        state().replacements.expect_for(action.pod, now(), action.joins_trial);
      carry_out(action, options, caller(),
                [this, action](const auto& outcome) { conclude(action, outcome); });
    }
    report_resizes();
    return_permit_if_done(limit);
  }

  void conclude(const Action& action, const sizing::Outcome& outcome) {
    const bool is_eviction = action.method == UpdateMethod::eviction;
    const bool was_accepted = outcome.type == sizing::Outcome::Type::accepted;
    state().tracker.note_outcome(action, outcome, settings().rules, now());
    reverts_.note_outcome(action, outcome, now());
    shared_->disruptions->note_outcome(action, outcome);
    tally_->note_outcome(view_->key(), action, outcome);
    note_outcome(action, outcome);
    if (was_accepted) {
      for (auto& event : announce_action(vpa(), action))
        send(shared_->leader->events, msg::Record{std::move(event)});
    } else {
      if (is_eviction && !state().tracker.entry(*action.pod).acted_on)
        state().replacements.withdraw(*action.pod);
      state().failures.warn(uptime(), is_eviction ? "eviction_failed" : "resize_failed",
                            {{"vpa", view_->key()},
                             {"pod", action.pod->meta.key},
                             {"error", sizing::describe(*outcome.cause)}});
    }
    const auto limit = shared_->limit_on(action);
    --state().permit_state(limit).unanswered;
    return_permit_if_done(limit);
  }

  void return_permit_if_done(msg::RateLimit limit) {
    auto& progress = state().permit_state(limit);
    if (progress.unanswered > 0) return;
    if (!progress.is_own)
      send(shared_->limiters.at(limit), msg::ReturnPermit{view_->key(), progress.unused});
    // If this VPA was the canary and evicted nothing, another VPA should become the canary.
    if (limit == msg::RateLimit::evictions && !state().replacements.is_expecting()) {
      send(shared_->gate, msg::ReplacementJudged{view_->key(), Finding::none});
    }
    progress = {};
    step();
  }

  std::shared_ptr<const UpdaterContext> shared_;
  std::shared_ptr<const sizing::ExternalHolds> external_;
  sizing::VpaViewPtr view_;
  /// Null while no pod needs anything and nothing is under way. No plan is made then, unless a
  /// view or the time could change it.
  std::unique_ptr<UpdateState> state_;
  /// Kept while the VPA is settled, since a size can be undone later.
  sizing::Reverts reverts_;
  Time plan_lasts_until_;
  std::optional<VpaUpdateMetrics> tally_;
  bool checks_pods_ = true;
  bool checks_selector_ = false;
};

}  // namespace

msg::VpaUpdater spawn_vpa_updater(std::shared_ptr<const UpdaterContext> shared,
                                  std::shared_ptr<const sizing::ExternalHolds> external) {
  auto& system = shared->leader->base.system;
  return system.spawn<VpaUpdaterActor>(std::move(shared), std::move(external));
}

}  // namespace plumb::actors

#include "sizing/recommender/vpa_recommender.hpp"

#include "actors/leader/status_author.hpp"
#include "actors/leader/warning_events.hpp"
#include "actors/recommender/children.hpp"
#include "actors/recommender/target_decisions.hpp"
#include "actors/telemetry/gauge_series.hpp"
#include "sizing/base/amounts.hpp"
#include "sizing/decrease/released.hpp"

namespace plumb::actors {
namespace {

class VpaRecommenderActor final : public Actor<msg::VpaRecommender> {
 public:
  VpaRecommenderActor(caf::actor_config& config, std::shared_ptr<const RecommenderContext> shared,
                      bool awaits_history)
      : Actor(config, "vpa_recommender", shared->leader->base),
        shared_(std::move(shared)),
        recommender_(std::in_place, settings().recommender->rules),
        awaits_history_(awaits_history) {}

 private:
  /// Why the actor is recomputing its recommendation.
  enum class Cause : std::uint8_t { change, interval, harm };

  Behavior make_behavior() override {
    return {
        [this](const msg::Observe& observe) { take_view(observe.view, observe.ooms); },
        [this](const msg::Inherit& inherit) {
          recommender_->inherit(inherit.history, inherit.demand);
          awaits_history_ = awaits_history_ && !inherit.is_awaited;
          if (inherit.is_awaited)
            import_outcome_ = inherit.outcome ? Boxed{*inherit.outcome} : Boxed<kube::Condition>{};
          publish(Cause::change);
        },
        [this](const msg::HandOver& hand_over) {
          send(hand_over.receiver, msg::Inherit{recommender_->history().usage()});
        },
        [this](const msg::AddSamples& read) { take_samples(read.samples); },
        [this](msg::TakeWrites) {
          announced_ = sizing::SaveUrgency::none;
          return msg::Writes{recommender_->take_writes(now())};
        },
        [this](const msg::CheckpointOutcome& outcome) {
          if (outcome.stored)
            report_rejected(recommender_->note_stored(outcome.container, *outcome.stored));
          recommender_->note_save(outcome.container, outcome.unsaved, outcome.error);
          if (outcome.unsaved != sizing::SaveUrgency::none) publish(Cause::change);
        },
        on_wake([this] {
          recommender_->revisit(now());
          publish(Cause::change);
        }),
    };
  }

  void release() override {
    shared_->metrics->move(gauge_share_, {});
    if (released_) shared_->released->move(view().key().ns, released_, {});
    if (last_oom_ != Time{}) shared_->metrics->forget_last_oom(view().key());
    if (shares_use_) shared_->leader->recent_use->set(view().key(), nullptr);
    rule_gauges_.set(metrics(), metric::rule_amount, {});
    recommender_.reset();
    shared_.reset();
  }

  const Settings& settings() const { return shared_->leader->settings; }
  const sizing::VpaView& view() const { return recommender_->view(); }
  const kube::Vpa& vpa() const { return *view().vpa; }

  void take_view(const sizing::VpaViewPtr& fresh, std::span<const sizing::Oom> ooms) {
    inject_fault(*fresh, sizing::Author::recommender);
    if (fresh->vpa->defect != std::exchange(defect_, fresh->vpa->defect) && !defect_.empty()) {
      log::warning("vpa_unreadable", {{"vpa", fresh->key()}, {"error", defect_}});
    }
    const auto observed = recommender_->observe(fresh, ooms, now());
    shared_->released->move(fresh->key().ns, released_, sizing::released_by(*fresh));
    if (observed.has_forgotten) announce_forgetting();
    for (const auto& checkpoint : observed.rejected) report_rejected(checkpoint);
    for (const auto& oom : ooms) note_last_oom(oom);
    for (const auto& bump : observed.bumps) {
      note_last_oom(bump.oom);
      note_bump(bump);
      shared_->metrics->note_oom(vpa(), bump);
      log::info("oom_counted", {{"vpa", view().key()},
                                {"container", bump.oom.container},
                                {"cause", sizing::name_of(bump.oom.cause)},
                                {"peak", kube::quantity_of(Resource::memory, bump.peak)}});
    }
    publish(observed.bumps.empty() ? Cause::change : Cause::harm);
  }

  void announce_forgetting() {
    import_outcome_ = {};
    const auto time = kube::format_time(view().forgotten_before(now()));
    log::info("usage_forgotten", {{"vpa", view().key()}, {"before", time}});
    send(shared_->leader->events,
         decided({&kube::kinds::vpa, view().key(), vpa().meta.uid, "vpa-recommender",
                  "UsageForgotten", "The usage history from before " + time + " is dropped"}));
  }

  void note_last_oom(const sizing::Oom& oom) {
    if (oom.cause != kube::OomCause::kill || oom.at <= last_oom_) return;
    last_oom_ = oom.at;
    shared_->metrics->set_last_oom(view().key(), last_oom_);
  }

  void take_samples(std::span<const sizing::Sample> samples) {
    if (recommender_->is_due_to_forget(now()))
      take_view(std::make_shared<const sizing::VpaView>(view()), {});
    if (last_oom_ != Time{} && now() - last_oom_ > 1h) {
      last_oom_ = {};
      shared_->metrics->forget_last_oom(view().key());
    }
    const auto note = [this](const auto& sample) { shared_->metrics->note_sample(vpa(), sample); };
    if (recommender_->add_samples(samples, now(), note))
      log::warning("history_was_in_future", {{"vpa", view().key()}});
    shared_->metrics->note_lookups(view());
    const auto* const keeper = recommender_->size_keeper();
    if (std::exchange(shares_use_, keeper != nullptr) || keeper)
      shared_->leader->recent_use->set(view().key(), keeper ? keeper->recent_use() : nullptr);
    publish(Cause::interval);
  }

  void report_rejected(const kube::CheckpointPtr& checkpoint) {
    if (!checkpoint) return;
    metrics()(metric::rejected_checkpoints).Increment();
    const auto& name = checkpoint->meta.key.name;
    const auto message =
        checkpoint->defect.empty()
            ? fmt::format("The annotation {} of the checkpoint {} is damaged, and will be replaced",
                          checkpoint->damaged_annotation, name)
            : fmt::format("The checkpoint {} cannot be read, and is left as it is: {}", name,
                          checkpoint->defect);
    log::warning("checkpoint_rejected", {{"checkpoint", checkpoint->meta.key}, {"error", message}});
    send(shared_->leader->events,
         decided({&kube::kinds::vpa, view().key(), vpa().meta.uid, "vpa-recommender",
                  "CheckpointRejected", message, true}));
  }

  /// Returns whether a decrease has been rolled back.
  bool decide_on_decreases(sizing::VpaRecommender::Outcome& outcome) {
    const auto* const keeper = recommender_->size_keeper();
    const auto paused_until =
        keeper ? shared_->trials->note(view().key(), keeper->record(), now()) : std::nullopt;
    bool has_rolled_back = false;
    for (const auto& news :
         recommender_->decide_on_decreases(outcome, awaits_history_, paused_until, now())) {
      send(shared_->leader->events, decided(shared_->trials->announce(vpa(), news)));
      has_rolled_back |= news.type == sizing::SizeNews::Type::rolled_back;
    }
    return has_rolled_back;
  }

  void publish(Cause cause) {
    const auto& scope = settings().scope;
    auto outcome = recommender_->recommend();
    if (decide_on_decreases(outcome)) cause = Cause::harm;
    add_import_outcome(outcome.conditions);
    auto part = recommender_->status_part(
        std::move(outcome), scope.is_self_contained ? scope.recommender : Name{}, awaits_history_);
    targets_.note(*recommender_, *part.recommendation);
    // A timer cannot be cancelled, so none is set far ahead.
    if (const auto later = recommender_->revisit_at())
      wake_at(uptime() + std::min<Duration>(*later - now(), 1min));
    if (cause == Cause::interval) shared_->metrics->note_changes(view(), *part.recommendation);
    shared_->metrics->move(gauge_share_,
                           gauge_share_of(recommender_->history(), *part.recommendation));
    report_rule_amounts();
    propose(std::move(part), cause);
    ask_to_save();
  }

  void report_rule_amounts() {
    GaugeSeries::Values values;
    for (const auto& one : recommender_->rule_amounts()) {
      values[{{"vpa_namespace", view().key().ns.str()},
              {"vpa_name", view().key().name.str()},
              {"container", one.container.str()},
              {"resource", std::string{name_of(one.resource)}}}] =
          sizing::in_units(one.resource, one.amount);
    }
    rule_gauges_.set(metrics(), metric::rule_amount, values);
  }

  bool awaits_seed() const {
    return awaits_history_ && settings().recommender->rules.saves_history;
  }

  /// Until Prometheus has answered, the status keeps what it says about an earlier import.
  void add_import_outcome(std::vector<kube::Condition>& conditions) {
    if (awaits_history_ && !import_outcome_) {
      const auto* stated = sizing::find_condition(vpa().status, "HistoryImported");
      if (!stated) stated = sizing::find_condition(vpa().status, "HistoryNotImported");
      if (stated) import_outcome_ = Boxed{*stated};
    }
    // This save cannot wait, so the next leader must learn that the checkpoint lacks its seed.
    if (!import_outcome_ && awaits_seed() &&
        recommender_->urgency() == sizing::SaveUrgency::urgent) {
      import_outcome_ = Boxed{sizing::condition("HistoryNotImported", true, "Pending",
                                                "the import from Prometheus has not finished")};
    }
    if (import_outcome_) conditions.push_back(*import_outcome_);
  }

  void ask_to_save() {
    const auto urgency = recommender_->urgency();
    // The next leader would take the first few samples for a history that needs no seed.
    if (!shared_->checkpoints || urgency <= announced_ ||
        (awaits_seed() && urgency < sizing::SaveUrgency::urgent)) {
      return;
    }
    announced_ = urgency;
    send(shared_->checkpoints, msg::SaveCheckpoints{view().key(), handle(), urgency});
  }

  void propose(sizing::StatusPart part, Cause cause) {
    // A dry run must also report a recommendation that now equals the status.
    auto proposal =
        settings().is_dry_run && cause != Cause::change
            ? msg::ProposeStatus{view().vpa, std::move(part)}
            : author_.consider(view().vpa, std::move(part), now(), cause == Cause::interval);
    if (!proposal) return;
    for (auto& event : warnings_.announce(vpa(), proposal->part))
      send(shared_->leader->events, decided(std::move(event)));
    if (auto* const keeper = recommender_->size_keeper(); keeper && settings().is_dry_run)
      proposal->unsaved_sizes = keeper->save();
    proposal->is_urgent = cause == Cause::harm;
    send(shared_->leader->status, std::move(*proposal));
  }

  std::shared_ptr<const RecommenderContext> shared_;
  std::optional<sizing::VpaRecommender> recommender_;
  StatusAuthor author_;
  Name defect_;
  ReleasedRequests::Share released_;
  std::optional<GaugeShare> gauge_share_;
  sizing::SaveUrgency announced_ = sizing::SaveUrgency::none;
  bool awaits_history_;
  bool shares_use_ = false;
  WarningEvents warnings_;
  Boxed<kube::Condition> import_outcome_;
  TargetDecisions targets_;
  GaugeSeries rule_gauges_;
  /// The epoch while the VPA has no such metric.
  Time last_oom_;
};

}  // namespace

msg::VpaRecommender spawn_vpa_recommender(std::shared_ptr<const RecommenderContext> shared,
                                          bool awaits_history) {
  auto& system = shared->leader->base.system;
  return system.spawn<VpaRecommenderActor>(std::move(shared), awaits_history);
}

}  // namespace plumb::actors

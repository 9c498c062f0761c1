#include "actors/leader/status_author.hpp"
#include "actors/leader/trouble_notice.hpp"
#include "actors/recommender/children.hpp"
#include "sizing/recommender/safeguards.hpp"

namespace plumb::actors {
namespace {

class VpaRecommenderActor final : public Actor<msg::VpaRecommender> {
 public:
  VpaRecommenderActor(caf::actor_config& config, std::shared_ptr<const RecommenderContext> shared)
      : Actor(config, "vpa_recommender", shared->leader->base),
        shared_(std::move(shared)),
        history_(std::in_place, rules()),
        awaits_past_(std::holds_alternative<PrometheusSettings>(settings().recommender->storage)) {}

 private:
  /// What moved the actor to look at its recommendation again.
  enum class Cause : std::uint8_t { change, interval, oom };

  Behavior make_behavior() override {
    return {
        [this](msg::Observe& observe) { take_view(std::move(observe.view), observe.ooms); },
        [this](const msg::Inherit& inherit) {
          history_->inherit(inherit.history);
          awaits_past_ = awaits_past_ && !inherit.is_awaited;
          publish(Cause::change);
        },
        [this](const msg::HandOver& hand_over) {
          send(hand_over.receiver, msg::Inherit{history_->containers()});
        },
        [this](const msg::AddSamples& read) { take_samples(read.samples); },
        [this](msg::TakeWrites) {
          announced_ = sizing::SaveUrgency::none;
          auto writes = history_->take_writes(now());
          for (auto& write : writes) {
            if (write.history) write.history->safeguards = safeguards_.save(write.container);
          }
          return msg::Writes{std::move(writes)};
        },
        [this](const msg::CheckpointOutcome& outcome) {
          if (outcome.stored)
            report_rejected(history_->note_stored(outcome.container, *outcome.stored));
          history_->save_failed(outcome.container, outcome.unsaved);
          if (outcome.unsaved != sizing::SaveUrgency::none) publish(Cause::change);
        },
        on_wake([this] {
          safeguards_.observe(view(), rules(), now());
          publish(Cause::change);
        }),
    };
  }

  void release() override {
    shared_->metrics->move(census_, {});
    history_.reset();
    safeguards_ = {};
    shared_.reset();
  }

  const Settings& settings() const { return shared_->leader->settings; }
  const sizing::RecommenderRules& rules() const { return settings().recommender->rules; }
  const sizing::VpaView& view() const { return history_->view(); }
  const kube::Vpa& vpa() const { return *view().vpa; }

  void take_view(sizing::VpaViewPtr fresh, std::span<const sizing::Oom> ooms) {
    inject_fault(*fresh, sizing::Author::recommender);
    if (fresh->vpa->defect != std::exchange(defect_, fresh->vpa->defect) && !defect_.empty()) {
      log::warning("vpa_unreadable", {{"vpa", fresh->key()}, {"error", defect_}});
    }
    const auto news = history_->observe(std::move(fresh), ooms, now());
    for (const auto& checkpoint : news.rejected) report_rejected(checkpoint);
    safeguards_.observe(view(), rules(), now());
    for (const auto& bump : news.bumps) {
      safeguards_.note_bump(bump, rules(), now());
      shared_->metrics->note_oom(vpa(), bump);
      log::info("oom_counted", {{"vpa", view().key()},
                                {"container", bump.oom.container},
                                {"cause", sizing::name_of(bump.oom.cause)},
                                {"peak", kube::quantity_of(Resource::memory, bump.peak)}});
    }
    publish(news.bumps.empty() ? Cause::change : Cause::oom);
  }

  void take_samples(std::span<const sizing::Sample> samples) {
    // These have been checked against the clock, which is therefore not far behind.
    if (!samples.empty() && history_->remove_future_times(now()))
      log::warning("history_was_in_future", {{"vpa", view().key()}});
    for (const auto& sample : samples) {
      if (history_->add(sample)) shared_->metrics->note_sample(vpa(), sample);
    }
    shared_->metrics->note_lookups(view());
    history_->expire();
    safeguards_.observe(view(), rules(), now());
    publish(Cause::interval);
  }

  void report_rejected(const kube::CheckpointPtr& checkpoint) {
    if (!checkpoint) return;
    metrics()(metric::rejected_checkpoints).Increment();
    const auto& name = checkpoint->meta.key.name;
    const auto message =
        checkpoint->defect.empty()
            ? fmt::format("The annotation {} of the checkpoint {} is damaged, and will be replaced",
                          kube::open_windows_annotation, name)
            : fmt::format("The checkpoint {} cannot be read, and is left as it is: {}", name,
                          checkpoint->defect);
    log::warning("checkpoint_rejected", {{"checkpoint", checkpoint->meta.key}, {"error", message}});
    send(shared_->leader->events,
         msg::Record{{&kube::kinds::vpa, view().key(), vpa().meta.uid, "vpa-recommender",
                      "CheckpointRejected", message, true}});
  }

  void publish(Cause cause) {
    auto recommendation = history_->recommend();
    const auto conditions = safeguards_.apply(recommendation, view(), rules());
    // A few fresh samples must not replace what was made from a week of them, and a policy that
    // cannot be read must not be taken for none.
    if (!vpa().defect.empty() || (awaits_past_ && !vpa().recommendation().empty())) {
      recommendation = vpa().recommendation();
      if (vpa().defect.empty()) safeguards_.raise_to_rules(recommendation, view(), rules());
    }
    // A timer cannot be cancelled, so none is set far ahead.
    if (const auto later = safeguards_.revisit_at())
      wake_at(uptime() + std::min<Duration>(*later - now(), 1min));
    if (cause == Cause::interval) shared_->metrics->note_changes(view(), recommendation);
    shared_->metrics->move(census_, census_of(view(), history_->containers(), recommendation));

    const auto& scope = settings().scope;
    auto part = recommender_part(view(), std::move(recommendation),
                                 scope.is_self_contained ? scope.recommender : Name{});
    part.conditions.insert(part.conditions.end(), conditions.begin(), conditions.end());
    for (const auto& condition : {history_->raises().condition(), history_->condition()}) {
      if (condition) part.conditions.push_back(*condition);
    }
    propose(std::move(part), cause);
    if (const auto urgency = history_->urgency(); shared_->checkpoints && urgency > announced_) {
      announced_ = urgency;
      send(shared_->checkpoints, msg::SaveCheckpoints{view().key(), handle(), urgency});
    }
  }

  void propose(sizing::StatusPart part, Cause cause) {
    // A dry run also wants to hear that Plumb has come to agree with the status.
    auto proposal =
        settings().is_dry_run && cause != Cause::change
            ? msg::ProposeStatus{view().vpa, std::move(part)}
            : author_.consider(view().vpa, std::move(part), now(), cause == Cause::interval);
    if (!proposal) return;
    for (auto& event : troubles_.announce(vpa(), proposal->part))
      send(shared_->leader->events, msg::Record{std::move(event)});
    proposal->is_urgent = cause == Cause::oom;
    send(shared_->leader->status, std::move(*proposal));
  }

  std::shared_ptr<const RecommenderContext> shared_;
  std::optional<sizing::VpaHistory> history_;
  sizing::Safeguards safeguards_;
  StatusAuthor author_;
  Name defect_;
  std::optional<Census> census_;
  sizing::SaveUrgency announced_ = sizing::SaveUrgency::none;
  bool awaits_past_;
  TroubleNotice troubles_;
};

}  // namespace

msg::VpaRecommender spawn_vpa_recommender(std::shared_ptr<const RecommenderContext> shared) {
  auto& system = shared->leader->base.system;
  return system.spawn<VpaRecommenderActor>(std::move(shared));
}

}  // namespace plumb::actors

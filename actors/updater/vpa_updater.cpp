#include "actors/leader/status_author.hpp"
#include "actors/updater/action_requests.hpp"
#include "actors/updater/children.hpp"
#include "actors/updater/hold_notice.hpp"
#include "actors/updater/updater_metrics.hpp"
#include "kube/client/failure.hpp"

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

  /// An earlier leader's last actions were on the most pressing pods, so these many are enough.
  static constexpr std::size_t most_pods_confirmed = 64;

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

  void take_view(sizing::VpaViewPtr fresh) {
    inject_fault(shared_->leader->settings, *fresh->vpa, "updater");
    const auto before = std::exchange(view_, std::move(fresh));
    if (!before) {
      replacements_.resume(vpa().status);
    } else if (replacements_.observe(*before, *view_, settings().rules, now()) ==
               sizing::Replacements::Finding::unchanged) {
      metrics()(metric::unchanged_replacements).Increment();
      const auto message = sizing::describe(
          sizing::Hold{sizing::holds::ReplacementUnchanged{replacements_.paused_until()}});
      log::warning("replacement_unchanged", {{"vpa", view_->key()}, {"effect", message}});
      record(updater_event(vpa(), "EvictionBackoff", message, true));
    }
    step();
  }

  sizing::Plan plan() {
    ledger_.observe(*view_, now());
    return sizing::plan_updates(
        {*view_, ledger_, replacements_, *clearance_, settings().rules, now()});
  }

  /// Decides from the present state, whatever has happened.
  void step(bool insists = false) {
    const auto planned = plan();
    tally_->note_plan(vpa(), planned);
    revisit_at(planned.revisit_at);
    for (const auto means : {Means::in_place, Means::eviction}) queue_for(means, planned);

    std::optional<sizing::Hold> hold;
    if (!planned.actions.empty()) hold = sizing::holds::RateLimited{};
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
    if (turn(means).stage >= stage || !is_due(confirm_not_before_)) return;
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
    const auto planned = plan();
    const bool needs_budget = std::ranges::any_of(planned.actions, [&](const Action& action) {
      return action.means == permit.means && action.pod->ready_since;
    });
    if (needs_budget && !is_confirmed_) {
      confirm_pods(permit.means, planned);
    } else {
      act(permit.means, planned);
    }
  }

  /// Before its first disruption an updater asks the API server about the pods that it counts as
  /// available, because its cache may not yet show what an earlier leader did to them.
  void confirm_pods(Means means, const sizing::Plan& planned) {
    std::vector<kube::PodPtr> pods;
    const auto include = [&](const kube::PodPtr& pod) {
      if (pods.size() < most_pods_confirmed && pod->ready_since && pod->is_live() &&
          std::ranges::count(pods, pod) == 0) {
        pods.push_back(pod);
      }
    };
    for (const auto& action : planned.actions) include(action.pod);
    for (const auto& held : planned.held) include(held.pod);
    for (const auto& group : view_->groups) std::ranges::for_each(group.pods, include);

    turn(means).unanswered = static_cast<std::uint8_t>(pods.size());
    for (const auto& pod : pods) {
      auto lane = planned.actions.front().need.after_oom ? kube::Lane::urgent : kube::Lane::normal;
      call({.path = kube::kinds::pod.path(pod->meta.key), .lane = lane},
           [this, means, pod](const kube::Response& response) {
             on_confirmation(means, pod, response);
           });
    }
  }

  void on_confirmation(Means means, const kube::PodPtr& cached, const kube::Response& response) {
    const auto actual = kube::parse_as<kube::PodPtr>(kube::kinds::pod, response.body);
    if (response.is_transient()) {
      confirm_not_before_ = uptime() + runtime().between(1s, 3s);
    } else if (response.is_not_found() ||
               (response.ok() && actual && (*actual)->meta.version != cached->meta.version)) {
      ledger_.note_stale(cached);
    }
    if (--turn(means).unanswered > 0) return;
    is_confirmed_ = uptime() >= confirm_not_before_;
    act(means, is_confirmed_ ? plan() : sizing::Plan{});
  }

  void act(Means means, const sizing::Plan& planned) {
    auto& mine = turn(means);
    for (const auto& action : planned.actions) {
      if (action.means != means || mine.unused == 0) continue;
      --mine.unused;
      ++mine.unanswered;
      ledger_.note_sent(action, now());
      if (means == Means::eviction) replacements_.expect_for(action.pod, now());
      carry_out(action);
    }
    end_turn_if_done(means);
  }

  void carry_out(const Action& action) {
    const bool only_annotates = action.means == Means::in_place && action.changes.empty();
    call(only_annotates ? annotation_request_for(action) : request_for(action),
         [this, action, only_annotates](const kube::Response& response) {
           const auto outcome = outcome_of(action, response);
           const bool is_resized = outcome.type == sizing::Outcome::Type::accepted &&
                                   action.means == Means::in_place && !only_annotates;
           if (!is_resized) {
             conclude(action, outcome);
             return;
           }
           // If this fails, a boost's annotation is still there, and the next plan removes it.
           call(annotation_request_for(action),
                [this, action, outcome](const kube::Response&) { conclude(action, outcome); });
         });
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
  Uptime confirm_not_before_;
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

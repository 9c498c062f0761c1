#pragma once

#include <map>
#include <unordered_map>

#include "actors/leader/leader_context.hpp"

namespace plumb::actors {

/// Runs one child actor for each VPA that `wants` accepts. A child that fails is restarted from the
/// latest view, with exponential back-off. The other children keep running.
template <class Handle, class ChildHandle>
class VpaSupervisor : public Actor<Handle> {
 public:
  VpaSupervisor(caf::actor_config& config, const char* name, LeaderContextPtr leader)
      : Actor<Handle>(config, name, leader->base), leader_(std::move(leader)) {
    this->set_down_handler([this](const caf::down_msg& down) { on_down(down); });
  }

 protected:
  struct Child {
    /// Null while it waits to be started again.
    ChildHandle actor;
    sizing::VpaViewPtr view;
    Uptime started_at;
    int failures = 0;
  };

  virtual bool wants(const kube::Vpa& vpa) const = 0;
  virtual ChildHandle spawn_child(const sizing::VpaView& view) = 0;
  /// Called after the child has been sent its first view.
  virtual void on_started(const Child&) {}

  void release() override {
    for (const auto& [key, child] : std::exchange(children_, {})) stop(child.actor);
    keys_ = {};
    leader_.reset();
  }

  const LeaderContextPtr& leader() const { return leader_; }
  const std::unordered_map<kube::ObjectKey, Child>& children() const { return children_; }

  void follow(msg::VpasChanged& changed) {
    std::vector<const Child*> started;
    for (auto& [key, view, ooms, cause] : changed.changes) {
      const bool is_wanted = view && wants(*view->vpa);
      const auto known = children_.find(key);
      if (known != children_.end() &&
          (!is_wanted || !is_same(*known->second.view->vpa, *view->vpa))) {
        stop_child(known);
      }
      if (!is_wanted) continue;
      const tracing::CauseScope cause_scope{
          cause.trigger ? this->instrumentation().share(key, cause) : tracing::current_cause()};
      const auto [child, is_new] = children_.try_emplace(key);
      child->second.view = std::move(view);
      if (is_new) {
        start(child->second, std::move(ooms));
        started.push_back(&child->second);
      } else if (child->second.actor) {
        this->send(child->second.actor, msg::Observe{child->second.view, std::move(ooms)});
      }
    }
    for (const auto* const child : started) on_started(*child);
  }

  void restart_due() {
    while (!restarts_.empty() && this->is_due(restarts_.begin()->first)) {
      const auto child = children_.find(restarts_.extract(restarts_.begin()).mapped());
      if (child == children_.end() || child->second.actor) continue;
      const tracing::CauseScope cause_scope{
          this->instrumentation().share(child->first, {}, "the restart of a failed actor")};
      start(child->second, {});
      on_started(child->second);
    }
  }

 private:
  static constexpr Duration longest_pause = 1min;

  /// A child's state is about one workload, so a new target needs a new child.
  static bool is_same(const kube::Vpa& a, const kube::Vpa& b) {
    return a.meta.uid == b.meta.uid && a.spec.target == b.spec.target;
  }

  void start(Child& child, std::vector<sizing::Oom> ooms) {
    tracing::Instrumentation::expect_child_for(child.view->key());
    child.actor = spawn_child(*child.view);
    child.started_at = this->uptime();
    keys_.emplace(child.actor.id(), child.view->key());
    this->monitor(child.actor);
    this->send(child.actor, msg::Observe{child.view, std::move(ooms)});
  }

  void stop_child(typename std::unordered_map<kube::ObjectKey, Child>::iterator child) {
    if (child->second.actor) keys_.erase(child->second.actor.id());
    stop(child->second.actor);
    this->instrumentation().forget_child(child->first);
    children_.erase(child);
  }

  void on_down(const caf::down_msg& down) {
    const auto key = keys_.extract(down.source.id());
    if (!key) return;
    auto& child = children_.at(key.mapped());
    child.actor = nullptr;
    if (this->uptime() - child.started_at > 10 * longest_pause) child.failures = 0;
    const auto pause =
        std::min<Duration>(500ms * (1 << std::min(child.failures++, 8)), longest_pause);
    restarts_.emplace(this->uptime() + pause, key.mapped());
    this->wake_at(this->uptime() + pause);
    this->metrics()(metric::actor_restarts, {{"actor", fmt::format("vpa_{}", this->name())}})
        .Increment();
    log::warning(
        "vpa_actor_restarting",
        {{"vpa", key.mapped()}, {"tree", this->name()}, {"after", kube::format_duration(pause)}});
    // An event for every restart would use up the VPA's allowance of warnings.
    if (child.failures % 5 == 1) announce_failure(*child.view->vpa, down.reason);
  }

  void announce_failure(const kube::Vpa& vpa, const caf::error& reason) {
    const bool is_updater = std::string_view{this->name()} == "updater";
    this->send(leader_->events,
               msg::Record{{&kube::kinds::vpa, vpa.meta.key, vpa.meta.uid,
                            is_updater ? "vpa-updater" : "vpa-recommender", "ActorFailed",
                            fmt::format("The actor vpa_{} failed, and is being restarted: {}",
                                        this->name(), describe_exit(reason)),
                            true}});
  }

  LeaderContextPtr leader_;
  std::unordered_map<kube::ObjectKey, Child> children_;
  std::unordered_map<caf::actor_id, kube::ObjectKey> keys_;
  std::multimap<Uptime, kube::ObjectKey> restarts_;
};

/// `finished` runs on the thread that releases the last copy of the round.
inline msg::Round begin_round(std::function<void()> finished) {
  return {nullptr, [finished = std::move(finished)](std::nullptr_t) { finished(); }};
}

/// How long the recommender or the updater may go without finishing a round before the liveness
/// check fails. It must be longer than a request's timeout.
inline Duration stuck_after(Duration interval) { return std::max<Duration>(5 * interval, 90s); }

}  // namespace plumb::actors

#pragma once

#include <map>
#include <unordered_map>

#include "actors/leader/leader_context.hpp"

namespace plumb::actors {

/// Keeps one `Child` for each VPA that it wants. One that fails is started again from the latest
/// view, after a pause that doubles, and the others never notice.
template <class Handle, class Child>
class VpaSupervisor : public Actor<Handle> {
 public:
  VpaSupervisor(caf::actor_config& config, const char* name, LeaderContextPtr leader)
      : Actor<Handle>(config, name, leader->base), leader_(std::move(leader)) {
    this->set_down_handler([this](const caf::down_msg& down) { on_down(down.source.id()); });
  }

 protected:
  struct Ward {
    /// Null while it waits to be started again.
    Child actor;
    sizing::VpaViewPtr view;
    Uptime started_at;
    int failures = 0;
  };

  virtual bool wants(const kube::Vpa& vpa) const = 0;
  virtual Child spawn_child(const sizing::VpaView& view) = 0;
  /// The child has been sent its first view.
  virtual void on_started(const Ward&) {}

  void release() override {
    for (const auto& [key, ward] : std::exchange(wards_, {})) stop(ward.actor);
    keys_ = {};
    leader_.reset();
  }

  const LeaderContextPtr& leader() const { return leader_; }
  const std::unordered_map<kube::ObjectKey, Ward>& wards() const { return wards_; }

  void follow(msg::VpasChanged& news) {
    std::vector<const Ward*> started;
    for (auto& [key, view, ooms, cause] : news.changes) {
      const bool is_wanted = view && wants(*view->vpa);
      const auto known = wards_.find(key);
      if (known != wards_.end() && (!is_wanted || !is_same(*known->second.view->vpa, *view->vpa))) {
        dismiss(known);
      }
      if (!is_wanted) continue;
      const tracing::Because because{cause.origin ? this->probe().share(key, cause)
                                                  : tracing::current_cause()};
      const auto [ward, is_new] = wards_.try_emplace(key);
      ward->second.view = std::move(view);
      if (is_new) {
        start(ward->second, std::move(ooms));
        started.push_back(&ward->second);
      } else if (ward->second.actor) {
        this->send(ward->second.actor, msg::Observe{ward->second.view, std::move(ooms)});
      }
    }
    for (const auto* const ward : started) on_started(*ward);
  }

  void restart_due() {
    while (!restarts_.empty() && this->is_due(restarts_.begin()->first)) {
      const auto ward = wards_.find(restarts_.extract(restarts_.begin()).mapped());
      if (ward == wards_.end() || ward->second.actor) continue;
      start(ward->second, {});
      on_started(ward->second);
    }
  }

 private:
  static constexpr Duration longest_pause = 1min;

  /// What a child knows is about one workload.
  static bool is_same(const kube::Vpa& a, const kube::Vpa& b) {
    return a.meta.uid == b.meta.uid && a.spec.target == b.spec.target;
  }

  void start(Ward& ward, std::vector<sizing::Oom> ooms) {
    tracing::Probe::expect_ward(ward.view->key());
    ward.actor = spawn_child(*ward.view);
    ward.started_at = this->uptime();
    keys_.emplace(ward.actor.id(), ward.view->key());
    this->monitor(ward.actor);
    this->send(ward.actor, msg::Observe{ward.view, std::move(ooms)});
  }

  void dismiss(typename std::unordered_map<kube::ObjectKey, Ward>::iterator ward) {
    if (ward->second.actor) keys_.erase(ward->second.actor.id());
    stop(ward->second.actor);
    this->probe().forget_ward(ward->first);
    wards_.erase(ward);
  }

  void on_down(caf::actor_id child) {
    const auto key = keys_.extract(child);
    if (!key) return;
    auto& ward = wards_.at(key.mapped());
    ward.actor = nullptr;
    if (this->uptime() - ward.started_at > 10 * longest_pause) ward.failures = 0;
    const auto pause =
        std::min<Duration>(500ms * (1 << std::min(ward.failures++, 8)), longest_pause);
    restarts_.emplace(this->uptime() + pause, key.mapped());
    this->wake_at(this->uptime() + pause);
    this->metrics()(metric::actor_restarts, {{"actor", fmt::format("vpa_{}", this->name())}})
        .Increment();
    log::warning(
        "vpa_actor_restarting",
        {{"vpa", key.mapped()}, {"tree", this->name()}, {"after", kube::format_duration(pause)}});
  }

  LeaderContextPtr leader_;
  std::unordered_map<kube::ObjectKey, Ward> wards_;
  std::unordered_map<caf::actor_id, kube::ObjectKey> keys_;
  std::multimap<Uptime, kube::ObjectKey> restarts_;
};

/// `finished` runs on whichever thread lets go of the round last.
inline msg::Round begin_round(std::function<void()> finished) {
  return {nullptr, [finished = std::move(finished)](std::nullptr_t) { finished(); }};
}

/// How long a tree may go without finishing a round before it counts as stuck. A request that hangs
/// until its deadline must fit in.
inline Duration stuck_after(Duration interval) { return std::max<Duration>(5 * interval, 90s); }

}  // namespace plumb::actors

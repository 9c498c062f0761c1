#include <map>

#include "actors/recommender/children.hpp"
#include "kube/api/deletion.hpp"
#include "kube/client/failure.hpp"

namespace plumb::actors {
namespace {

/// Checks twice per sweep interval, and deletes the checkpoints that were orphaned both times. So a
/// VPA keeps its history if it is recreated, or restored after its checkpoints. A checkpoint that
/// another VPA could inherit is kept for longer.
class CheckpointSweeperActor final : public Actor<msg::CheckpointSweeper> {
 public:
  CheckpointSweeperActor(caf::actor_config& config, const Context& context, msg::ClusterIndex index,
                         const CheckpointSettings& settings)
      : Actor(config, "checkpoint_sweeper", context),
        index_(std::move(index)),
        interval_(settings.sweep_interval),
        retention_(settings.orphans_kept_for) {}

 private:
  Behavior make_behavior() override {
    look();
    return {on_wake([this] { look(); })};
  }

  void release() override {
    index_ = nullptr;
    to_delete_.clear();
  }

  void look() {
    began_ = uptime();
    ask<msg::Orphans>(index_, msg::FindOrphans{},
                      [this](const std::optional<msg::Orphans>& orphans) {
                        if (!orphans) return;
                        const auto seen_before = std::exchange(orphaned_since_, {});
                        for (const auto& checkpoint : orphans->checkpoints) {
                          const auto seen = seen_before.find(checkpoint->meta.uid);
                          const bool is_new = seen == seen_before.end();
                          orphaned_since_[checkpoint->meta.uid] =
                              is_new ? first_seen_as(*checkpoint) : seen->second;
                          if (!is_new && has_expired(*checkpoint, seen->second))
                            to_delete_.push_back(checkpoint);
                        }
                        has_looked_ = true;
                        sweep_next();
                      });
  }

  /// A new leader does not know since when a checkpoint has been orphaned. Frequent failovers must
  /// not keep it for ever, so one that has long been unchanged counts as past its retention.
  Uptime first_seen_as(const kube::Checkpoint& checkpoint) const {
    constexpr Duration long_unchanged = 24h * 30;
    const auto& history = checkpoint.history;
    const auto changed = std::max({checkpoint.meta.created, history.saved_at.value_or(Time{}),
                                   history.evidence ? history.evidence->last : Time{}});
    const bool is_past_retention = !has_looked_ && now() - changed > long_unchanged + retention_;
    return is_past_retention ? began_ - retention_ : began_;
  }

  bool has_expired(const kube::Checkpoint& checkpoint, Uptime orphaned_since) const {
    const bool may_be_inherited = checkpoint.history.target || !checkpoint.defect.empty();
    return !may_be_inherited || began_ - orphaned_since >= retention_;
  }

  void sweep_next() {
    if (to_delete_.empty()) {
      metrics()(metric::recommender_steps, {{"step", "GarbageCollect"}})
          .Observe(to_seconds(uptime() - began_));
      wake_at(uptime() + interval_ / 2);
      return;
    }
    const auto checkpoint = std::move(to_delete_.back());
    to_delete_.pop_back();
    if (checkpoint->vpa.empty()) {
      remove(*checkpoint);
      return;
    }
    // The cache of VPAs may lag, and a deletion cannot be undone.
    call({.path = kube::kinds::vpa.path({checkpoint->meta.key.ns, checkpoint->vpa}, ""),
          .lane = kube::Lane::background},
         [this, checkpoint](const kube::Response& response) {
           if (response.is_not_found() && !status_of(response).name.empty()) {
             remove(*checkpoint);
           } else {
             sweep_next();
           }
         });
  }

  void remove(const kube::Checkpoint& checkpoint) {
    call({.method = kube::Method::remove,
          .path = kube::kinds::checkpoint.path(checkpoint.meta.key),
          .body = encode_deletion(checkpoint.meta),
          .lane = kube::Lane::background},
         [this, key = checkpoint.meta.key](const kube::Response& response) {
           if (response.ok()) {
             log::info("orphaned_checkpoint_deleted", {{"checkpoint", key}});
           } else if (!response.is_not_found() && !response.is_conflict()) {
             failures_.warn(uptime(), "checkpoint_delete_failed",
                            {{"checkpoint", key},
                             {"error", describe(response, kube::kinds::checkpoint, "delete")}});
           }
           sweep_next();
         });
  }

  msg::ClusterIndex index_;
  Duration interval_;
  Duration retention_;
  Uptime began_;
  bool has_looked_ = false;
  /// By UID.
  std::map<Name, Uptime> orphaned_since_;
  std::vector<kube::CheckpointPtr> to_delete_;
  log::ThrottledWarnings failures_;
};

}  // namespace

msg::CheckpointSweeper spawn_checkpoint_sweeper(const LeaderContext& leader) {
  const auto& settings = leader.settings.recommender->checkpoints;
  return leader.base.system.spawn<CheckpointSweeperActor>(leader.base, leader.index, settings);
}

}  // namespace plumb::actors

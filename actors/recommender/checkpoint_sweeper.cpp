#include <set>

#include "actors/recommender/children.hpp"
#include "kube/api/deletion.hpp"
#include "kube/client/failure.hpp"

namespace plumb::actors {
namespace {

/// Looks twice in each sweep interval, and deletes what it has found orphaned both times. So a VPA
/// that is deleted and made again, or restored after its checkpoints, keeps its history.
class CheckpointSweeperActor final : public Actor<msg::CheckpointSweeper> {
 public:
  CheckpointSweeperActor(caf::actor_config& config, const Context& context, msg::ClusterIndex index,
                         Duration interval)
      : Actor(config, "checkpoint_sweeper", context),
        index_(std::move(index)),
        interval_(interval) {}

 private:
  Behavior make_behavior() override {
    look();
    return {on_wake([this] { look(); })};
  }

  void release() override {
    index_ = nullptr;
    doomed_.clear();
  }

  void look() {
    began_ = uptime();
    ask<msg::Orphans>(index_, msg::FindOrphans{},
                      [this](const std::optional<msg::Orphans>& orphans) {
                        if (!orphans) return;
                        const auto seen_before = std::exchange(suspects_, {});
                        for (const auto& checkpoint : orphans->checkpoints) {
                          suspects_.insert(checkpoint->meta.uid);
                          if (seen_before.contains(checkpoint->meta.uid))
                            doomed_.push_back(checkpoint);
                        }
                        sweep_next();
                      });
  }

  void sweep_next() {
    if (doomed_.empty()) {
      metrics()(metric::recommender_steps, {{"step", "GarbageCollect"}})
          .Observe(to_seconds(uptime() - began_));
      wake_at(uptime() + interval_ / 2);
      return;
    }
    const auto checkpoint = std::move(doomed_.back());
    doomed_.pop_back();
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
  Uptime began_;
  /// UIDs.
  std::set<Name> suspects_;
  std::vector<kube::CheckpointPtr> doomed_;
  log::Complaints failures_;
};

}  // namespace

msg::CheckpointSweeper spawn_checkpoint_sweeper(const LeaderContext& leader) {
  const auto& settings = std::get<CheckpointSettings>(leader.settings.recommender->storage);
  return leader.base.system.spawn<CheckpointSweeperActor>(leader.base, leader.index,
                                                          settings.sweep_interval);
}

}  // namespace plumb::actors

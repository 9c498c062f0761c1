#include "actors/recommender/children.hpp"
#include "actors/recommender/save_pace.hpp"
#include "actors/runtime/write_queue.hpp"
#include "kube/api/deletion.hpp"
#include "kube/client/failure.hpp"

namespace plumb::actors {
namespace {

class CheckpointWriterActor final : public Actor<msg::CheckpointWriter> {
 public:
  CheckpointWriterActor(caf::actor_config& config, const Context& context, const Settings* settings)
      : Actor(config, "checkpoint_writer", context),
        pace_(*settings->recommender),
        window_(static_cast<std::size_t>(settings->writes_in_flight)),
        oldest_(metrics()(metric::oldest_unsaved)),
        written_(metrics()(metric::checkpoint_writes, {{"result", "written"}})) {}

 private:
  using Priority = WriteQueue::Priority;
  using SaveUrgency = sizing::SaveUrgency;

  /// The saving of one VPA, whose containers are written one after the other.
  struct Save {
    WriteQueue::Item item;
    Priority priority;
    msg::VpaRecommender holder;
    std::vector<sizing::CheckpointWrite> writes;
    /// Whether the container at hand has found its usual name taken.
    bool avoids_collision = false;

    const sizing::CheckpointWrite& current() const { return writes.back(); }
    kube::ObjectKey key() const {
      if (current().stored) return current().stored->meta.key;
      return kube::checkpoint_key(item.vpa, current().container, avoids_collision);
    }
  };
  using SavePtr = std::shared_ptr<Save>;

  Behavior make_behavior() override {
    return {
        [this](msg::SaveCheckpoints& request) {
          holders_[request.vpa] = std::move(request.holder);
          const auto since = retried_since_.extract(request.vpa);
          // What has just failed waits out the pause, however urgent it is.
          const auto priority =
              std::max(priority_of(request.urgency),
                       since && uptime() < paused_until_ ? Priority::normal : Priority::urgent);
          queue_.push(request.vpa, priority, since ? since.mapped() : uptime());
          pump();
        },
        [this](const msg::IntervalBegan& interval) {
          // Those that have not asked again by now belong to VPAs that are gone.
          retried_since_.clear();
          metrics()(metric::recommender_steps, {{"step", "MaintainCheckpoints"}})
              .Observe(to_seconds(pace_.begin_interval(interval.vpas)));
          pump();
        },
        [this](msg::WindDown) {
          auto promise = make_response_promise<msg::Done>();
          flushed_ = promise;
          pump();
          return promise;
        },
        on_wake([this] { pump(); }),
    };
  }

  void release() override {
    holders_ = {};
    queue_ = {};
    flushed_.reset();
    oldest_.Set(0);
  }

  static Priority priority_of(SaveUrgency urgency) {
    if (urgency == SaveUrgency::oom) return Priority::urgent;
    return urgency == SaveUrgency::raised_target ? Priority::normal : Priority::routine;
  }

  static SaveUrgency urgency_of(Priority priority) {
    if (priority == Priority::urgent) return SaveUrgency::oom;
    return priority == Priority::normal ? SaveUrgency::raised_target : SaveUrgency::routine;
  }

  kube::Lane lane_of(const Save& save) const {
    return flushed_ || save.priority == Priority::urgent ? kube::Lane::urgent
                                                         : kube::Lane::background;
  }

  void pump() {
    const auto oldest = queue_.oldest(Priority::routine);
    oldest_.Set(oldest ? to_seconds(uptime() - *oldest) : 0);
    for (const auto priority : WriteQueue::priorities) {
      while (queue_.has_waiting(priority) && may_start(priority)) begin(priority);
    }
    if (flushed_ && flushed_->pending() && queue_.empty() && retried_since_.empty()) {
      flushed_->deliver(msg::Done{});
    }
  }

  bool may_start(Priority priority) {
    // An OOM kill has a window of its own, since the others' writes may be waiting for the rate
    // limit.
    if (priority == Priority::urgent) return queue_.in_flight(priority) < window_;
    if (!is_due(paused_until_) || queue_.in_flight() >= (backoff_.has_failed() ? 1 : window_)) {
      return false;
    }
    if (priority == Priority::normal || flushed_ || pace_.take(uptime())) return true;
    wake_at(pace_.next_chance());
    return false;
  }

  void begin(Priority priority) {
    auto item = *queue_.start(priority);
    const auto save = std::make_shared<Save>(Save{item, priority, holders_.at(item.vpa)});
    ask<msg::Writes>(save->holder, msg::TakeWrites{},
                     [this, save](std::optional<msg::Writes> taken) {
                       if (taken) save->writes = std::move(taken->writes);
                       write_next(save);
                     });
  }

  void write_next(const SavePtr& save) {
    if (save->writes.empty()) {
      if (!queue_.finish(save->item.vpa)) holders_.erase(save->item.vpa);
      pump();
      return;
    }
    auto request = request_for(*save);
    request.lane = lane_of(*save);
    call(std::move(request),
         [this, save](const kube::Response& response) { on_written(save, response); });
  }

  static kube::Request request_for(const Save& save) {
    const auto& [container, history, stored] = save.current();
    const auto key = save.key();
    if (!history) {
      return {kube::Method::remove, kube::kinds::checkpoint.path(key),
              encode_deletion(stored->meta)};
    }
    const kube::Checkpoint checkpoint{{.key = key}, save.item.vpa.name, container, *history};
    if (!stored) {
      return {kube::Method::post, kube::kinds::checkpoint.path(key.ns),
              encode_checkpoint(checkpoint)};
    }
    return {kube::Method::patch, kube::kinds::checkpoint.path(key),
            encode_checkpoint_patch(checkpoint, *stored), kube::media::json_patch};
  }

  void on_written(const SavePtr& save, const kube::Response& response) {
    const auto& write = save->current();
    if (!write.history && (response.ok() || response.is_not_found())) {
      log::info("checkpoint_expired", {{"checkpoint", save->key()}});
      succeed(save, nullptr);
    } else if (response.ok()) {
      succeed(save, stored_in(response));
    } else if (response.is_conflict() || (write.stored && is_outdated(response))) {
      reload(save);
    } else {
      give_up(save, response);
    }
  }

  /// The checkpoint is gone, or has lost the annotations that the patch adds to.
  static bool is_outdated(const kube::Response& response) {
    return response.is_not_found() || response.status == 422;
  }

  static kube::CheckpointPtr stored_in(const kube::Response& response) {
    return kube::parse_as<kube::CheckpointPtr>(kube::kinds::checkpoint, response.body)
        .value_or(nullptr);
  }

  /// Somebody else has written. The VPA's actor takes that in before anything is written over it.
  void reload(const SavePtr& save) {
    metrics()(metric::checkpoint_writes, {{"result", "conflict"}}).Increment();
    call({.path = kube::kinds::checkpoint.path(save->key()), .lane = lane_of(*save)},
         [this, save](const kube::Response& response) {
           const auto found = response.ok() ? stored_in(response) : nullptr;
           const auto& write = save->current();
           const bool is_anothers =
               found && (found->vpa != save->item.vpa.name || found->container != write.container);
           if (is_anothers && !write.stored && !std::exchange(save->avoids_collision, true)) {
             write_next(save);
           } else if (!found && !response.is_not_found()) {
             give_up(save, response);
           } else {
             const bool is_same =
                 found && write.stored && found->meta.version == write.stored->meta.version;
             const bool is_futile = is_same || (is_anothers && !write.stored);
             conclude(save, is_anothers ? nullptr : found,
                      is_futile ? SaveUrgency::routine : urgency_of(save->priority));
           }
         });
  }

  void succeed(const SavePtr& save, const kube::CheckpointPtr& stored) {
    written_.Increment();
    backoff_.reset();
    conclude(save, stored, SaveUrgency::none);
  }

  void give_up(const SavePtr& save, const kube::Response& response) {
    metrics()(metric::checkpoint_writes, {{"result", "failed"}}).Increment();
    if (response.failure != kube::Failure::fenced) {
      failures_.warn(
          uptime(), "checkpoint_write_failed",
          {{"checkpoint", save->key()},
           {"error", describe(response, kube::kinds::checkpoint, "create, patch and delete")}});
    }
    if (!response.is_transient()) {
      // This object's own trouble takes a routine turn, and holds up nobody else.
      conclude(save, std::nullopt, SaveUrgency::routine);
      return;
    }
    if (uptime() >= paused_until_) {
      paused_until_ = uptime() + backoff_.next(runtime(), response.retry_after);
    }
    conclude(save, std::nullopt, std::max(urgency_of(save->priority), SaveUrgency::routine));
  }

  void conclude(const SavePtr& save, std::optional<kube::CheckpointPtr> stored,
                SaveUrgency unsaved) {
    send(save->holder,
         msg::CheckpointOutcome{save->current().container, std::move(stored), unsaved});
    if (unsaved != SaveUrgency::none) retried_since_.try_emplace(save->item.vpa, save->item.since);
    save->writes.pop_back();
    save->avoids_collision = false;
    write_next(save);
  }

  SavePace pace_;
  std::size_t window_;
  WriteQueue queue_;
  std::unordered_map<kube::ObjectKey, msg::VpaRecommender> holders_;
  std::unordered_map<kube::ObjectKey, Uptime> retried_since_;
  std::optional<caf::typed_response_promise<msg::Done>> flushed_;
  Backoff backoff_;
  Uptime paused_until_;
  log::Complaints failures_;
  prometheus::Gauge& oldest_;
  prometheus::Counter& written_;
};

}  // namespace

msg::CheckpointWriter spawn_checkpoint_writer(const LeaderContext& leader) {
  return leader.base.system.spawn<CheckpointWriterActor>(leader.base, &leader.settings);
}

}  // namespace plumb::actors

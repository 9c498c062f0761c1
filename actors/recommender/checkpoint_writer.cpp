#include "actors/leader/failing_writes.hpp"
#include "actors/recommender/checkpoint_exchange.hpp"
#include "actors/recommender/children.hpp"
#include "actors/recommender/save_pace.hpp"
#include "actors/runtime/write_queue.hpp"
#include "kube/base/readable.hpp"
#include "kube/client/failure.hpp"

namespace plumb::actors {
namespace {

class CheckpointWriterActor final : public Actor<msg::CheckpointWriter> {
 public:
  CheckpointWriterActor(caf::actor_config& config, const Context& context, const Settings* settings)
      : Actor(config, "checkpoint_writer", context),
        pace_(*settings->recommender),
        window_(static_cast<std::size_t>(settings->writes_in_flight)),
        save_time_(settings->shutdown_save_time),
        queue_(runtime(), window_),
        failing_(metrics(), "checkpoint"),
        oldest_(metrics()(metric::oldest_unsaved)),
        written_(metrics()(metric::checkpoint_writes, {{"result", "written"}})) {}

 private:
  using Priority = WriteQueue::Priority;
  using SaveUrgency = sizing::SaveUrgency;
  using Result = CheckpointExchange::Result;

  /// The saving of one VPA, whose containers are written one after the other, from the back.
  struct Save {
    WriteQueue::Item item;
    msg::VpaRecommender holder;
    std::vector<CheckpointExchange> exchanges;
    /// Why it must be tried again after a pause.
    std::optional<kube::Response> failure;
    bool had_conflict = false;
  };
  using SavePtr = std::shared_ptr<Save>;

  /// VPAs whose writes the server has refused. They wait for the next interval.
  struct RefusedWrites {
    std::unordered_map<kube::ObjectKey, Uptime> unsaved_since;
    Uptime oldest = Uptime::max();
  };

  Behavior make_behavior() override {
    return {
        [this](msg::SaveCheckpoints& request) { accept(std::move(request)); },
        [this](const msg::IntervalBegan& interval) { begin_interval(interval.vpas); },
        [this](msg::WindDown) {
          auto promise = make_response_promise<msg::Done>();
          flushed_ = promise;
          // The process may exit as soon as the time for saving is up.
          reports_unsaved_at_ = uptime() + save_time_ - 50ms;
          // This is the last chance to save, so skip any back-off.
          queue_.end_pauses();
          start_saves();
          return promise;
        },
        on_wake([this] { start_saves(); }),
    };
  }

  void release() override {
    report_unsaved();
    failing_.clear();
    holders_ = {};
    queue_.clear();
    refused_ = {};
    flushed_.reset();
    oldest_.Set(0);
  }

  Duration age_of_unsaved() const {
    return uptime() -
           std::min(queue_.oldest(Priority::routine).value_or(uptime()), refused_.oldest);
  }

  void report_unsaved() {
    if (holders_.empty() || std::exchange(has_reported_unsaved_, true)) return;
    const tracing::CauseScope of_all_vpas{
        {.trigger = {Name{"the end of this replica's leadership"}, now(), uptime()}}};
    const auto age = kube::readable(age_of_unsaved());
    log::warning("history_unsaved", {{"vpas", holders_.size()}, {"oldest", age}});
    tracing::failed("HistoryUnsaved",
                    fmt::format("VPAs with unsaved history: {}; the oldest is from {} ago",
                                holders_.size(), age));
  }

  static std::string_view wait_of(const WriteQueue::Item& item) {
    if (item.is_retry) return "the retry of a failed checkpoint write";
    return item.priority == Priority::routine
               ? "its turn among the routine checkpoint writes"
               : "the checkpoint write queue (--update-worker-count)";
  }

  static Priority priority_of(SaveUrgency urgency) {
    if (urgency == SaveUrgency::urgent) return Priority::urgent;
    return urgency == SaveUrgency::prompt ? Priority::normal : Priority::routine;
  }

  void accept(msg::SaveCheckpoints request) {
    holders_[request.vpa] = std::move(request.holder);
    queue_.push(request.vpa, priority_of(request.urgency), uptime());
    instrumentation().queue(request.vpa, tracing::current_cause(),
                            static_cast<int>(request.urgency));
    start_saves();
  }

  void begin_interval(std::size_t vpas) {
    metrics()(metric::recommender_steps, {{"step", "MaintainCheckpoints"}})
        .Observe(to_seconds(pace_.begin_interval(vpas)));
    for (const auto& [vpa, since] : refused_.unsaved_since)
      queue_.push(vpa, Priority::routine, since);
    refused_ = {};
    start_saves();
  }

  void start_saves() {
    oldest_.Set(to_seconds(age_of_unsaved()));
    for (const auto priority : WriteQueue::priorities) {
      while (queue_.may_start(priority) && may_start(priority)) begin(queue_.start(priority));
    }
    while (const auto retry = queue_.start_retry()) begin(*retry);
    instrumentation().set_queue_depth(queue_.waiting());
    wake_at(std::min(queue_.resumes_at(), failing_.forget_old(uptime())));
    if (!flushed_ || !flushed_->pending()) return;
    if (queue_.empty() || is_due(reports_unsaved_at_)) report_unsaved();
    if (queue_.empty()) flushed_->deliver(msg::Done{});
  }

  bool may_start(Priority priority) {
    // OOM kills have a window of their own, since other writes may be waiting for the rate limit.
    if (priority == Priority::urgent) return true;
    if (queue_.in_flight() >= window_) return false;
    if (priority == Priority::normal || flushed_ || pace_.take(uptime())) return true;
    wake_at(pace_.next_chance());
    return false;
  }

  void begin(const WriteQueue::Item& item) {
    const tracing::CauseScope cause_scope{instrumentation().unqueue(item.vpa, wait_of(item))};
    if (item.priority == Priority::routine && refused_.unsaved_since.contains(item.vpa)) {
      queue_.finish(item);
      return;
    }
    const auto save = std::make_shared<Save>(Save{item, holders_.at(item.vpa)});
    ask<msg::Writes>(save->holder, msg::TakeWrites{},
                     [this, save](std::optional<msg::Writes> taken) {
                       auto writes = std::move(taken).value_or(msg::Writes{}).writes;
                       for (auto& write : writes) {
                         save->exchanges.emplace_back(save->item.vpa, std::move(write));
                       }
                       proceed(save);
                     });
  }

  void conclude(const Save& save) {
    const auto& item = save.item;
    if (save.failure) {
      queue_.retry_later(item, *save.failure);
      instrumentation().queue(item.vpa);
    } else if (save.had_conflict) {
      queue_.repeat_at_once(item);
    } else if (!queue_.finish(item) && !refused_.unsaved_since.contains(item.vpa)) {
      holders_.erase(item.vpa);
      failing_.note_success(item.vpa);
    }
    start_saves();
  }

  void proceed(const SavePtr& save) {
    if (save->exchanges.empty()) {
      conclude(*save);
      return;
    }
    auto request = save->exchanges.back().next_request();
    const bool is_urgent = flushed_ || save->item.priority == Priority::urgent;
    request.lane = is_urgent ? kube::Lane::urgent : kube::Lane::background;
    call(std::move(request), [this, save](const kube::Response& response) {
      if (const auto outcome = save->exchanges.back().finish(response)) {
        report(*save, *outcome);
        follow_up(*save, *outcome);
        save->exchanges.pop_back();
      }
      proceed(save);
    });
  }

  void report(const Save& save, const CheckpointExchange::Outcome& outcome) {
    const auto& exchange = save.exchanges.back();
    if (outcome.result == Result::done) {
      written_.Increment();
      if (exchange.deletes()) log::info("checkpoint_expired", {{"checkpoint", exchange.key()}});
      return;
    }
    const bool is_conflict = outcome.result == Result::conflict;
    metrics()(metric::checkpoint_writes, {{"result", is_conflict ? "conflict" : "failed"}})
        .Increment();
    // One conflict is usual after a change of leader.
    if ((is_conflict && save.item.failures == 0) || outcome.cause.failure == kube::Failure::fenced)
      return;
    failures_.warn(
        uptime(), "checkpoint_write_failed",
        {{"checkpoint", exchange.key()},
         {"error", describe(outcome.cause, kube::kinds::checkpoint, "create, patch and delete")}});
  }

  /// The VPA's actor only notes that its history is still unsaved. When to try again is decided
  /// here.
  void follow_up(Save& save, const CheckpointExchange::Outcome& outcome) {
    const auto& item = save.item;
    const auto unsaved = outcome.result == Result::done ? SaveUrgency::none : SaveUrgency::routine;
    const bool may_last = outcome.result == Result::refused ||
                          (outcome.result == Result::failed && item.failures > 0);
    const Name error{may_last ? describe(outcome.cause, kube::kinds::checkpoint, "create and patch")
                              : ""};
    if (may_last) failing_.note_failure(item.vpa, uptime());
    send(save.holder,
         msg::CheckpointOutcome{save.exchanges.back().container(), outcome.stored, unsaved, error});
    switch (outcome.result) {
      case Result::done:
        queue_.note_success(item);
        break;
      case Result::conflict:
        save.had_conflict = true;
        if (item.failures > 0) save.failure = outcome.cause;
        break;
      case Result::refused:
        refused_.unsaved_since.try_emplace(item.vpa, item.since);
        refused_.oldest = std::min(refused_.oldest, item.since);
        break;
      case Result::failed:
        save.failure = outcome.cause;
        break;
    }
  }

  SavePace pace_;
  std::size_t window_;
  Duration save_time_;
  WriteQueue queue_;
  FailingWrites failing_;
  RefusedWrites refused_;
  /// The actor of every VPA that is queued or whose write was refused.
  std::unordered_map<kube::ObjectKey, msg::VpaRecommender> holders_;
  std::optional<caf::typed_response_promise<msg::Done>> flushed_;
  Uptime reports_unsaved_at_;
  bool has_reported_unsaved_ = false;
  log::ThrottledWarnings failures_;
  prometheus::Gauge& oldest_;
  prometheus::Counter& written_;
};

}  // namespace

msg::CheckpointWriter spawn_checkpoint_writer(const LeaderContext& leader) {
  return leader.base.system.spawn<CheckpointWriterActor>(leader.base, &leader.settings);
}

}  // namespace plumb::actors

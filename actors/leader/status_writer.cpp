#include "actors/leader/status_writer.hpp"

#include "actors/leader/failing_writes.hpp"
#include "actors/runtime/write_queue.hpp"
#include "kube/api/vpa_status_patch.hpp"
#include "kube/client/failure.hpp"

namespace plumb::actors {
namespace {

/// A container that loses its recommendation counts too.
bool lowers_memory(const kube::Recommendation& from, const kube::Recommendation& to) {
  return std::ranges::any_of(from, [&](const kube::ContainerRecommendation& old) {
    const auto* const entry = kube::find(to, old.container);
    return !entry || entry->uncapped_target.memory < old.uncapped_target.memory;
  });
}

class StatusWriterActor final : public Actor<msg::StatusWriter> {
 public:
  StatusWriterActor(caf::actor_config& config, const Context& context, std::size_t writes_in_flight)
      : Actor(config, "status_writer", context),
        queue_(runtime(), writes_in_flight),
        failing_(metrics(), "status"),
        lag_(metrics()(metric::status_lag)),
        written_(metrics()(metric::status_writes, {{"result", "written"}})) {}

 private:
  using Priority = WriteQueue::Priority;
  using Write = WriteQueue::Item;

  struct Pending {
    /// The latest version known.
    kube::VpaPtr vpa;
    /// By author.
    std::array<std::optional<sizing::StatusPart>, 2> parts;
    int conflicts = 0;

    bool has_only_updater_part() const { return !parts[0]; }
  };

  Behavior make_behavior() override {
    return {
        [this](msg::ProposeStatus& proposal) { accept(std::move(proposal)); },
        on_wake([this] { pump(); }),
    };
  }

  void release() override {
    pending_ = {};
    queue_.clear();
    failing_.clear();
    lag_.Set(0);
  }

  void accept(msg::ProposeStatus proposal) {
    const auto author = proposal.part.author;
    if (author == sizing::Author::updater && uptime() < updater_forbidden_until_) return;
    const auto key = proposal.vpa->meta.key;
    auto& pending = pending_[key];
    if (pending.vpa && pending.vpa->meta.uid != proposal.vpa->meta.uid) pending = {};
    pending.vpa = std::move(proposal.vpa);
    pending.parts[static_cast<std::size_t>(author)] = std::move(proposal.part);
    const bool is_drift = sizing::compare(pending.vpa->status, wanted(pending)) ==
                          sizing::StatusChange::bounds_drifted;
    const auto priority = is_drift ? Priority::routine : Priority::normal;
    queue_.push(key, proposal.is_urgent ? Priority::urgent : priority, uptime());
    instrumentation().queue(key);
    pump();
  }

  kube::VpaStatus wanted(const Pending& pending) const {
    auto status = pending.vpa->status;
    for (const auto& part : pending.parts) {
      if (part) status = sizing::with_part(std::move(status), *part, now());
    }
    return status;
  }

  void pump() {
    const auto oldest = queue_.oldest(Priority::normal);
    lag_.Set(oldest ? to_seconds(uptime() - *oldest) : 0);
    for (const auto priority : WriteQueue::priorities) {
      while (queue_.may_start(priority)) start(queue_.start(priority));
    }
    while (const auto retry = queue_.start_retry()) start(*retry);
    instrumentation().set_queue_depth(queue_.waiting());
    wake_at(std::min(queue_.resumes_at(), failing_.forget_old(uptime())));
  }

  static kube::Lane lane_of(Priority priority) {
    constexpr std::array lanes{kube::Lane::urgent, kube::Lane::normal, kube::Lane::background};
    return lanes[static_cast<std::size_t>(priority)];
  }

  void start(const Write& job) {
    const tracing::CauseScope cause_scope{instrumentation().unqueue(
        job.vpa, job.is_retry ? "the retry of a failed status write"
                              : "the status write queue (--update-worker-count)")};
    write(job);
  }

  void write(const Write& job) {
    const auto& pending = pending_.at(job.vpa);
    const auto status = wanted(pending);
    if (sizing::compare(pending.vpa->status, status) == sizing::StatusChange::none) {
      failing_.note_success(job.vpa);
      finish(job);
      return;
    }
    call({.method = kube::Method::patch,
          .path = kube::kinds::vpa.path(job.vpa, "status"),
          .body = encode_status_patch(*pending.vpa, status),
          .content_type = kube::media::merge_patch,
          .lane = lane_of(job.priority)},
         [this, job](const kube::Response& response) {
           on_written(job, response);
           pump();
         });
  }

  void on_written(const Write& job, const kube::Response& response) {
    constexpr int most_conflicts = 5;
    auto& pending = pending_.at(job.vpa);
    if (response.ok()) {
      queue_.note_success(job);
      note_success(*pending.vpa);
      note_if_late(job);
      // Decode the reply only if another write for this VPA is queued.
      if (finish(job)) take_version(pending, response);
    } else if (response.is_conflict() && ++pending.conflicts <= most_conflicts) {
      reload(job);
    } else {
      on_failure(job, response);
    }
  }

  /// Bounds that have only drifted are in no hurry.
  void note_if_late(const Write& job) const {
    constexpr Duration late = 1s;
    const auto took = uptime() - job.since;
    if (job.priority == Priority::routine || took < late) return;
    tracing::decided("StatusWrittenLate", fmt::format("the write took {:.1f}s", to_seconds(took)));
  }

  void note_success(const kube::Vpa& before) {
    failing_.note_success(before.meta.key);
    written_.Increment();
    const auto& part = pending_.at(before.meta.key).parts[0];
    if (part && !part->recommendation->empty() && before.recommendation().empty()) {
      metrics()(metric::first_recommendation).Observe(to_seconds(now() - before.meta.created));
      log::detail("recommendation_provided", {{"vpa", before.meta.key}});
    }
  }

  /// False if the VPA in the reply has another UID.
  static bool take_version(Pending& pending, const kube::Response& response) {
    const auto vpa = kube::parse_as<kube::VpaPtr>(kube::kinds::vpa, response.body);
    if (!vpa || (*vpa)->meta.uid != pending.vpa->meta.uid) return false;
    pending.vpa = *vpa;
    return true;
  }

  /// After a conflict, another recommender may have raised memory for peaks that this one has not
  /// seen. Do not lower it. This recommender proposes again when its cache has caught up.
  static void drop_outdated_decrease(Pending& pending, const kube::Vpa& seen) {
    const auto& stored = pending.vpa->recommendation();
    auto& part = pending.parts[0];
    if (part && stored != seen.recommendation() && lowers_memory(stored, *part->recommendation))
      part.reset();
  }

  void reload(const Write& job) {
    metrics()(metric::status_writes, {{"result", "conflict"}}).Increment();
    call({.path = kube::kinds::vpa.path(job.vpa), .lane = lane_of(job.priority)},
         [this, job](const kube::Response& response) {
           auto& pending = pending_.at(job.vpa);
           const auto seen = pending.vpa;
           if (!response.ok()) {
             on_failure(job, response);
           } else if (take_version(pending, response)) {
             drop_outdated_decrease(pending, *seen);
             write(job);
           } else {
             finish(job);
           }
           pump();
         });
  }

  void on_failure(const Write& job, const kube::Response& response) {
    metrics()(metric::status_writes, {{"result", "failed"}}).Increment();
    const auto cause = describe(response, kube::kinds::vpa, "patch (on the status subresource)");
    if (response.is_forbidden() && pending_.at(job.vpa).has_only_updater_part()) {
      if (updater_forbidden_until_ == Uptime{}) {
        log::warning("feature_off",
                     {{"effect", "blocked updates are reported by events, not in the status"},
                      {"cause", cause}});
      }
      updater_forbidden_until_ = uptime() + 10min;
    } else if (!response.is_not_found() && response.failure != kube::Failure::fenced) {
      failing_.note_failure(job.vpa, uptime());
      failures_.warn(uptime(), "status_write_failed", {{"vpa", job.vpa}, {"error", cause}});
    }
    if (response.is_transient()) {
      pending_.at(job.vpa).conflicts = 0;
      queue_.retry_later(job, response);
      instrumentation().queue(job.vpa);
    } else {
      finish(job);
    }
  }

  /// Returns whether another write for this VPA is queued.
  bool finish(const Write& job) {
    if (!queue_.finish(job)) {
      pending_.erase(job.vpa);
      return false;
    }
    pending_.at(job.vpa).conflicts = 0;
    return true;
  }

  std::unordered_map<kube::ObjectKey, Pending> pending_;
  WriteQueue queue_;
  FailingWrites failing_;
  Uptime updater_forbidden_until_;
  log::ThrottledWarnings failures_;
  prometheus::Gauge& lag_;
  prometheus::Counter& written_;
};

}  // namespace

msg::StatusWriter spawn_status_writer(const Context& context, std::size_t writes_in_flight) {
  return context.system.spawn<StatusWriterActor>(context, writes_in_flight);
}

}  // namespace plumb::actors

#include "actors/cluster/watcher.hpp"

#include "kube/client/failure.hpp"

namespace plumb::actors {
namespace {

class WatcherActor final : public Actor<msg::Watcher> {
 public:
  WatcherActor(caf::actor_config& config, const Context& context, Watch watch, msg::Cache cache,
               msg::ClusterIndex index)
      : Actor(config, "watcher", context),
        watch_(std::move(watch)),
        cache_(std::move(cache)),
        index_(std::move(index)) {}

 private:
  /// A watch does not signal that it has caught up. After a failure the watcher opens a short one,
  /// and counts the cache as current once the server ends it without an error.
  static constexpr std::chrono::seconds catch_up_watch_timeout = 2s;

  enum class CacheState : std::uint8_t {
    none,
    /// All of Plumb's RBAC may be missing, so the watcher retries once the required lists succeed.
    forbidden_once,
    turned_off,
    /// The kind's CRD is not installed.
    not_served,
    current,
    outdated,
  };

  Behavior make_behavior() override {
    instrumentation().label(kind().plural);
    reset_protocol();
    send_next();
    return {
        [this](msg::Decoded& decoded) { forward(std::move(decoded.batch)); },
        on_wake([this] { send_next(); }),
    };
  }

  void release() override {
    protocol_.reset();
    cache_ = nullptr;
    index_ = nullptr;
  }

  const kube::Kind& kind() const { return *watch_.source.kind; }

  void reset_protocol() {
    protocol_.emplace(watch_.source, [self = handle()](kube::Batch batch) {
      caf::anon_send(self, msg::Decoded{std::move(batch)});
    });
  }

  void set_state(CacheState state) {
    const bool is_outdated = state == CacheState::outdated;
    if ((std::exchange(state_, state) == CacheState::outdated) != is_outdated)
      send(index_, msg::WatchState{&kind(), !is_outdated});
  }

  void send_next() {
    // Random, so that the watches of all kinds and replicas do not end together.
    const auto watch_for = std::chrono::floor<std::chrono::seconds>(runtime().between(5min, 10min));
    call(protocol_->next_request(state_ == CacheState::outdated ? catch_up_watch_timeout
                                                                : watch_for),
         [this, began = uptime()](const kube::Response& response) {
           finish(response, uptime() - began);
         });
  }

  void forward(kube::Batch batch) {
    for (const auto& error : batch.unreadable) {
      metrics()(metric::unreadable_objects, {{"resource", kind().qualified_plural()}}).Increment();
      unreadable_.warn(uptime(), "object_unreadable", {{"error", error.message}});
    }
    send(cache_, msg::ObjectsChanged{&kind(), std::move(batch.changes)});
  }

  void finish(const kube::Response& response, Duration took) {
    const bool was_watching = protocol_->is_watching();
    auto progress = protocol_->finish(response, took);
    if (progress.listed) {
      send(cache_, msg::Listed{&kind(), std::move(*progress.listed)});
      set_state(CacheState::current);
    }
    // Only a working watch resets the back-off. Lists may succeed while every watch fails.
    if (was_watching && (!progress.failure || took > 2 * Backoff::longest)) {
      backoff_.reset();
      failures_.clear();
    }
    if (!progress.failure) {
      if (was_watching && state_ == CacheState::outdated) set_state(CacheState::current);
      send_next();
    } else if (watch_.may_lack_crd && progress.failure->is_not_found()) {
      await_crd();
    } else if (state_ >= CacheState::current) {
      set_state(CacheState::outdated);
      retry_in(wait_after(*progress.failure));
    } else if (watch_.is_optional() && progress.failure->is_forbidden()) {
      handle_forbidden(*progress.failure);
    } else {
      retry_in(wait_after(*progress.failure));
    }
  }

  void retry_in(Duration wait) { wake_at(uptime() + wait); }

  std::string cause_of(const kube::Response& setback) const {
    return describe(setback, kind(), watch_.source.watch_only ? "watch" : "list and watch");
  }

  void await_crd() {
    if (std::exchange(state_, CacheState::not_served) != CacheState::not_served) {
      log::info("crd_missing",
                {{"resource", kind().qualified_plural()}, {"effect", watch_.if_forbidden}});
      send(cache_, msg::Listed{.kind = &kind(), .is_unavailable = true});
      reset_protocol();
    }
    retry_in(3s);
  }

  void handle_forbidden(const kube::Response& refusal) {
    if (state_ == CacheState::none) {
      state_ = CacheState::forbidden_once;
      ask<msg::Done>(index_, msg::AwaitRequiredLists{}, [this](auto) { send_next(); });
      return;
    }
    if (std::exchange(state_, CacheState::turned_off) != CacheState::turned_off) {
      log::warning("feature_off", {{"effect", watch_.if_forbidden}, {"cause", cause_of(refusal)}});
      send(cache_, msg::Listed{.kind = &kind(), .is_unavailable = true});
    }
    retry_in(1min);
  }

  Duration wait_after(const kube::Response& setback) {
    constexpr int expired = 410;
    if (setback.status == expired) {
      log::detail("watch_expired", {{"resource", kind().qualified_plural()}});
    } else {
      failures_.warn(uptime(), "watch_failed",
                     {{"resource", kind().qualified_plural()}, {"error", cause_of(setback)}});
    }
    const auto wait = backoff_.next(runtime(), setback.retry_after);
    // The server has just answered, so the relist need not wait for the back-off of an earlier
    // outage.
    return setback.status == expired ? std::min<Duration>(wait, 1s) : wait;
  }

  Watch watch_;
  msg::Cache cache_;
  msg::ClusterIndex index_;
  std::optional<kube::ListWatch> protocol_;
  Backoff backoff_;
  log::ThrottledWarnings failures_;
  log::ThrottledWarnings unreadable_;
  CacheState state_ = CacheState::none;
};

}  // namespace

msg::Watcher spawn_watcher(const Context& context, Watch watch, msg::Cache cache,
                           msg::ClusterIndex index) {
  return context.system.spawn<WatcherActor>(context, std::move(watch), std::move(cache),
                                            std::move(index));
}

}  // namespace plumb::actors

#include "actors/cluster/watcher.hpp"

#include "kube/client/failure.hpp"

namespace plumb::actors {
namespace {

class WatcherActor final : public Actor<msg::Watcher> {
 public:
  WatcherActor(caf::actor_config& config, const Context& context, Watch watch, msg::Cache cache)
      : Actor(config, "watcher", context), watch_(std::move(watch)), cache_(std::move(cache)) {}

 private:
  Behavior make_behavior() override {
    probe().label(kind().plural);
    protocol_.emplace(watch_.source, [self = handle()](kube::Batch batch) {
      caf::anon_send(self, msg::Decoded{std::move(batch)});
    });
    send_next();
    return {
        [this](msg::Decoded& decoded) { pass_on(std::move(decoded.batch)); },
        on_wake([this] { send_next(); }),
    };
  }

  void release() override {
    protocol_.reset();
    cache_ = nullptr;
  }

  const kube::Kind& kind() const { return *watch_.source.kind; }

  void send_next() {
    // Random, so that the watches of all kinds and replicas do not end together.
    const auto watch_for = std::chrono::floor<std::chrono::seconds>(runtime().between(5min, 10min));
    call(protocol_->next_request(watch_for),
         [this, began = uptime()](const kube::Response& response) {
           finish(response, uptime() - began);
         });
  }

  void pass_on(kube::Batch batch) {
    for (const auto& error : batch.unreadable) {
      metrics()(metric::unreadable_objects, {{"resource", kind().qualified_plural()}}).Increment();
      unreadable_.warn(uptime(), "object_unreadable", {{"error", error.message}});
    }
    send(cache_, msg::ObjectsChanged{&kind(), std::move(batch.changes)});
  }

  void finish(const kube::Response& response, Duration took) {
    const bool was_watching = protocol_->is_watching();
    auto progress = protocol_->finish(response, took);
    if (progress.listed) send(cache_, msg::Listed{&kind(), std::move(*progress.listed)});
    // A list that works says nothing of the watch after it, which may be failing in a loop.
    if (was_watching && (!progress.setback || took > 2 * Backoff::longest)) {
      backoff_.reset();
      failures_.clear();
    }
    if (progress.setback) {
      wake_at(uptime() + wait_after(*progress.setback));
    } else {
      send_next();
    }
  }

  Duration wait_after(const kube::Response& setback) {
    const auto cause =
        describe(setback, kind(), watch_.source.watch_only ? "watch" : "list and watch");
    if (setback.is_forbidden() && !watch_.loss_if_forbidden.empty()) {
      if (!std::exchange(is_turned_off_, true)) {
        log::warning("feature_off", {{"effect", watch_.loss_if_forbidden}, {"cause", cause}});
        send(cache_, msg::Listed{.kind = &kind(), .is_forbidden = true});
      }
      return 1min;
    }
    constexpr int expired = 410;
    if (setback.status == expired) {
      log::detail("watch_expired", {{"resource", kind().qualified_plural()}});
    } else {
      failures_.warn(uptime(), "watch_failed",
                     {{"resource", kind().qualified_plural()}, {"error", cause}});
    }
    const auto wait = backoff_.next(runtime(), setback.retry_after);
    // The server has just answered, so the list that it asks for need not wait out an old outage.
    return setback.status == expired ? std::min<Duration>(wait, 1s) : wait;
  }

  Watch watch_;
  msg::Cache cache_;
  std::optional<kube::ListWatch> protocol_;
  Backoff backoff_;
  log::Complaints failures_;
  log::Complaints unreadable_;
  bool is_turned_off_ = false;
};

}  // namespace

msg::Watcher spawn_watcher(const Context& context, Watch watch, msg::Cache cache) {
  return context.system.spawn<WatcherActor>(context, std::move(watch), std::move(cache));
}

}  // namespace plumb::actors

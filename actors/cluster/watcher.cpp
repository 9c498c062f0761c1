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
  /// Nothing in a watch says that it has caught up. A short one that the server ends well has.
  static constexpr std::chrono::seconds catching_up_takes = 2s;

  enum class Knowledge : std::uint8_t {
    none,
    /// It may have been because all of Plumb's RBAC was missing, so it is asked for once more.
    forbidden_once,
    turned_off,
    current,
    outdated,
  };

  Behavior make_behavior() override {
    instrumentation().label(kind().plural);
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
    index_ = nullptr;
  }

  const kube::Kind& kind() const { return *watch_.source.kind; }

  void set_knowledge(Knowledge knowledge) {
    const bool is_outdated = knowledge == Knowledge::outdated;
    if ((std::exchange(knowledge_, knowledge) == Knowledge::outdated) != is_outdated)
      send(index_, msg::WatchState{&kind(), !is_outdated});
  }

  void send_next() {
    // Random, so that the watches of all kinds and replicas do not end together.
    const auto watch_for = std::chrono::floor<std::chrono::seconds>(runtime().between(5min, 10min));
    call(protocol_->next_request(knowledge_ == Knowledge::outdated ? catching_up_takes : watch_for),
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
    if (progress.listed) {
      send(cache_, msg::Listed{&kind(), std::move(*progress.listed)});
      set_knowledge(Knowledge::current);
    }
    // A list that works says nothing of the watch after it, which may be failing in a loop.
    if (was_watching && (!progress.setback || took > 2 * Backoff::longest)) {
      backoff_.reset();
      failures_.clear();
    }
    if (!progress.setback) {
      if (was_watching && knowledge_ == Knowledge::outdated) set_knowledge(Knowledge::current);
      send_next();
    } else if (knowledge_ >= Knowledge::current) {
      set_knowledge(Knowledge::outdated);
      retry_in(wait_after(*progress.setback));
    } else if (watch_.is_optional() && progress.setback->is_forbidden()) {
      do_without(*progress.setback);
    } else {
      retry_in(wait_after(*progress.setback));
    }
  }

  void retry_in(Duration wait) { wake_at(uptime() + wait); }

  std::string cause_of(const kube::Response& setback) const {
    return describe(setback, kind(), watch_.source.watch_only ? "watch" : "list and watch");
  }

  void do_without(const kube::Response& refusal) {
    if (knowledge_ == Knowledge::none) {
      knowledge_ = Knowledge::forbidden_once;
      ask<msg::Done>(index_, msg::AwaitRequiredLists{}, [this](auto) { send_next(); });
      return;
    }
    if (std::exchange(knowledge_, Knowledge::turned_off) != Knowledge::turned_off) {
      log::warning("feature_off", {{"effect", watch_.if_forbidden}, {"cause", cause_of(refusal)}});
      send(cache_, msg::Listed{.kind = &kind(), .is_forbidden = true});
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
    // The server has just answered, so the list that it asks for need not wait out an old outage.
    return setback.status == expired ? std::min<Duration>(wait, 1s) : wait;
  }

  Watch watch_;
  msg::Cache cache_;
  msg::ClusterIndex index_;
  std::optional<kube::ListWatch> protocol_;
  Backoff backoff_;
  log::ThrottledWarnings failures_;
  log::ThrottledWarnings unreadable_;
  Knowledge knowledge_ = Knowledge::none;
};

}  // namespace

msg::Watcher spawn_watcher(const Context& context, Watch watch, msg::Cache cache,
                           msg::ClusterIndex index) {
  return context.system.spawn<WatcherActor>(context, std::move(watch), std::move(cache),
                                            std::move(index));
}

}  // namespace plumb::actors

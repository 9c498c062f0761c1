#include "actors/leader/event_recorder.hpp"

#include <deque>

#include "kube/base/token_bucket.hpp"
#include "kube/client/failure.hpp"

namespace plumb::actors {
namespace {

class EventRecorderActor final : public Actor<msg::EventRecorder> {
 public:
  EventRecorderActor(caf::actor_config& config, const Context& context)
      : Actor(config, "event_recorder", context) {}

 private:
  static constexpr std::size_t longest_queue = 1000;
  static constexpr int most_tries = 5;
  static constexpr Duration remembered_for = 10min;
  static constexpr Duration between_sweeps = 1min;

  /// The recent events of one object.
  struct RecentEvents {
    kube::TokenBucket limit{1.0 / 300, 25};
    /// Separate, so that a large workload's eviction events cannot use up the limit for warnings.
    kube::TokenBucket warning_limit{1.0 / 300, 10};
    Uptime last_active;
    /// The last event stored. An identical event only increases its count.
    std::string last_message;
    kube::ObjectKey last_key;
    std::int64_t last_count = 0;
  };

  Behavior make_behavior() override {
    return {
        [this](msg::Record& record) { accept(std::move(record.event)); },
        on_wake([this] {
          forget_old();
          send_next();
        }),
    };
  }

  void release() override {
    queue_ = {};
    causes_ = {};
    recent_ = {};
  }

  RecentEvents& recent_for(const kube::Event& event) {
    auto& recent = recent_[event.uid];
    recent.last_active = uptime();
    wake_at(next_sweep_);
    return recent;
  }

  void forget_old() {
    const auto at = uptime();
    if (at >= next_sweep_) {
      next_sweep_ = at + between_sweeps;
      std::erase_if(recent_,
                    [&](const auto& one) { return at - one.second.last_active >= remembered_for; });
    }
    if (!recent_.empty()) wake_at(next_sweep_);
  }

  void accept(kube::Event event) {
    const auto limit = event.is_warning ? &RecentEvents::warning_limit : &RecentEvents::limit;
    // A resize of the whole fleet must leave room for warnings.
    const auto room = event.is_warning ? 2 * longest_queue : longest_queue;
    if (queue_.size() >= room || (recent_for(event).*limit).take(1, uptime()) == 0) {
      metrics()(metric::dropped_events).Increment();
      return;
    }
    queue_.push_back(std::move(event));
    causes_.emplace_back(tracing::current_cause(), uptime());
    send_next();
  }

  void send_next() {
    instrumentation().set_queue_depth(queue_.size());
    if (is_sending_ || queue_.empty() || !is_due(not_before_)) return;
    is_sending_ = true;
    const auto& [cause, since] = causes_.front();
    const tracing::CauseScope cause_scope{
        instrumentation().after_wait(cause, since, "the queue of events")};
    const auto& event = queue_.front();
    auto& recent = recent_for(event);
    kube::Request request;
    if (recent.last_message == event.message) {
      request = {.method = kube::Method::patch,
                 .path = kube::kinds::event.path(recent.last_key),
                 .body = kube::encode_event_repeat(++recent.last_count, now()),
                 .content_type = kube::media::merge_patch};
    } else {
      recent.last_key = event_key(event, now());
      recent.last_count = 1;
      request = {.method = kube::Method::post,
                 .path = kube::kinds::event.path(event.object.ns),
                 .body = encode_event(event, recent.last_key, now())};
    }
    call(std::move(request), [this](const kube::Response& response) {
      is_sending_ = false;
      on_answer(response);
      send_next();
    });
  }

  void on_answer(const kube::Response& response) {
    auto& recent = recent_for(queue_.front());
    const bool has_expired = response.is_not_found() && recent.last_count > 1;
    recent.last_message = response.ok() ? queue_.front().message : "";
    if (has_expired) return;
    if (response.is_transient() && ++tries_ < most_tries) {
      not_before_ = uptime() + backoff_.next(runtime(), response.retry_after);
      return;
    }
    if (response.ok()) {
      backoff_.reset();
    } else {
      metrics()(metric::dropped_events).Increment();
      failures_.warn(uptime(), "event_dropped",
                     {{"object", queue_.front().object},
                      {"error", describe(response, kube::kinds::event, "create and patch")}});
    }
    tries_ = 0;
    queue_.pop_front();
    causes_.pop_front();
  }

  std::deque<kube::Event> queue_;
  /// One for each in the queue, with the time that it was queued.
  std::deque<std::pair<tracing::Cause, Uptime>> causes_;
  /// By the object's UID.
  std::unordered_map<Name, RecentEvents> recent_;
  Uptime next_sweep_;
  bool is_sending_ = false;
  int tries_ = 0;
  Backoff backoff_;
  Uptime not_before_;
  log::ThrottledWarnings failures_;
};

}  // namespace

msg::EventRecorder spawn_event_recorder(const Context& context) {
  return context.system.spawn<EventRecorderActor>(context);
}

}  // namespace plumb::actors

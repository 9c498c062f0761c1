#include "actors/recommender/children.hpp"
#include "actors/recommender/history_queries.hpp"
#include "kube/client/failure.hpp"

namespace plumb::actors {
namespace {

class HistoryLoaderActor final : public Actor<msg::HistoryLoader> {
 public:
  HistoryLoaderActor(caf::actor_config& config, const Context& context, const Settings* settings)
      : Actor(config, "history_loader", context),
        queries_(std::in_place, *settings, now()),
        give_up_at_(uptime() + retry_for) {}

 private:
  /// VPAs that already have a recommendation keep it for this long while Prometheus is down.
  static constexpr Duration retry_for = 10min;

  struct QueryError {
    std::string error;
    bool is_transient = false;
  };

  Behavior make_behavior() override {
    send_query();
    return {
        [this](msg::HandOver& hand_over) {
          waiting_.push_back(std::move(hand_over));
          answer_if_loaded();
        },
        on_wake([this] { send_query(); }),
    };
  }

  void release() override {
    waiting_.clear();
    queries_.reset();
  }

  void send_query() {
    auto request = queries_->request(method_);
    call(std::move(request), [this, began = uptime()](const kube::Response& response) {
      if (response.failure == kube::Failure::none) measure(response.status, uptime() - began);
      on_answer(response);
    });
  }

  void measure(int status, Duration took) {
    const Metrics::Labels labels{{"code", std::to_string(status)},
                                 {"method", method_ == kube::Method::get ? "get" : "post"}};
    metrics()(metric::prometheus_requests, labels).Increment();
    metrics()(metric::prometheus_latency, labels).Observe(to_seconds(took));
  }

  void on_answer(const kube::Response& response) {
    if (method_ == kube::Method::post && (response.status == 405 || response.status == 501)) {
      method_ = kube::Method::get;
      send_query();
      return;
    }
    if (const auto problem = find_error(response)) {
      const bool will_retry = problem->is_transient && uptime() < give_up_at_;
      failures_.warn(uptime(), will_retry ? "history_query_failed" : "history_query_abandoned",
                     {{"query", queries_->query()}, {"error", problem->error}});
      if (will_retry) {
        wake_at(uptime() + backoff_.next(runtime(), response.retry_after));
        return;
      }
      last_error_ = problem->error;
      // Each slice could take the whole timeout.
      if (response.failure != kube::Failure::none) queries_->skip_later_slices();
    } else {
      backoff_.reset();
    }
    if (queries_->advance()) {
      send_query();
    } else {
      finish();
    }
  }

  std::optional<QueryError> find_error(const kube::Response& response) {
    if (!response.ok())
      return QueryError{describe(response), response.is_transient() && response.status != 401};
    const auto remarks = queries_->check_answer();
    if (!remarks) return QueryError{remarks.error().message};
    if (!remarks->advice.empty()) {
      warnings_.warn(uptime(), "history_query_warning",
                     {{"query", queries_->query()}, {"warning", remarks->advice}});
    }
    if (remarks->partial.empty()) return std::nullopt;
    return QueryError{"the answer is partial: " + remarks->partial, true};
  }

  void finish() {
    is_loaded_ = true;
    if (last_error_.empty()) {
      log::info("history_loaded", {{"series", queries_->series_used()},
                                   {"series_without_labels", queries_->series_skipped()}});
    } else {
      log::warning("history_incomplete",
                   {{"series", queries_->series_used()}, {"error", last_error_}});
    }
    answer_if_loaded();
  }

  void answer_if_loaded() {
    if (!is_loaded_) return;
    for (const auto& [view, receiver] : std::exchange(waiting_, {})) {
      const auto selector = kube::Selector::parse(view->selector.view()).value_or(kube::Selector{});
      send(receiver, msg::Inherit{queries_->past().matching(view->key().ns, selector), true});
    }
  }

  std::optional<HistoryQueries> queries_;
  Uptime give_up_at_;
  kube::Method method_ = kube::Method::post;
  bool is_loaded_ = false;
  std::vector<msg::HandOver> waiting_;
  Backoff backoff_;
  log::ThrottledWarnings failures_;
  log::ThrottledWarnings warnings_;
  /// The error of the last query that was abandoned.
  std::string last_error_;
};

}  // namespace

msg::HistoryLoader spawn_history_loader(const LeaderContext& leader) {
  const Context context{
      leader.base.system, leader.base.runtime, {leader.prometheus, leader.base.api.fence}};
  return context.system.spawn<HistoryLoaderActor>(context, &leader.settings);
}

}  // namespace plumb::actors

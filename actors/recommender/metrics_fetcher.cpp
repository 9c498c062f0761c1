#include "actors/recommender/children.hpp"
#include "actors/recommender/pod_queries.hpp"
#include "kube/client/failure.hpp"
#include "kube/client/usage_requests.hpp"

namespace plumb::actors {
namespace {

class MetricsFetcherActor final : public Actor<msg::MetricsFetcher> {
 public:
  MetricsFetcherActor(caf::actor_config& config, const Context& context, const Settings* settings)
      : Actor(config, "metrics_fetcher", context),
        settings_(*settings->recommender),
        only_namespace_(settings->scope.only_namespace) {}

 private:
  /// One interval's read.
  struct Read {
    caf::typed_response_promise<msg::Usage> promise;
    Uptime deadline;
    std::vector<kube::ContainerUsage> usage;
    bool has_failed = false;
  };

  Behavior make_behavior() override {
    return {
        [this](const msg::ReadUsage& request) {
          auto promise = make_response_promise<msg::Usage>();
          read_ = Read{promise, uptime() + settings_.interval};
          if (settings_.external_metrics) {
            read_->deadline = uptime() + time_limit();
            queries_.begin(request.vpas);
            ask_next_pods();
          } else {
            read_all_pods();
          }
          return promise;
        },
        on_wake([this] { read_all_pods(); }),
    };
  }

  void release() override { read_.reset(); }

  Duration time_limit() const { return std::max<Duration>(settings_.interval, 10s); }

  void count_read(bool has_failed) {
    metrics()(metric::usage_reads,
              {{"is_error", label_of(has_failed)}, {"client_name", "default-metrics-client"}})
        .Increment();
    if (has_failed) return;
    backoff_.reset();
    if (failures_.clear()) log::info("usage_read_recovered");
  }

  void answer() {
    auto read = std::move(*std::exchange(read_, std::nullopt));
    read.promise.deliver(msg::Usage{std::move(read.usage), read.has_failed});
  }

  void read_all_pods() {
    const auto reader = std::make_shared<kube::PodMetricsReader>();
    call({.path = kube::kinds::pod_metrics.path(only_namespace_),
          .lane = kube::Lane::urgent,
          .timeout = std::min<Duration>(time_limit(), 1min),
          .sink = reader},
         [this, reader](const kube::Response& response) { on_pod_metrics(*reader, response); });
  }

  void on_pod_metrics(kube::PodMetricsReader& reader, const kube::Response& response) {
    if (const auto& error = reader.first_unreadable()) {
      unreadable_.warn(uptime(), "usage_unreadable", {{"error", error->message}});
    }
    count_read(!response.ok());
    if (response.ok()) {
      read_->usage = reader.take();
      answer();
      return;
    }
    failures_.warn(uptime(), "usage_read_failed",
                   {{"error", describe(response, kube::kinds::pod_metrics, "list")}});
    const auto retry_at = uptime() + backoff_.next(runtime(), response.retry_after);
    if (retry_at < read_->deadline) {
      wake_at(retry_at);
    } else {
      read_->has_failed = true;
      answer();
    }
  }

  void ask_next_pods() {
    while (const auto query = uptime() < read_->deadline ? queries_.next() : std::nullopt)
      ask_for(*query, Resource::cpu, {});
    if (queries_.has_in_flight()) return;
    if (const auto unasked = queries_.unasked()) {
      read_->has_failed = true;
      incomplete_.warn(uptime(), "usage_read_incomplete", {{"pods_left_out", unasked}});
    }
    count_read(read_->has_failed);
    answer();
  }

  /// Asks for one resource of a pod and then for the next. A failure affects only that pod.
  void ask_for(const PodQueries::Query& query, Resource resource,
               std::vector<kube::ContainerUsage> so_far) {
    const auto& names = *settings_.external_metrics;
    if (names[resource].empty()) resource = Resource::memory;
    const bool is_last = resource == Resource::memory || names.memory.empty();
    call({.path = kube::external_metric_path(names[resource], query.pod, query.selector),
          .timeout = 10s},
         [=, this](const kube::Response& response) mutable {
           const auto read =
               response.ok()
                   ? kube::parse_external_metrics(response.body, query.pod, resource,
                                                  settings_.container_label, so_far)
                   : fail("{}", describe(response, kube::kinds::external_metrics, "list"));
           if (!read) {
             read_->has_failed = true;
             failures_.warn(uptime(), "usage_read_failed",
                            {{"pod", query.pod}, {"error", read.error().message}});
           }
           if (!is_last && response.failure != kube::Failure::timed_out) {
             ask_for(query, Resource::memory, std::move(so_far));
             return;
           }
           std::ranges::move(so_far, std::back_inserter(read_->usage));
           queries_.finish(query);
           ask_next_pods();
         });
  }

  const RecommenderSettings& settings_;
  Name only_namespace_;
  std::optional<Read> read_;
  PodQueries queries_;
  Backoff backoff_;
  log::ThrottledWarnings incomplete_;
  log::ThrottledWarnings failures_;
  log::ThrottledWarnings unreadable_;
};

}  // namespace

msg::MetricsFetcher spawn_metrics_fetcher(const LeaderContext& leader) {
  return leader.base.system.spawn<MetricsFetcherActor>(leader.base, &leader.settings);
}

}  // namespace plumb::actors

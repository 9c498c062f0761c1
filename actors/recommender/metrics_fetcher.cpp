#include <deque>

#include "actors/recommender/children.hpp"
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
  static constexpr std::size_t pods_in_flight = 8;

  struct PodQuery {
    kube::ObjectKey pod;
    Name selector;
  };

  /// One interval's read.
  struct Read {
    caf::typed_response_promise<msg::Usage> promise;
    Uptime deadline;
    std::vector<kube::ContainerUsage> usage;
    std::deque<PodQuery> unasked;
    std::size_t in_flight = 0;
    bool has_failed = false;
  };

  Behavior make_behavior() override {
    return {
        [this](const msg::ReadUsage& request) {
          auto promise = make_response_promise<msg::Usage>();
          read_ = Read{promise, uptime() + settings_.interval};
          if (settings_.external_metrics) {
            begin_external(request.vpas);
          } else {
            read_all_pods();
          }
          return promise;
        },
        on_wake([this] { read_all_pods(); }),
    };
  }

  void release() override { read_.reset(); }

  void count_read(bool has_failed) {
    metrics()(metric::usage_reads,
              {{"is_error", label_of(has_failed)}, {"client_name", "default-metrics-client"}})
        .Increment();
    if (has_failed) return;
    metrics()(metric::usage_read_at).Set(to_seconds(now().time_since_epoch()));
    backoff_.reset();
    if (failures_.clear()) log::info("usage_read_recovered");
  }

  void answer() {
    auto read = std::move(*std::exchange(read_, std::nullopt));
    read.promise.deliver(msg::Usage{std::move(read.usage)});
  }

  void read_all_pods() {
    const auto reader = std::make_shared<kube::PodMetricsReader>();
    call({.path = kube::kinds::pod_metrics.path(only_namespace_),
          .lane = kube::Lane::urgent,
          .timeout = std::clamp<Duration>(settings_.interval, 10s, 1min),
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
      answer();
    }
  }

  void begin_external(const std::vector<sizing::VpaViewPtr>& vpas) {
    std::map<kube::ObjectKey, Name> selectors;
    for (const auto& view : vpas) {
      view->for_each_pod([&](const kube::Pod& pod) {
        if (pod.phase == kube::PodPhase::running) selectors.emplace(pod.meta.key, view->selector);
      });
    }
    for (const auto& [pod, selector] : selectors) read_->unasked.push_back({pod, selector});
    ask_next_pods();
  }

  void ask_next_pods() {
    while (read_->in_flight < pods_in_flight && !read_->unasked.empty()) {
      ++read_->in_flight;
      ask_for(read_->unasked.front(), Resource::cpu, {});
      read_->unasked.pop_front();
    }
    if (read_->in_flight > 0) return;
    count_read(read_->has_failed);
    answer();
  }

  /// Asks for one resource of a pod and then for the next. A failure costs that pod alone.
  void ask_for(const PodQuery& query, Resource resource, std::vector<kube::ContainerUsage> so_far) {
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
           if (!is_last) {
             ask_for(query, Resource::memory, std::move(so_far));
             return;
           }
           std::ranges::move(so_far, std::back_inserter(read_->usage));
           --read_->in_flight;
           ask_next_pods();
         });
  }

  const RecommenderSettings& settings_;
  Name only_namespace_;
  std::optional<Read> read_;
  Backoff backoff_;
  log::Complaints failures_;
  log::Complaints unreadable_;
};

}  // namespace

msg::MetricsFetcher spawn_metrics_fetcher(const LeaderContext& leader) {
  return leader.base.system.spawn<MetricsFetcherActor>(leader.base, &leader.settings);
}

}  // namespace plumb::actors

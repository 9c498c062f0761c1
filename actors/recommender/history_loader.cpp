#include "actors/recommender/children.hpp"
#include "kube/prometheus/history_read.hpp"
#include "sizing/past/history_import.hpp"
#include "sizing/past/past_usage.hpp"

namespace plumb::actors {
namespace {

/// A workload that is newer than this may well have no past.
bool had_pod_an_hour_before(const sizing::VpaView& view, Time time) {
  bool had_one = false;
  view.for_each_pod([&](const kube::Pod& pod) {
    had_one |= pod.phase == kube::PodPhase::running && sizing::start_of(pod) < time - 1h;
  });
  return had_one;
}

class HistoryLoaderActor final : public Actor<msg::HistoryLoader> {
 public:
  HistoryLoaderActor(caf::actor_config& config, const Context& context,
                     const RecommenderSettings* settings,
                     std::shared_ptr<SharedInventory> inventory, msg::UnclaimedHistory unclaimed)
      : Actor(config, "history_loader", context),
        settings_(*settings),
        inventory_(std::move(inventory)),
        unclaimed_(std::move(unclaimed)) {}

 private:
  /// VPAs that already have a recommendation keep it for this long while Prometheus is down.
  static constexpr Duration retry_for = 10min;
  /// VPAs that appear together share their queries.
  static constexpr Duration gathering_takes = 250ms;

  /// One read, for the VPAs that were waiting when it began.
  struct Batch {
    std::vector<msg::Import> imports;
    std::shared_ptr<sizing::PastUsage> past;
    std::optional<kube::HistoryRead> read;
    bool reads_all_pods = false;
    std::optional<Uptime> give_up_at;
  };

  Behavior make_behavior() override {
    return {
        [this](msg::Import& import) {
          if (!batch_ && waiting_.empty()) wake_at(uptime() + gathering_takes);
          waiting_.insert_or_assign(import.view->key(), std::move(import));
        },
        on_wake([this] { batch_ ? send_query() : begin_batch(); }),
    };
  }

  void release() override {
    waiting_.clear();
    batch_.reset();
    unclaimed_ = nullptr;
  }

  bool is_storage() const { return !settings_.rules.saves_history; }

  void begin_batch() {
    const auto& prometheus = *settings_.prometheus;
    auto& batch = *(batch_ = std::make_unique<Batch>());
    std::vector<sizing::PastWorkloadBuilder> wanted;
    for (auto& [vpa, import] : std::exchange(waiting_, {})) {
      wanted.emplace_back(import.view, settings_.rules, prometheus.sampling, import.span);
      batch.imports.push_back(std::move(import));
    }
    batch.past = std::make_shared<sizing::PastUsage>(
        std::move(wanted), [this](const Name& ns) { return inventory_->owners_in(ns); });
    batch.reads_all_pods = !std::exchange(has_read_, true) && prometheus.pod_labels;
    using enum sizing::PastUsage::Pods;
    batch.read.emplace(prometheus, now(),
                       batch.past->namespaces(batch.reads_all_pods ? all : named_after_targets),
                       batch.past);
    send_query();
  }

  void send_query() {
    auto* const query = batch_->read->current();
    if (!query) {
      finish_batch();
      return;
    }
    auto request = query->request(method_, settings_.prometheus->query_timeout);
    const auto method = request.method;
    call(std::move(request), [this, method, began = uptime()](const kube::Response& response) {
      if (response.failure == kube::Failure::none)
        measure(method, response.status, uptime() - began);
      on_answer(method, response);
    });
  }

  void measure(kube::Method method, int status, Duration took) {
    const Metrics::Labels labels{{"code", std::to_string(status)},
                                 {"method", method == kube::Method::get ? "get" : "post"}};
    metrics()(metric::prometheus_requests, labels).Increment();
    metrics()(metric::prometheus_latency, labels).Observe(to_seconds(took));
  }

  void on_answer(kube::Method method, const kube::Response& response) {
    if (method == kube::Method::post && (response.status == 405 || response.status == 501)) {
      method_ = kube::Method::get;
      send_query();
      return;
    }
    auto& read = *batch_->read;
    const auto query = read.current()->text();
    const auto advice = read.finish(response);
    if (advice) {
      backoff_.reset();
      if (!advice->empty())
        warnings_.warn(uptime(), "history_query_warning", {{"query", query}, {"warning", *advice}});
      send_query();
      return;
    }
    if (!batch_->give_up_at) batch_->give_up_at = uptime() + retry_for;
    const bool will_retry = advice.error().may_pass() && uptime() < *batch_->give_up_at;
    failures_.warn(uptime(), will_retry ? "history_query_failed" : "history_query_abandoned",
                   {{"query", query}, {"error", advice.error().message}});
    if (will_retry) {
      wake_at(uptime() + backoff_.next(runtime(), response.retry_after));
      return;
    }
    read.give_up(advice.error());
    send_query();
  }

  /// Nothing if the VPA's history was read, or if it cannot have any.
  std::optional<kube::Condition> problem_with(const msg::Import& import, bool has_history) const {
    const auto& read = *batch_->read;
    const auto problem = [](std::string_view reason, std::string_view message) {
      return sizing::condition("HistoryNotImported", true, reason, message);
    };
    if (const auto error = read.error_in(import.view->key().ns); !error.empty())
      return problem("QueryFailed", "the history could not be read from Prometheus: " + error);
    const auto until = std::min(import.span.until, now());
    const bool is_too_old = now() - until > settings_.prometheus->history_length;
    if (is_too_old) return std::nullopt;
    const bool should_have_some = had_pod_an_hour_before(*import.view, until);
    if (const auto checked = read.check_both_metrics(); !checked && should_have_some)
      return problem("NoSeries", checked.error().message);
    if (has_history) return std::nullopt;
    if (read.series_used() == 0 &&
        (should_have_some || batch_->reads_all_pods || !read.has_usable_series())) {
      return problem("NoSeries", read.why_nothing_matched());
    }
    if (!should_have_some) return std::nullopt;
    return problem("NoSeries", "Prometheus has the usage of other workloads, but none of this one");
  }

  /// Returns what went wrong, if anything did.
  Name answer(const msg::Import& import) {
    auto past = batch_->past->take(import.view->key());
    auto problem = problem_with(import, !past.history.empty());
    // A checkpoint would keep the gaps, and the next leader could not fill them.
    if (problem && !is_storage()) past = {};
    if (past.history.empty() && unclaimed_)
      send(unclaimed_, msg::HandOver{import.view, import.receiver});
    auto message = problem ? problem->message : Name{};
    if (!problem && is_storage()) problem = sizing::history_imported(past.history);
    send(import.receiver,
         msg::Inherit{std::move(past.history), std::move(past.demand), true, std::move(problem)});
    return message;
  }

  void finish_batch() {
    Name error;
    for (const auto& import : batch_->imports) {
      if (auto problem = answer(import); error.empty()) error = std::move(problem);
    }
    const auto [vpas, series] = std::pair{batch_->imports.size(), batch_->read->series_used()};
    if (error.empty()) {
      log::info("history_loaded", {{"vpas", vpas}, {"series", series}});
    } else {
      log::warning("history_incomplete", {{"vpas", vpas}, {"series", series}, {"error", error}});
    }
    batch_.reset();
    if (!waiting_.empty()) wake_at(uptime() + gathering_takes);
  }

  const RecommenderSettings& settings_;
  std::shared_ptr<SharedInventory> inventory_;
  msg::UnclaimedHistory unclaimed_;
  std::map<kube::ObjectKey, msg::Import> waiting_;
  std::unique_ptr<Batch> batch_;
  bool has_read_ = false;
  kube::Method method_ = kube::Method::post;
  Backoff backoff_;
  log::ThrottledWarnings failures_;
  log::ThrottledWarnings warnings_;
};

}  // namespace

msg::HistoryLoader spawn_history_loader(const LeaderContext& leader,
                                        msg::UnclaimedHistory unclaimed) {
  const Context context{
      leader.base.system, leader.base.runtime, {leader.prometheus, leader.base.api.fence}};
  return context.system.spawn<HistoryLoaderActor>(context, &*leader.settings.recommender,
                                                  leader.inventory, std::move(unclaimed));
}

}  // namespace plumb::actors

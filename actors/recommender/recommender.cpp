#include "actors/recommender/recommender.hpp"

#include "actors/leader/vpa_supervisor.hpp"
#include "actors/recommender/children.hpp"
#include "actors/recommender/usage_freshness.hpp"
#include "actors/telemetry/gauge_series.hpp"
#include "sizing/past/history_import.hpp"

namespace plumb::actors {
namespace {

class RecommenderActor final : public VpaSupervisor<msg::Recommender, msg::VpaRecommender> {
 public:
  RecommenderActor(caf::actor_config& config, const LeaderContextPtr& leader)
      : VpaSupervisor(config, "recommender", leader),
        settings_(*leader->settings.recommender),
        freshness_(std::make_shared<UsageFreshness>(runtime())) {}

 private:
  Behavior make_behavior() override {
    start_children();
    watchdog_ = runtime().health.add_watchdog("recommender", stuck_after(settings_.interval));
    send(leader()->index, msg::Subscribe{handle()});
    return {
        [this](msg::VpasChanged& changes) {
          const auto began = uptime();
          if (!next_read_) shared_->trials->resume(changes, now());
          follow(changes);
          following_took_ += uptime() - began;
          if (!next_read_) next_read_ = uptime();
          read_if_due();
        },
        [this](msg::WindDown) {
          next_read_ = Uptime::max();
          auto promise = make_response_promise<msg::Done>();
          ask<msg::Done>(
              shared_->checkpoints, msg::WindDown{},
              [promise](std::optional<msg::Done>) mutable { promise.deliver(msg::Done{}); });
          return promise;
        },
        on_wake([this] {
          restart_due();
          read_if_due();
        }),
    };
  }

  void start_children() {
    RecommenderContext shared{.leader = leader(),
                              .metrics = std::make_shared<RecommenderMetrics>(metrics()),
                              .trials = std::make_shared<FleetTrials>(metrics())};
    fetcher_ = adopt(spawn_metrics_fetcher(*leader()));
    if (!settings_.memory_saver) unclaimed_history_ = adopt(spawn_unclaimed_history(*leader()));
    if (settings_.prometheus) loader_ = adopt(spawn_history_loader(*leader(), unclaimed_history_));
    if (leader()->settings.uses_checkpoints() && !leader()->settings.is_dry_run) {
      shared.checkpoints = adopt(spawn_checkpoint_writer(*leader()));
      adopt(spawn_checkpoint_sweeper(*leader()));
    }
    shared_ = std::make_shared<const RecommenderContext>(std::move(shared));
  }

  void release() override {
    VpaSupervisor::release();
    metrics()(metric::trials_paused).Set(0);
    released_.set(metrics(), metric::released_requests, {});
    shared_.reset();
    watchdog_.reset();
    fetcher_ = nullptr;
    unclaimed_history_ = nullptr;
    loader_ = nullptr;
  }

  bool wants(const kube::Vpa& vpa) const override {
    return leader()->settings.scope.recommends_for(vpa);
  }

  /// Nothing unless the VPA's history comes from Prometheus.
  std::optional<sizing::TimeSpan> span_to_import(const sizing::VpaView& view) const {
    if (!loader_) return std::nullopt;
    auto span = settings_.rules.saves_history ? sizing::span_to_seed(view) : sizing::TimeSpan{};
    if (span) {
      span->after = std::max(span->after, view.forgotten_before(now()));
      span->until = std::max(span->until, span->after);
    }
    return span;
  }

  msg::VpaRecommender spawn_child(const sizing::VpaView& view) override {
    return spawn_vpa_recommender(shared_, span_to_import(view).has_value());
  }

  void on_started(const Child& child) override {
    // Prometheus has the same time as the other two sources, which must not be counted twice.
    if (const auto span = span_to_import(*child.view)) {
      send(loader_, msg::Import{child.view, child.actor, *span});
      return;
    }
    const msg::HandOver hand_over{child.view, child.actor};
    const auto older_vpa = children().find({child.view->key().ns, child.view->older_vpa});
    if (older_vpa != children().end() && older_vpa->second.actor)
      send(older_vpa->second.actor, hand_over);
    if (unclaimed_history_) send(unclaimed_history_, hand_over);
  }

  void read_if_due() {
    if (is_reading_ || !next_read_ || !is_due(*next_read_)) return;
    is_reading_ = true;
    const auto began = uptime();
    // Reads keep their rhythm, unless one is so late that the next would follow at once.
    next_read_ = std::max(*next_read_ + settings_.interval, began + settings_.interval / 2);
    shared_->metrics->note_step("LoadVPAs", std::exchange(following_took_, {}));
    shared_->trials->report(now());
    if (shared_->checkpoints) send(shared_->checkpoints, msg::IntervalBegan{children().size()});

    msg::ReadUsage read;
    if (settings_.external_metrics) {
      for (const auto& [key, child] : children()) read.vpas.push_back(child.view);
    }
    ask<msg::Usage>(fetcher_, std::move(read), [this, began](std::optional<msg::Usage> usage) {
      if (!usage) return;
      released_.set(metrics(), metric::released_requests, shared_->released->values());
      freshness_->note_read(usage->has_failed, has_pod_to_sample());
      attribute(std::move(usage->containers), began);
    });
  }

  /// The metrics API knows nothing of a pod that has only just started.
  bool has_pod_to_sample() const {
    const auto latest = now() - 2 * settings_.interval;
    return std::ranges::any_of(children(), [&](const auto& child) {
      bool has_one = false;
      child.second.view->for_each_pod([&](const kube::Pod& pod) {
        has_one = has_one || (pod.is_live() && pod.ready_since && *pod.ready_since < latest);
      });
      return has_one;
    });
  }

  void attribute(std::vector<kube::ContainerUsage> usage, Uptime began) {
    const auto read_at = uptime();
    shared_->metrics->note_step("LoadMetrics", read_at - began);
    ask<msg::Attributed>(leader()->index,
                         msg::Attribute{std::move(usage), unclaimed_history_ != nullptr},
                         [this, began, read_at](std::optional<msg::Attributed> attributed) {
                           shared_->metrics->note_step("LoadPods", uptime() - read_at);
                           if (attributed) distribute(std::move(attributed->usage), began);
                           is_reading_ = false;
                           read_if_due();
                         });
  }

  void distribute(sizing::AttributedUsage usage, Uptime began) {
    const auto round =
        begin_round([&clock = runtime().clock, metrics = shared_->metrics, watchdog = watchdog_,
                     freshness = freshness_, began, sorted_at = uptime()] {
          metrics->note_step("UpdateVPAs", clock.uptime() - sorted_at);
          metrics->note_step("total", clock.uptime() - began);
          freshness->note_round();
          watchdog->note_activity();
        });
    for (const auto& [key, child] : children()) {
      if (!child.actor) continue;
      msg::AddSamples message{.round = round};
      if (auto samples = usage.by_vpa.extract(key)) message.samples = std::move(samples.mapped());
      send(child.actor, std::move(message));
    }
    if (unclaimed_history_)
      send(unclaimed_history_, msg::UnclaimedUsage{std::move(usage.unclaimed)});
  }

  const RecommenderSettings& settings_;
  std::shared_ptr<UsageFreshness> freshness_;
  std::shared_ptr<const RecommenderContext> shared_;
  msg::MetricsFetcher fetcher_;
  msg::UnclaimedHistory unclaimed_history_;
  msg::HistoryLoader loader_;
  GaugeSeries released_;
  std::shared_ptr<Health::Watchdog> watchdog_;
  /// Unset until the VPAs are known.
  std::optional<Uptime> next_read_;
  bool is_reading_ = false;
  Duration following_took_{};
};

}  // namespace

msg::Recommender spawn_recommender(LeaderContextPtr leader) {
  return leader->base.system.spawn<RecommenderActor>(leader);
}

}  // namespace plumb::actors

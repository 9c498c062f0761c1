#include "actors/recommender/recommender_metrics.hpp"

#include <mutex>

#include "sizing/base/amounts.hpp"

namespace plumb::actors {
namespace {

/// A VPA's old actor may remove the series while its new one sets it. So may an earlier term's.
std::mutex last_oom_mutex;

Metrics::Labels gauge_labels(const GaugeShare& share, std::string_view api) {
  return {{"update_mode", std::string{name_of(share.mode)}},
          {"has_recommendation", label_of(share.has_recommendation)},
          {"api", std::string{api}},
          {"matches_pods", label_of(share.matches_pods)},
          {"unsupported_config", label_of(share.is_unsupported)}};
}

std::string stated_mode_of(const kube::Vpa& vpa) {
  return vpa.spec.stated_mode ? std::string{name_of(*vpa.spec.stated_mode)} : "";
}

Metrics::Labels labels_naming(const kube::ObjectKey& vpa) {
  return {{"vpa_name", vpa.name.str()}, {"vpa_namespace", vpa.ns.str()}};
}

Amount target_in(const kube::Vpa& vpa, const Name& container, Resource resource) {
  const auto* const entry = kube::find(vpa.recommendation(), container);
  return entry ? kube::amount_in(entry->uncapped_target, resource) : Amount{};
}

}  // namespace

GaugeShare gauge_share_of(const sizing::VpaHistory& history,
                          const kube::Recommendation& recommendation) {
  const auto& view = history.view();
  return {view.vpa->spec.mode(), !recommendation.empty(), view.has_started_pods(),
          !view.problem.empty(), static_cast<std::uint32_t>(history.containers().size())};
}

RecommenderMetrics::RecommenderMetrics(Metrics& metrics)
    : metrics_(metrics),
      samples_(metrics(metric::samples)),
      lookups_in_status_(
          metrics(metric::request_lookups, {{"source", "Pod.Status.ContainerStatuses"}})),
      lookups_in_spec_(metrics(metric::request_lookups, {{"source", "Pod.Spec.Containers"}})) {
  // Dashboards made for upstream expect every combination to be present.
  for (const auto mode : kube::all_update_modes) {
    for (unsigned bits = 0; bits < 8; ++bits) {
      const GaugeShare share{mode, (bits & 1U) != 0, (bits & 2U) != 0, (bits & 4U) != 0};
      for (const auto* api : {"v1beta1", "v1beta2", "v1"}) {
        metrics(metric::vpa_objects, gauge_labels(share, api));
      }
    }
  }
  metrics(metric::container_histories);
  metrics(metric::first_recommendation);
}

RecommenderMetrics::PerMode& RecommenderMetrics::series_of(const kube::Vpa& vpa) {
  return vpa.spec.stated_mode ? modes_[static_cast<std::size_t>(*vpa.spec.stated_mode)]
                              : modes_.back();
}

void RecommenderMetrics::note_step(std::string_view step, Duration took) {
  metrics_(metric::recommender_steps, {{"step", std::string{step}}}).Observe(to_seconds(took));
}

void RecommenderMetrics::note_usage(const kube::Vpa& vpa, Resource resource, bool is_oom,
                                    Amount used, Amount target) {
  auto& series = is_oom ? series_of(vpa).oom : series_of(vpa).usage[resource];
  const bool is_cpu = resource == Resource::cpu;
  const auto by_resource = [&]() -> Metrics::Labels {
    return {{"update_mode", stated_mode_of(vpa)},
            {"resource", std::string{name_of(resource)}},
            {"is_oom", label_of(is_oom)}};
  };
  const auto observe = [&](Lazy<prometheus::Histogram>& lazy, const metric::Histogram& of_cpu,
                           const metric::Histogram& of_memory, const char* missing, double value) {
    const auto make = [&]() -> auto& {
      Metrics::Labels labels{{"update_mode", stated_mode_of(vpa)}};
      if (missing) labels["recommendation_missing"] = missing;
      if (!is_cpu) labels["is_oom"] = label_of(is_oom);
      return metrics_(is_cpu ? of_cpu : of_memory, labels);
    };
    lazy.get(make).Observe(value);
  };

  const double usage = sizing::in_units(resource, used);
  const double goal = sizing::in_units(resource, target);
  if (goal <= 0) {
    series.without_target
        .get([&]() -> auto& { return metrics_(metric::samples_without_target, by_resource()); })
        .Increment();
    observe(series.lacking_without_target, metric::cpu_short, metric::memory_short, "true", usage);
    return;
  }
  series.relative.get([&]() -> auto& { return metrics_(metric::usage_to_target, by_resource()); })
      .Observe((usage - goal) / goal);
  observe(series.targets, metric::cpu_targets, metric::memory_targets, nullptr, goal);
  if (goal > usage) {
    observe(series.spare, metric::cpu_spare, metric::memory_spare, "false", goal - usage);
  } else {
    observe(series.lacking, metric::cpu_short, metric::memory_short, "false", usage - goal);
  }
}

void RecommenderMetrics::note_sample(const kube::Vpa& vpa, const sizing::Sample& sample) {
  samples_.Increment();
  if (vpa.spec.policy_for(sample.container).off) return;
  for (const auto resource : all_resources) {
    if (const auto& used = sample.used[resource]) {
      note_usage(vpa, resource, false, *used, target_in(vpa, sample.container, resource));
    }
  }
}

void RecommenderMetrics::note_oom(const kube::Vpa& vpa, const sizing::OomBump& bump) {
  metrics_(metric::ooms).Increment();
  if (vpa.spec.policy_for(bump.oom.container).off) return;
  note_usage(vpa, Resource::memory, true, bump.peak,
             target_in(vpa, bump.oom.container, Resource::memory));
}

void RecommenderMetrics::set_last_oom(const kube::ObjectKey& vpa, Time at) {
  const std::scoped_lock lock{last_oom_mutex};
  metrics_(metric::last_oom, labels_naming(vpa)).Set(to_seconds(at.time_since_epoch()));
}

void RecommenderMetrics::forget_last_oom(const kube::ObjectKey& vpa) {
  const std::scoped_lock lock{last_oom_mutex};
  metrics_.remove(metric::last_oom, labels_naming(vpa));
}

void RecommenderMetrics::note_changes(const sizing::VpaView& view,
                                      const kube::Recommendation& after) {
  const int size = size_class(view.pod_count());
  for (const auto& entry : after) {
    for (const auto resource : all_resources) {
      const auto old = static_cast<double>(target_in(*view.vpa, entry.container, resource).value);
      if (old <= 0 || !entry.uncapped_target[resource]) continue;
      const auto make = [&]() -> auto& {
        return metrics_(metric::target_changes, {{"update_mode", stated_mode_of(*view.vpa)},
                                                 {"resource", std::string{name_of(resource)}},
                                                 {"vpa_size_log2", std::to_string(size)}});
      };
      const auto fresh =
          static_cast<double>(kube::amount_in(entry.uncapped_target, resource).value);
      series_of(*view.vpa).changes[resource][static_cast<std::size_t>(size)].get(make).Observe(
          fresh / old - 1);
    }
  }
}

void RecommenderMetrics::note_lookups(const sizing::VpaView& view) {
  double in_status = 0;
  double in_spec = 0;
  view.for_each_pod([&](const kube::Pod& pod) {
    for (const auto& container : pod.containers) ++(container.applied ? in_status : in_spec);
  });
  lookups_in_status_.Increment(in_status);
  lookups_in_spec_.Increment(in_spec);
}

void RecommenderMetrics::count(const GaugeShare& share, int change) {
  metrics_(metric::vpa_objects, gauge_labels(share, "v1")).Increment(change);
  metrics_(metric::container_histories).Increment(static_cast<double>(share.histories) * change);
}

void RecommenderMetrics::move(std::optional<GaugeShare>& counted,
                              const std::optional<GaugeShare>& fresh) {
  if (counted == fresh) return;
  if (counted) count(*counted, -1);
  if (fresh) count(*fresh, 1);
  counted = fresh;
}

}  // namespace plumb::actors

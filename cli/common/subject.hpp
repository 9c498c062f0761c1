#pragma once

#include "config/settings.hpp"
#include "sizing/decrease/recent_use.hpp"

namespace plumb::cli {

/// The group of the workloads that lack the label of `--by`.
inline constexpr std::string_view no_group = "(none)";

/// One workload, with all that its row of the report is made from.
struct Subject {
  /// Its status has the recommendation, and its checkpoints the usage.
  sizing::VpaViewPtr view;
  /// Those of the controller that handles it, or would.
  std::shared_ptr<const Settings> settings;
  /// If false, the view's VPA was made up for the report.
  bool has_vpa = true;
  bool is_from_prometheus = false;
  /// Null unless Prometheus has given it.
  sizing::RecentUsePtr use;
  /// How many pods of a Job ran on average.
  std::optional<double> mean_pods;
  /// Its value of `--by`.
  std::string group;
};

/// A workload for which the report has no recommendation.
struct Uncovered {
  Name ns;
  kube::ObjectRef workload;
  std::int64_t pods = 0;
  std::string_view reason;
  std::string group;
};

/// For how long the container has been watched. Zero if that is not known.
Duration history_of(const Name& container, const sizing::VpaView& view, Time now);

/// Whether Plumb would lower every container that has a recommendation, as far as history goes.
bool has_enough_history(const sizing::VpaView& view, Time now);

std::int64_t live_pods_of(const sizing::VpaView& view);

}  // namespace plumb::cli

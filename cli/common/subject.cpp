#include "cli/common/subject.hpp"

#include "sizing/base/condition_state.hpp"
#include "sizing/base/conditions.hpp"
#include "sizing/decrease/learning.hpp"
#include "sizing/history/evidence.hpp"

namespace plumb::cli {

Duration history_of(const Name& container, const sizing::VpaView& view, Time now) {
  const auto& status = view.vpa->status;
  const auto imported = sizing::imported_time_in(status).value_or(Duration{});
  if (const auto* const checkpoint = view.checkpoint_of(container)) {
    const auto evidence = sizing::evidence_in(checkpoint->history);
    return std::max(imported, view.vpa->spec.targets_jobs() ? evidence.last - evidence.first
                                                            : evidence.watched);
  }
  const auto* const provided = sizing::find_condition(status, "RecommendationProvided");
  const bool is_provided = provided && provided->status == "True" && provided->since;
  return std::max(imported, is_provided ? now - *provided->since : Duration{});
}

bool has_enough_history(const sizing::VpaView& view, Time now) {
  const auto& recommendation = view.vpa->recommendation();
  if (view.settings->decreases.min_history <= 0s) return !recommendation.empty();
  const auto is_known = [&](const kube::ContainerRecommendation& entry) {
    const auto& name = entry.container;
    if (view.pod_count() > 0 && !view.has_container(name)) return true;
    return history_of(name, view, now) > 0s && !sizing::learning_of(name, view, now);
  };
  return !recommendation.empty() && std::ranges::all_of(recommendation, is_known);
}

std::int64_t live_pods_of(const sizing::VpaView& view) {
  std::int64_t pods = 0;
  view.for_each_pod([&](const kube::Pod& pod) { pods += pod.is_live() ? 1 : 0; });
  return pods;
}

}  // namespace plumb::cli

#include "sizing/past/history_import.hpp"

#include "kube/base/readable.hpp"
#include "sizing/base/condition_state.hpp"
#include "sizing/base/conditions.hpp"

namespace plumb::sizing {
namespace {

/// Of the container that has been watched the least.
Duration watched_time_of(const WorkloadHistory& history) {
  std::optional<Duration> least;
  for (const auto& container : history)
    least = std::min(least.value_or(Duration::max()), container.evidence().watched);
  return least.value_or(Duration{});
}

}  // namespace

std::optional<TimeSpan> span_to_seed(const VpaView& view) {
  std::optional<Time> first;
  Time last;
  Time last_evidence;
  for (const auto& checkpoint : view.checkpoints) {
    const auto& saved = checkpoint->history;
    if (!checkpoint->defect.empty()) return std::nullopt;
    if (saved.evidence) last_evidence = std::max(last_evidence, saved.evidence->last);
    if (!saved.first_sample || !saved.last_sample) continue;
    first = std::min(first.value_or(*saved.first_sample), *saved.first_sample);
    last = std::max(last, *saved.last_sample);
  }
  if (!first) return TimeSpan{};
  // Under `--storage=prometheus` the evidence is kept up to date, and the history is not.
  const auto& status = view.vpa->status;
  if (last_evidence > last + 1h || find_condition(status, "HistoryImported"))
    return TimeSpan{.after = last};
  if (find_condition(status, "HistoryNotImported")) return TimeSpan{.until = *first - 1s};
  return std::nullopt;
}

std::optional<kube::Condition> history_imported(const WorkloadHistory& history) {
  if (history.empty()) return std::nullopt;
  // Each new leader imports again, and should find nothing to change in the status.
  const auto exact = watched_time_of(history);
  const Duration unit = exact < 48h ? 1h : 24h;
  const auto watched = (exact + unit / 10) / unit * unit;
  const auto amount =
      watched < 48h ? kube::readable(watched) : fmt::format("{} days", watched / 24h);
  return condition(
      "HistoryImported", true, "FromPrometheus",
      fmt::format("{} of usage came from Prometheus", watched == 0s ? "less than an hour" : amount),
      encode_imported_time(watched));
}

}  // namespace plumb::sizing

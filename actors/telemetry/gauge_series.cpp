#include "actors/telemetry/gauge_series.hpp"

#include <mutex>

namespace plumb::actors {
namespace {

/// An actor that is ending may remove a series while its successor sets it.
std::mutex gauge_series_mutex;

}  // namespace

void GaugeSeries::set(Metrics& metrics, const metric::Gauge& gauge, const Values& values) {
  if (values.empty() && series_.empty()) return;
  const std::scoped_lock lock{gauge_series_mutex};
  for (const auto& labels : std::exchange(series_, {})) {
    if (!values.contains(labels)) metrics.remove(gauge, labels);
  }
  for (const auto& [labels, value] : values)
    metrics(gauge, series_.emplace_back(labels)).Set(value);
}

}  // namespace plumb::actors

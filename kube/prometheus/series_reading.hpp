#pragma once

#include "kube/prometheus/query.hpp"

namespace plumb::kube {

/// Empty if the series lacks the label.
inline Name label_value(const Series& series, std::string_view label) {
  return Name{series.labels.find(label).value_or("")};
}

/// A series that cannot be read is left out, so that it does not cost the others.
inline PrometheusQuery::OnSeries for_each_readable(std::function<void(const Series&)> take) {
  return [take = std::move(take)](const Result<Series>& series) {
    if (series) take(*series);
    return Result<>{};
  };
}

}  // namespace plumb::kube

#pragma once

#include <span>
#include <string>

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/labels.h>
#include <prometheus/registry.h>

#include "actors/telemetry/metric_catalog.hpp"

namespace plumb::actors {

/// Finds or makes a series. That takes a microsecond, so hot paths keep the reference, which lasts
/// until the series is removed. Thread-safe.
class Metrics {
 public:
  using Labels = prometheus::Labels;

  prometheus::Counter& operator()(const metric::Counter& counter, const Labels& labels = {});
  prometheus::Gauge& operator()(const metric::Gauge& gauge, const Labels& labels = {});
  prometheus::Histogram& operator()(const metric::Histogram& histogram, const Labels& labels = {});

  void remove(const metric::Counter& counter, const Labels& labels);
  void remove(const metric::Gauge& gauge, const Labels& labels);

  /// In Prometheus' text format.
  std::string render() const;

 private:
  prometheus::Family<prometheus::Counter>& family_of(const metric::Counter& counter);
  prometheus::Family<prometheus::Gauge>& family_of(const metric::Gauge& gauge);

  prometheus::Registry registry_;
};

inline std::string label_of(bool value) { return value ? "true" : "false"; }

/// The value of upstream's label `vpa_size_log2`.
int size_class(std::size_t pods);

}  // namespace plumb::actors

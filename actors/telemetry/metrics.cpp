#include "actors/telemetry/metrics.hpp"

#include <algorithm>
#include <bit>

#include <prometheus/text_serializer.h>

namespace plumb::actors {

prometheus::Family<prometheus::Counter>& Metrics::family_of(const metric::Counter& counter) {
  return prometheus::BuildCounter().Name(counter.name).Help(counter.help).Register(registry_);
}

prometheus::Family<prometheus::Gauge>& Metrics::family_of(const metric::Gauge& gauge) {
  return prometheus::BuildGauge().Name(gauge.name).Help(gauge.help).Register(registry_);
}

prometheus::Counter& Metrics::operator()(const metric::Counter& counter, const Labels& labels) {
  return family_of(counter).Add(labels);
}

prometheus::Gauge& Metrics::operator()(const metric::Gauge& gauge, const Labels& labels) {
  return family_of(gauge).Add(labels);
}

prometheus::Histogram& Metrics::operator()(const metric::Histogram& histogram,
                                           const Labels& labels) {
  return prometheus::BuildHistogram()
      .Name(histogram.name)
      .Help(histogram.help)
      .Register(registry_)
      .Add(labels, prometheus::Histogram::BucketBoundaries{histogram.buckets.begin(),
                                                           histogram.buckets.end()});
}

void Metrics::remove(const metric::Counter& counter, const Labels& labels) {
  auto& family = family_of(counter);
  family.Remove(&family.Add(labels));
}

void Metrics::remove(const metric::Gauge& gauge, const Labels& labels) {
  auto& family = family_of(gauge);
  family.Remove(&family.Add(labels));
}

std::string Metrics::render() const {
  return prometheus::TextSerializer{}.Serialize(registry_.Collect());
}

int size_class(std::size_t pods) {
  constexpr int largest = 20;
  return std::clamp(static_cast<int>(std::bit_width(pods)) - 1, 0, largest);
}

}  // namespace plumb::actors

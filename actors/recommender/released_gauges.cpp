#include "actors/recommender/released_gauges.hpp"

#include <mutex>

#include "sizing/base/amounts.hpp"

namespace plumb::actors {
namespace {

/// An earlier term's actor may remove a series while this term's sets it.
std::mutex released_gauge_mutex;

Metrics::Labels released_labels(const Name& ns, Resource resource) {
  return {{"vpa_namespace", ns.str()}, {"resource", std::string{name_of(resource)}}};
}

}  // namespace

void ReleasedGauges::set(Metrics& metrics,
                         const std::map<Name, PerResource<Amount>>& by_namespace) {
  const std::scoped_lock lock{released_gauge_mutex};
  auto outdated = std::exchange(namespaces_, {});
  for (const auto& [ns, released] : by_namespace) {
    outdated.erase(ns);
    namespaces_.insert(ns);
    for (const auto resource : all_resources) {
      metrics(metric::released_requests, released_labels(ns, resource))
          .Set(sizing::in_units(resource, released[resource]));
    }
  }
  for (const auto& ns : outdated) {
    for (const auto resource : all_resources)
      metrics.remove(metric::released_requests, released_labels(ns, resource));
  }
}

}  // namespace plumb::actors

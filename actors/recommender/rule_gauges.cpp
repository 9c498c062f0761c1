#include "actors/recommender/rule_gauges.hpp"

#include <mutex>

#include "sizing/base/amounts.hpp"

namespace plumb::actors {
namespace {

/// A VPA's old actor may remove a series while its new one sets it.
std::mutex rule_gauge_mutex;

}  // namespace

void RuleGauges::set(Metrics& metrics, const kube::ObjectKey& vpa,
                     std::span<const sizing::RuleAmount> amounts) {
  if (amounts.empty() && series_.empty()) return;
  const std::scoped_lock lock{rule_gauge_mutex};
  auto outdated = std::exchange(series_, {});
  for (const auto& one : amounts) {
    const auto& labels =
        series_.emplace_back(Metrics::Labels{{"vpa_namespace", vpa.ns.str()},
                                             {"vpa_name", vpa.name.str()},
                                             {"container", one.container.str()},
                                             {"resource", std::string{name_of(one.resource)}}});
    metrics(metric::rule_amount, labels).Set(sizing::in_units(one.resource, one.amount));
    std::erase(outdated, labels);
  }
  for (const auto& labels : outdated) metrics.remove(metric::rule_amount, labels);
}

}  // namespace plumb::actors

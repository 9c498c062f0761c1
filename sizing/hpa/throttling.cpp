#include "sizing/hpa/throttling.hpp"

#include "sizing/base/amounts.hpp"

namespace plumb::sizing {
namespace {

/// An HPA ignores up to 10% above its target, and scales slowly just beyond that. So the target may
/// be at most this much of what a throttled pod shows.
constexpr double highest_target_percent = 80;

double quotient(Amount a, Amount b) {
  return static_cast<double>(a.value) / static_cast<double>(std::max(b, Amount{1}).value);
}

/// The limit per request of a lowered container. Nothing if its limit stays.
std::optional<double> ratio_when_lowered(const LimitFacts& limit) {
  const auto& [has, policy, ranges] = limit;
  if (has.limit == has.request || ranges.bounds_pod_limit(Resource::cpu))
    return quotient(has.limit, has.request);
  if (const auto& most = ranges.container.max_ratio.cpu; most && most->milli() > 0)
    return static_cast<double>(most->milli()) / 1000;
  return std::nullopt;
}

}  // namespace

CpuShare with_room_to_scale_out(CpuShare share, const LimitFacts& limit, Amount in_templates,
                                const kube::HpaMetric& metric) {
  if (limit.has.limit.value <= 0) return share;
  const double requests_per_limit = highest_target_percent / metric.utilization_percent;
  if (limit.policy.requests_only) {
    const auto of_others = in_templates.value - share.in_template.value;
    const Amount most{times(limit.has.limit, requests_per_limit).value - of_others};
    share.most = std::clamp(most, share.unchanged(), share.most);
  } else if (const auto ratio = ratio_when_lowered(limit)) {
    const double part = 1 / (requests_per_limit * *ratio);
    if (part > 1) share.least = share.unchanged();
    share.least_part = std::min(part, quotient(share.in_template, in_templates));
  }
  return share;
}

}  // namespace plumb::sizing

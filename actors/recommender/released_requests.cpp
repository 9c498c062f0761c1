#include "actors/recommender/released_requests.hpp"

#include "sizing/base/amounts.hpp"

namespace plumb::actors {

void ReleasedRequests::move(const Name& ns, Share& counted, const Share& fresh) {
  if (counted == fresh) return;
  const std::scoped_lock lock{mutex_};
  auto& sum = sums_[ns];
  for (const auto& [share, sign] : {std::pair{std::exchange(counted, fresh), -1}, {fresh, 1}}) {
    if (!share) continue;
    sum.vpas += sign;
    for (const auto resource : all_resources)
      sum.released[resource] += Int128{sign} * (*share)[resource].value;
  }
  if (sum.vpas == 0) sums_.erase(ns);
}

GaugeSeries::Values ReleasedRequests::values() const {
  const std::scoped_lock lock{mutex_};
  GaugeSeries::Values values;
  for (const auto& [ns, sum] : sums_) {
    for (const auto resource : all_resources) {
      const auto released = std::clamp<Int128>(sum.released[resource], INT64_MIN, INT64_MAX);
      values[{{"vpa_namespace", ns.str()}, {"resource", std::string{name_of(resource)}}}] =
          sizing::in_units(resource, {static_cast<std::int64_t>(released)});
    }
  }
  return values;
}

}  // namespace plumb::actors

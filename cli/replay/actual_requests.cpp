#include "cli/replay/actual_requests.hpp"

#include "sizing/base/amounts.hpp"

namespace plumb::cli {

Amount amount_of_point(Resource resource, const kube::Point& point) {
  return sizing::truncated(resource == Resource::cpu ? point.value * 1000 + 0.5 : point.value);
}

Result<ActualRequests> ActualRequests::read(PrometheusReader& reader,
                                            const kube::PodPatterns& pods) {
  ActualRequests all;
  for (const auto resource : all_resources) {
    const auto take = [&](std::span<const PointsBySeries> slice) {
      for (const auto& [container, points] : slice.front()) {
        for (const auto& point : points) {
          // Kubernetes treats a request of zero as none.
          if (const auto request = amount_of_point(resource, point); request > Amount{}) {
            extend(all.containers_[container][resource], point.at, request,
                   reader.settings().resolution);
          }
        }
      }
      return Result<>{};
    };
    const std::array query{kube::requests_query(reader.settings(), resource, pods)};
    if (const auto read = reader.read(query, take, kube::labels_of_requests()); !read)
      return fail(read.error());
  }
  return all;
}

void ActualRequests::extend(std::vector<Period>& periods, Time at, Amount request, Duration step) {
  if (!periods.empty() && periods.back().request == request && at - periods.back().last <= step) {
    periods.back().last = at;
  } else {
    periods.push_back({at, at, request});
  }
}

void ActualRequests::fill_in(const std::string& container, std::span<Reading> readings) const {
  const auto found = containers_.find(container);
  if (found == containers_.end()) return;
  for (const auto resource : all_resources) {
    const auto& periods = found->second[resource];
    for (auto& reading : readings) {
      const auto period = std::ranges::lower_bound(periods, reading.at, {}, &Period::last);
      if (period != periods.end() && period->first <= reading.at)
        reading.requested[resource] = period->request;
    }
  }
}

}  // namespace plumb::cli

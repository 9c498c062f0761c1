#include "cli/replay/prometheus_history.hpp"

namespace plumb::cli {
namespace {

/// A time for which only one of the resources has a point is left out.
std::vector<Reading> join_points(std::span<const kube::Point> cpu,
                                 std::span<const kube::Point> memory, Reading reading) {
  std::vector<Reading> readings;
  for (const auto& cores : cpu) {
    const auto bytes = std::ranges::lower_bound(memory, cores.at, {}, &kube::Point::at);
    if (bytes == memory.end() || bytes->at != cores.at) continue;
    reading.at = cores.at;
    reading.used = {amount_of_point(Resource::cpu, cores),
                    amount_of_point(Resource::memory, *bytes)};
    readings.push_back(reading);
  }
  return readings;
}

}  // namespace

void PrometheusHistory::read_requests(const kube::PodPatterns& pods) {
  auto requests = ActualRequests::read(reader_, pods);
  if (!requests) {
    why_no_requests_ = requests.error().message;
  } else if (requests->empty()) {
    why_no_requests_ = fmt::format("Prometheus has no series of {} from kube-state-metrics",
                                   kube::requests_metric);
  } else {
    requests_ = std::move(*requests);
  }
}

Result<> PrometheusHistory::read_workloads(const kube::PodPatterns& pods) {
  return PodWorkloads::read(reader_, pods).map([this](PodWorkloads found) {
    workloads_ = std::move(found);
  });
}

Result<> PrometheusHistory::join_slice(const PointsBySeries& of_cpu,
                                       const PointsBySeries& of_memory,
                                       const OnReading& on_reading) {
  // By workload: the name of each series, with what its readings have in common.
  std::map<std::string, std::vector<std::pair<std::string, Reading>>> members;
  for (const auto& [name, points] : of_cpu) {
    if (!of_memory.contains(name)) continue;
    const auto member = workloads_ ? workloads_->find(name) : PodWorkloads::Member{name};
    members[member.workload].emplace_back(name,
                                          Reading{.pod = member.pod, .is_job = member.is_job});
  }
  for (const auto& [workload, series] : members) {
    std::vector<Reading> readings;
    for (const auto& [name, common] : series) {
      auto own = join_points(of_cpu.at(name), of_memory.at(name), common);
      requests_.fill_in(name, own);
      std::ranges::move(own, std::back_inserter(readings));
    }
    std::ranges::stable_sort(readings, {}, &Reading::at);
    for (const auto& reading : readings) {
      if (auto taken = on_reading(workload, reading); !taken) return taken;
    }
  }
  return {};
}

Result<std::size_t> PrometheusHistory::read_usage(const OnReading& on_reading) {
  std::size_t points_read = 0;
  std::size_t readings = 0;
  const auto note = [&](std::string_view workload, const Reading& reading) {
    ++readings;
    return on_reading(workload, reading);
  };
  const auto read = reader_.read(queries_, [&](const auto& slice) {
    for (const auto& answer : slice) {
      for (const auto& [name, series] : answer) points_read += series.size();
    }
    return join_slice(slice[0], slice[1], note);
  });
  if (!read) return fail(read.error());
  if (readings > 0) return points_read - readings * all_resources.size();
  return fail("Prometheus has no series for both {} and {}. {}", queries_[0], queries_[1],
              reader_.describe_series());
}

std::vector<std::string> PrometheusHistory::warnings() const {
  auto lines = workloads_ ? workloads_->warnings() : std::vector<std::string>{};
  if (why_no_requests_) lines.push_back("the actual requests are not scored: " + *why_no_requests_);
  return lines;
}

}  // namespace plumb::cli

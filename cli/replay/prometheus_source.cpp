#include "cli/replay/prometheus_source.hpp"

#include "sizing/base/amounts.hpp"

namespace plumb::cli {
namespace {

/// A time for which only one of the resources has a point is left out.
Result<> join_slice(const PointsBySeries& of_cpu, const PointsBySeries& of_memory,
                    const OnReading& on_reading) {
  for (const auto& [name, cpu] : of_cpu) {
    const auto memory = of_memory.find(name);
    if (memory == of_memory.end()) continue;
    for (const auto& [at, cores] : cpu) {
      const auto bytes = std::ranges::lower_bound(memory->second, at, {}, &kube::Point::at);
      if (bytes == memory->second.end() || bytes->at != at) continue;
      const Reading reading{
          at, {sizing::truncated(cores * 1000 + 0.5), sizing::truncated(bytes->value)}};
      if (auto taken = on_reading(name, reading); !taken) return taken;
    }
  }
  return {};
}

}  // namespace

PrometheusSource::PrometheusSource(flags::FlagSet& flags)
    : prometheus_(flags, kube::Sampling::as_upstream) {
  flags.add("namespace", namespace_, "Only this namespace").letter('n');
  flags.add("cpu-query", queries_.cpu, "PromQL for cores, to replace the default query");
  flags.add("memory-query", queries_.memory, "PromQL for bytes, with the same labels");
}

std::optional<std::string> PrometheusSource::flag_given(const flags::FlagSet& flags) const {
  return prometheus_.flag_given(flags, {"namespace", "cpu-query", "memory-query"});
}

Result<std::size_t> PrometheusSource::read(const Invocation& call,
                                           const OnReading& on_reading) const {
  if (!namespace_.empty() && !(queries_.cpu.empty() && queries_.memory.empty())) {
    return fail("--namespace does not apply to your own query; put the namespace in it");
  }
  auto reader = PrometheusReader::open(prometheus_, call);
  if (!reader) return fail(reader.error());
  const auto query_for = [&](Resource resource) {
    return queries_[resource].empty()
               ? reader->usage_query(resource, {kube::pattern_for(namespace_)})
               : queries_[resource];
  };
  const std::array queries{query_for(Resource::cpu), query_for(Resource::memory)};
  std::size_t points_read = 0;
  std::size_t readings = 0;
  const auto note = [&](std::string_view workload, const Reading& reading) {
    ++readings;
    return on_reading(workload, reading);
  };
  const auto read = reader->read(queries, [&](const auto& slice) {
    for (const auto& answer : slice) {
      for (const auto& [name, series] : answer) points_read += series.size();
    }
    return join_slice(slice[0], slice[1], note);
  });
  if (!read) return fail(read.error());
  if (readings > 0) return points_read - readings * all_resources.size();
  return fail("Prometheus has no series for both {} and {}. {}", queries[0], queries[1],
              reader->describe_series());
}

}  // namespace plumb::cli

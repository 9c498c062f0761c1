#include "cli/replay/prometheus_source.hpp"

namespace plumb::cli {

PrometheusSource::PrometheusSource(flags::FlagSet& flags)
    : prometheus_(flags, kube::Sampling::as_upstream) {
  flags.add("namespace", namespace_, "Only this namespace").letter('n');
  flags.add("cpu-query", queries_.cpu, "PromQL for cores, to replace the default query");
  flags.add("memory-query", queries_.memory, "PromQL for bytes, with the same labels");
}

std::optional<std::string> PrometheusSource::flag_given(const flags::FlagSet& flags) const {
  return prometheus_.flag_given(flags, {"namespace", "cpu-query", "memory-query"});
}

Result<> PrometheusSource::check(ReplayBy by) const {
  if (by == ReplayBy::pod || !has_own_query()) return {};
  return fail("--by=workload does not apply to your own query; group the pods in the query");
}

Result<PrometheusHistory> PrometheusSource::open(const Invocation& call, ReplayBy by) const {
  if (!namespace_.empty() && has_own_query()) {
    return fail("--namespace does not apply to your own query; put the namespace in it");
  }
  auto reader = PrometheusReader::open(prometheus_, call);
  if (!reader) return fail(reader.error());
  const kube::PodPatterns pods{kube::pattern_for(namespace_)};
  auto queries = queries_;
  for (const auto resource : all_resources) {
    if (queries[resource].empty()) queries[resource] = reader->usage_query(resource, pods);
  }
  PrometheusHistory history{std::move(*reader), queries};
  if (by == ReplayBy::workload) {
    if (const auto read = history.read_workloads(pods); !read) return fail(read.error());
  }
  if (!has_own_query()) history.read_requests(pods);
  return history;
}

}  // namespace plumb::cli

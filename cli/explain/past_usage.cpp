#include "cli/explain/past_usage.hpp"

#include "sizing/base/amounts.hpp"
#include "sizing/proportional/settled_use.hpp"

namespace plumb::cli::explain {
namespace {

/// kube-state-metrics, or else the API server. Its metric has a new name since Kubernetes 1.34.
std::string default_nodes_query(const kube::PrometheusSettings& settings) {
  const auto objects = [&](std::string_view metric) {
    return kube::selector_in_cluster(settings, metric, R"(resource="nodes")");
  };
  return fmt::format("count(count by (node) ({})) or max({}) or max({})",
                     kube::selector_in_cluster(settings, "kube_node_info"),
                     objects("apiserver_resource_objects"), objects("apiserver_storage_objects"));
}

std::string default_pods_query(const kube::PrometheusSettings& settings) {
  return fmt::format(
      "count(count by (namespace, pod) ({} == 1)) or count(count by (namespace, pod) ({}))",
      kube::selector_in_cluster(settings, "kube_pod_status_phase", R"(phase!~"Succeeded|Failed")"),
      kube::selector_in_cluster(settings, "kube_pod_info"));
}

/// The places of the answers in a slice.
enum Answer : std::uint8_t { of_cpu, of_memory, of_nodes, of_pods };

/// Most pods of the past are gone, so only their names show whose they were.
class PodNames {
 public:
  explicit PodNames(const Inputs& inputs)
      : prefix_(sizing::pod_name_prefix(inputs.view->vpa->spec.target->name)) {
    for (const auto& workload : inputs.workloads) {
      auto other = sizing::pod_name_prefix(workload.name);
      if (other.size() > prefix_.size()) of_others_.push_back(std::move(other));
    }
  }

  std::string pattern() const { return kube::pattern_for(prefix_) + "[^-]*(-[^-]+)?"; }

  bool is_of_another_workload(std::string_view pod) const {
    return std::ranges::any_of(of_others_, [&](const auto& one) { return pod.starts_with(one); });
  }

 private:
  std::string prefix_;
  std::vector<std::string> of_others_;
};

std::optional<std::int64_t> count_at(const PointsBySeries& counts, Time at) {
  if (counts.empty()) return std::nullopt;
  const auto& points = counts.begin()->second;
  const auto found = std::ranges::lower_bound(points, at, {}, &kube::Point::at);
  if (found == points.end() || found->at != at || found->value < 1) return std::nullopt;
  return sizing::truncated(std::min(found->value + 0.5, 1e9)).value;
}

/// One container name at one time, in all pods.
struct PastRead {
  sizing::BusiestRead busiest;
  std::vector<kube::PodId> pods;

  void add(kube::PodId pod, Resource resource, Amount used) {
    if (resource == Resource::memory) pods.push_back(pod);
    if (used <= busiest.used[resource] || used > sizing::largest_machine[resource]) return;
    busiest.used[resource] = used;
    if (resource == Resource::memory) busiest.process = pod;
  }
};

std::map<std::pair<Name, Time>, PastRead> reads_in(std::span<const PointsBySeries> slice,
                                                   const PodNames& names) {
  std::map<std::pair<Name, Time>, PastRead> reads;
  for (const auto resource : all_resources) {
    for (const auto& [series, points] : slice[resource == Resource::cpu ? of_cpu : of_memory]) {
      const auto labels = kube::split(series, "/");
      if (labels.size() != 3 || names.is_of_another_workload(labels[1])) continue;
      const auto pod = kube::pod_id(labels[1]);
      for (const auto& [at, value] : points) {
        reads[{Name{labels[2]}, at}].add(pod, resource,
                                         std::max(sizing::from_units(resource, value), Amount{1}));
      }
    }
  }
  return reads;
}

}  // namespace

PastUsageSource::PastUsageSource(flags::FlagSet& flags)
    : prometheus_(flags, kube::Sampling::as_upstream) {
  flags.add("nodes-query", nodes_query_,
            "PromQL for the number of nodes, to replace the default query");
  flags.add("pods-query", pods_query_,
            "PromQL for the number of unfinished pods, to replace the default query");
}

Result<> PastUsageSource::check(const flags::FlagSet& flags) const {
  const auto given = prometheus_.flag_given(flags, {"nodes-query", "pods-query"});
  if (given && !is_asked_for(flags)) return fail("--{} needs --prometheus-address", *given);
  return {};
}

Result<UsageRecords> PastUsageSource::read(const Invocation& call, const Inputs& inputs) const {
  const auto& vpa = *inputs.view->vpa;
  if (!vpa.spec.target) return fail("the VPA {} has no targetRef", vpa.meta.key);
  auto reader = PrometheusReader::open(prometheus_, call);
  if (!reader) return fail(reader.error());
  const PodNames names{inputs};
  const kube::PodPatterns pods{kube::pattern_for(vpa.meta.key.ns.view()), names.pattern()};
  const std::array queries{
      reader->usage_query(Resource::cpu, pods), reader->usage_query(Resource::memory, pods),
      nodes_query_.empty() ? default_nodes_query(reader->settings()) : nodes_query_,
      pods_query_.empty() ? default_pods_query(reader->settings()) : pods_query_};

  UsageRecords records;
  bool has_usage = false;
  const auto read = reader->read(queries, [&](const auto& slice) -> Result<> {
    for (const auto count : {of_nodes, of_pods}) {
      if (slice[count].size() > 1)
        return fail("{} must give one series, not {}", queries.at(count), slice[count].size());
    }
    for (auto& [key, one] : reads_in(slice, names)) {
      auto& busiest = one.busiest;
      has_usage = true;
      busiest.at = key.second;
      busiest.size[Unit::node] = count_at(slice[of_nodes], busiest.at);
      busiest.size[Unit::pod] = count_at(slice[of_pods], busiest.at);
      if (busiest.size == ClusterSize{}) continue;
      auto& record = records[key.first];
      busiest.follows_restart = std::ranges::count(one.pods, record.process) == 0;
      sizing::note_read(record, busiest);
    }
    return {};
  });
  if (!read) return fail(read.error());
  if (!records.empty()) return records;
  if (has_usage) {
    return fail(
        "Prometheus has no count of nodes or pods for the time of the usage; scrape "
        "kube-state-metrics, or set --nodes-query. The query was {}",
        queries[of_nodes]);
  }
  return fail("Prometheus has no series for {}. {}", queries[of_memory], reader->describe_series());
}

}  // namespace plumb::cli::explain

#include "cli/replay/prometheus_source.hpp"

#include <map>
#include <set>

#include "cli/common/api.hpp"
#include "kube/api/prometheus.hpp"
#include "kube/base/url.hpp"
#include "kube/client/curl_transport.hpp"
#include "kube/client/failure.hpp"
#include "kube/client/json_splitter.hpp"
#include "sizing/base/amounts.hpp"

namespace plumb::cli {
namespace {

/// The recommender's own default of an hour would hide most peaks.
constexpr std::string_view replay_resolution = "5m";
constexpr std::int64_t points_per_slice = 288;

const Command& run_command() { return *std::ranges::find_if(commands, &Command::is_all_in_one); }

/// Pods' labels are of no use without a VPA's selector.
bool finds_usage(const flags::FlagDescription& flag) {
  if (flag.name == "container-name-label") return true;
  return flag.group == "History from Prometheus" && !flag.name.starts_with("pod-") &&
         flag.name != "metric-for-pod-labels";
}

using PointsByWorkload = std::map<std::string, std::vector<kube::Point>>;

class SliceSink final : public kube::BodySink {
 public:
  /// The labels in `first` lead a workload's name, in that order.
  explicit SliceSink(std::vector<std::string> first) : first_(std::move(first)) {}

  Result<> consume(std::string_view chunk) override { return splitter_.feed(chunk); }

  /// A partial response is an error, because its scores would look complete.
  Result<PointsByWorkload> take(std::set<std::string>& warnings) {
    const auto remarks = kube::check_query_status(splitter_.envelope());
    if (!remarks) return fail(remarks.error());
    if (!remarks->partial.empty()) return fail("the answer is partial: {}", remarks->partial);
    if (!remarks->advice.empty()) warnings.insert(remarks->advice);
    return std::move(points_);
  }

 private:
  Result<> add(std::string_view text) {
    auto series = kube::parse_series(text);
    if (!series) return fail(series.error());
    std::vector<std::string_view> parts;
    for (const auto& label : first_) {
      if (const auto value = series->labels.find(label)) parts.push_back(*value);
    }
    for (const auto& [label, value] : series->labels) {
      if (label != "__name__" && std::ranges::count(first_, label.view()) == 0) {
        parts.push_back(value.view());
      }
    }
    const auto name = parts.empty() ? "all" : fmt::to_string(fmt::join(parts, "/"));
    if (points_.emplace(name, std::move(series->points)).second) return {};
    return fail("two series are named {:?}", name);
  }

  std::vector<std::string> first_;
  PointsByWorkload points_;
  kube::JsonSplitter splitter_ = kube::JsonSplitter::for_array(
      "result", 2, [this](std::string_view text) { return add(text); });
};

const PrometheusSettings& prometheus_in(const Options& options) {
  return *options.settings.recommender->prometheus;
}

std::vector<std::string> naming_labels(const Options& options) {
  const auto& prometheus = prometheus_in(options);
  return {prometheus.container_namespace_label, prometheus.container_pod_label,
          options.settings.recommender->container_label};
}

Result<PointsByWorkload> fetch_slice(Api& server, const Options& options, std::string_view query,
                                     const kube::QueryRange& range,
                                     std::set<std::string>& warnings) {
  const auto& prometheus = prometheus_in(options);
  const auto sink = std::make_shared<SliceSink>(naming_labels(options));
  const auto response =
      server.send({.path = fmt::format("/api/v1/query_range?query={}&{}", kube::url_escape(query),
                                       range.parameters()),
                   .timeout = prometheus.query_timeout,
                   .sink = sink});
  auto points = response.ok() ? sink->take(warnings) : fail("{}", kube::describe(response));
  if (!points) return fail("Prometheus did not answer {}: {}", query, points.error().message);
  return points;
}

/// A time for which only one of the resources has a point is left out.
Result<> join_slice(const PerResource<PointsByWorkload>& slice, const OnReading& on_reading) {
  for (const auto& [name, cpu] : slice.cpu) {
    const auto memory = slice.memory.find(name);
    if (memory == slice.memory.end()) continue;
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

PrometheusSource::PrometheusSource(flags::FlagSet& flags) {
  flags.group("History from Prometheus");
  words_.push_back(fmt::format("--history-resolution={}", replay_resolution));
  for (auto flag : flags_of(run_command())) {
    if (!finds_usage(flag)) continue;
    if (flag.name == "history-resolution") flag.default_text = replay_resolution;
    if (flag.name == "prometheus-address") flag.default_text.clear();
    names_.push_back(flag.name);
    auto& added = flags.add_custom(flag.name, flag.type, flag.default_text, flag.help,
                                   [this, name = flag.name](std::string_view value) {
                                     words_.push_back(fmt::format("--{}={}", name, value));
                                     return Result<>{};
                                   });
    if (flag.name == "password" || flag.name == "prometheus-bearer-token") added.secret();
  }
  flags.add("namespace", namespace_, "Only this namespace").letter('n');
  flags.add("cpu-query", queries_.cpu, "PromQL for cores, to replace the default query");
  flags.add("memory-query", queries_.memory, "PromQL for bytes, with the same labels");
}

std::optional<std::string> PrometheusSource::flag_given(const flags::FlagSet& flags) const {
  const auto given =
      std::ranges::find_if(names_, [&](const auto& name) { return flags.was_set(name); });
  return given == names_.end() ? std::nullopt : std::optional{*given};
}

std::string PrometheusSource::query_for(Resource resource, const Options& options) const {
  if (!queries_[resource].empty()) return queries_[resource];
  const auto& prometheus = prometheus_in(options);
  auto matchers = fmt::format(R"({0}!="", {1}!="POD", {1}!="")", prometheus.container_pod_label,
                              options.settings.recommender->container_label);
  const auto match = [&](std::string_view label, std::string_view value) {
    if (!value.empty()) matchers += fmt::format(", {}={}", label, kube::promql_string(value));
  };
  match("job", prometheus.cadvisor_job);
  match(prometheus.container_namespace_label, namespace_);
  const auto series = fmt::format("{}{{{}}}[{}]", prometheus.metric[resource], matchers,
                                  prometheus.resolution_text);
  // A restarted container has several series.
  return fmt::format("max by ({}) ({}({}))", fmt::join(naming_labels(options), ", "),
                     resource == Resource::cpu ? "rate" : "max_over_time", series);
}

Result<std::size_t> PrometheusSource::read(const Invocation& call,
                                           const OnReading& on_reading) const {
  if (!namespace_.empty() && !(queries_.cpu.empty() && queries_.memory.empty())) {
    return fail("--namespace does not apply to your own query; put the namespace in it");
  }
  const auto parsed = parse_options(run_command(), words_, call.host);
  if (!parsed) return fail(parsed.error());
  const auto& options = **parsed;
  for (const auto& notice : options.notices) call.console.complain(notice);
  auto transport = kube::connect(*options.prometheus, kube::system_clock());
  if (!transport) return fail("--prometheus-address: {}", transport.error().message);
  Api server{std::move(*transport)};

  const PerResource<std::string> queries{query_for(Resource::cpu, options),
                                         query_for(Resource::memory, options)};
  std::size_t points_read = 0;
  std::size_t readings = 0;
  const auto note = [&](std::string_view workload, const Reading& reading) {
    ++readings;
    return on_reading(workload, reading);
  };
  const auto step = prometheus_in(options).resolution;
  // Whole steps, so that a second run a moment later gives the same result.
  const Time end{kube::system_clock().now().time_since_epoch() / step * step};
  const kube::QueryRange full_range{end - prometheus_in(options).history_length / step * step, end,
                                    step};
  std::set<std::string> warnings;
  for (std::optional rest = full_range; rest; rest = rest->tail(points_per_slice)) {
    PerResource<PointsByWorkload> slice;
    for (const auto resource : all_resources) {
      auto points =
          fetch_slice(server, options, queries[resource], rest->head(points_per_slice), warnings);
      if (!points) return fail(points.error());
      for (const auto& [name, series] : *points) points_read += series.size();
      slice[resource] = std::move(*points);
    }
    if (auto joined = join_slice(slice, note); !joined) return fail(joined.error());
  }
  for (const auto& text : warnings) call.console.complain("Prometheus warns: " + text);
  if (readings > 0) return points_read - readings * all_resources.size();
  return fail(
      "Prometheus has no series for both {} and {}; check --prometheus-cadvisor-job-name, "
      "--container-pod-name-label and --container-name-label",
      queries.cpu, queries.memory);
}

}  // namespace plumb::cli

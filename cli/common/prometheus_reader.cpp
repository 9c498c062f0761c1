#include "cli/common/prometheus_reader.hpp"

#include <set>

#include "kube/base/url.hpp"
#include "kube/client/curl_transport.hpp"
#include "kube/client/failure.hpp"
#include "kube/client/json_splitter.hpp"

namespace plumb::cli {
namespace {

/// The recommender's own default of an hour would hide most peaks.
constexpr std::string_view default_resolution = "5m";
constexpr std::int64_t points_per_slice = 288;

const Command& run_command() { return *std::ranges::find_if(commands, &Command::is_all_in_one); }

/// Pods' labels are of no use without a VPA's selector.
bool finds_usage(const flags::FlagDescription& flag) {
  if (flag.name == "container-name-label") return true;
  return flag.group == "History from Prometheus" && !flag.name.starts_with("pod-") &&
         flag.name != "metric-for-pod-labels";
}

class SliceSink final : public kube::BodySink {
 public:
  /// The labels in `first` lead a series' name, in that order.
  explicit SliceSink(std::vector<std::string> first) : first_(std::move(first)) {}

  Result<> consume(std::string_view chunk) override { return splitter_.feed(chunk); }

  /// A partial response is an error, because what is made of it would look complete.
  Result<PointsBySeries> take(std::set<std::string>& warnings) {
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
  PointsBySeries points_;
  kube::JsonSplitter splitter_ = kube::JsonSplitter::for_array(
      "result", 2, [this](std::string_view text) { return add(text); });
};

}  // namespace

std::vector<std::string> PrometheusReader::naming_labels() const {
  return {settings().container_namespace_label, settings().container_pod_label,
          options_.settings.recommender->container_label};
}

std::string PrometheusReader::usage_query(Resource resource, std::string_view ns,
                                          std::string_view pod_pattern) const {
  const auto& prometheus = settings();
  auto matchers = fmt::format(R"({0}!="", {1}!="POD", {1}!="")", prometheus.container_pod_label,
                              options_.settings.recommender->container_label);
  const auto match = [&](std::string_view label, std::string_view how, std::string_view value) {
    if (!value.empty()) matchers += fmt::format(", {}{}{}", label, how, kube::promql_string(value));
  };
  match("job", "=", prometheus.cadvisor_job);
  match(prometheus.container_namespace_label, "=", ns);
  match(prometheus.container_pod_label, "=~", pod_pattern);
  const auto series = fmt::format("{}{{{}}}[{}]", prometheus.metric[resource], matchers,
                                  prometheus.resolution_text);
  // A restarted container has several series.
  return fmt::format("max by ({}) ({}({}))", fmt::join(naming_labels(), ", "),
                     resource == Resource::cpu ? "rate" : "max_over_time", series);
}

Result<> PrometheusReader::read(std::span<const std::string> queries, Console& console,
                                const OnSlice& on_slice) {
  const auto step = settings().resolution;
  // Whole steps, so that a second run a moment later gives the same result.
  const Time end{kube::system_clock().now().time_since_epoch() / step * step};
  const kube::QueryRange full_range{end - settings().history_length / step * step, end, step};
  std::set<std::string> warnings;
  for (std::optional rest = full_range; rest; rest = rest->tail(points_per_slice)) {
    std::vector<PointsBySeries> slice;
    for (const auto& query : queries) {
      const auto sink = std::make_shared<SliceSink>(naming_labels());
      const auto response = server_.send(
          {.path = fmt::format("/api/v1/query_range?query={}&{}", kube::url_escape(query),
                               rest->head(points_per_slice).parameters()),
           .timeout = settings().query_timeout,
           .sink = sink});
      auto points = response.ok() ? sink->take(warnings) : fail("{}", kube::describe(response));
      if (!points) return fail("Prometheus did not answer {}: {}", query, points.error().message);
      slice.push_back(std::move(*points));
    }
    if (auto taken = on_slice(slice); !taken) return taken;
  }
  for (const auto& text : warnings) console.complain("Prometheus warns: " + text);
  return {};
}

PrometheusFlags::PrometheusFlags(flags::FlagSet& flags) {
  flags.group("History from Prometheus");
  words_.push_back(fmt::format("--history-resolution={}", default_resolution));
  for (auto flag : flags_of(run_command())) {
    if (!finds_usage(flag)) continue;
    if (flag.name == "history-resolution") flag.default_text = default_resolution;
    if (flag.name == "prometheus-address") flag.default_text.clear();
    names_.push_back(flag.name);
    auto& added = flags.add_custom(flag.name, flag.type, flag.default_text, flag.help,
                                   [this, name = flag.name](std::string_view value) {
                                     words_.push_back(fmt::format("--{}={}", name, value));
                                     return Result<>{};
                                   });
    if (flag.name == "password" || flag.name == "prometheus-bearer-token") added.secret();
  }
}

std::optional<std::string> PrometheusFlags::flag_given(const flags::FlagSet& flags,
                                                       std::vector<std::string> others) const {
  others.insert(others.end(), names_.begin(), names_.end());
  const auto given =
      std::ranges::find_if(others, [&](const auto& name) { return flags.was_set(name); });
  return given == others.end() ? std::nullopt : std::optional{*given};
}

Result<PrometheusReader> PrometheusFlags::connect(const Invocation& call) const {
  auto parsed = parse_options(run_command(), words_, call.host);
  if (!parsed) return fail(parsed.error());
  auto& options = **parsed;
  for (const auto& notice : options.notices) call.console.complain(notice);
  auto transport = kube::connect(*options.prometheus, kube::system_clock());
  if (!transport) return fail("--prometheus-address: {}", transport.error().message);
  return PrometheusReader{std::move(options), Api{std::move(*transport)}};
}

}  // namespace plumb::cli

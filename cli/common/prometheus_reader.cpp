#include "cli/common/prometheus_reader.hpp"

#include "kube/client/clock.hpp"

namespace plumb::cli {
namespace {

constexpr std::int64_t points_per_slice = 288;

std::string name_of_series(const kube::Series& series, const kube::ContainerLabels& labels) {
  const std::array first{labels.ns, labels.pod, labels.container};
  std::vector<std::string_view> parts;
  for (const auto& label : first) {
    if (const auto value = series.labels.find(label)) parts.push_back(*value);
  }
  for (const auto& [label, value] : series.labels) {
    if (label != "__name__" && std::ranges::count(first, label.view()) == 0)
      parts.push_back(value.view());
  }
  return parts.empty() ? "all" : fmt::to_string(fmt::join(parts, "/"));
}

}  // namespace

PrometheusReader::PrometheusReader(PrometheusServer server, Console& console)
    : server_(std::move(server)), console_(&console) {
  // Whole steps, so that a second run a moment later gives the same result.
  auto settings = server_.settings();
  const auto step = settings.resolution;
  settings.history_length = settings.history_length / step * step;
  const Time end{kube::system_clock().now().time_since_epoch() / step * step};
  usage_ = std::make_unique<kube::UsageQueries>(std::move(settings), end);
}

Result<PrometheusReader> PrometheusReader::open(const PrometheusFlags& flags,
                                                const Invocation& call) {
  auto server = flags.connect(call);
  if (!server) return fail(server.error());
  PrometheusReader reader{std::move(*server), call.console};
  return reader.server_.ask_all(*reader.usage_, call.console).map([&] {
    return std::move(reader);
  });
}

std::string PrometheusReader::usage_query(Resource resource, const kube::PodPatterns& pods) const {
  return usage_->usage(resource, pods, resource == Resource::cpu ? "rate" : "max_over_time",
                       usage_->full_range().step);
}

Result<> PrometheusReader::read(std::span<const std::string> queries, const OnSlice& on_slice,
                                const std::optional<kube::ContainerLabels>& labels) {
  for (std::optional rest = usage_->full_range(); rest; rest = rest->tail(points_per_slice)) {
    std::vector<PointsBySeries> slice;
    for (const auto& query : queries) {
      const auto add = [&answer = slice.emplace_back(), naming = labels.value_or(usage_->labels())](
                           Result<kube::Series> one) -> Result<> {
        if (!one) return fail(one.error());
        const auto name = name_of_series(*one, naming);
        if (answer.emplace(name, std::move(one->points)).second) return {};
        return fail("two series are named {:?}", name);
      };
      const auto range = rest->head(points_per_slice);
      if (auto asked = server_.ask(kube::PrometheusQuery::range(query, range, add), *console_);
          !asked)
        return asked;
    }
    if (auto taken = on_slice(slice); !taken) return taken;
  }
  return {};
}

Result<> PrometheusReader::read_owners(const kube::PodPatterns& pods,
                                       const kube::OnOwner& on_owner) {
  for (auto& query : kube::owner_queries(*usage_, pods, on_owner)) {
    if (auto asked = server_.ask(std::move(query), *console_); !asked) return asked;
  }
  return {};
}

std::string PrometheusReader::describe_series() {
  usage_->look_at_series();
  // Without these answers the description is only shorter.
  std::ignore = server_.ask_all(*usage_, *console_);
  return usage_->describe_series();
}

}  // namespace plumb::cli

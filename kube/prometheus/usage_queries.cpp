#include "kube/prometheus/usage_queries.hpp"

#include <span>

namespace plumb::kube {
namespace {

using Spellings = std::span<const std::string_view>;

// The kubelet's, those of older kubelets and of upstream's defaults, and OpenTelemetry's.
constexpr std::array<std::string_view, 3> namespace_spellings{"namespace", "kubernetes_namespace",
                                                              "k8s_namespace_name"};
constexpr std::array<std::string_view, 4> pod_spellings{"pod", "pod_name", "kubernetes_pod_name",
                                                        "k8s_pod_name"};
constexpr std::array<std::string_view, 4> container_spellings{"container", "container_name",
                                                              "k8s_container_name", "name"};
constexpr std::array<std::string_view, 5> cluster_spellings{"cluster", "cluster_name", "cluster_id",
                                                            "k8s_cluster", "k8s_cluster_name"};

constexpr std::array label_members{
    std::pair{&ContainerLabels::ns, Spellings{namespace_spellings}},
    std::pair{&ContainerLabels::pod, Spellings{pod_spellings}},
    std::pair{&ContainerLabels::container, Spellings{container_spellings}}};

void add_matcher(std::string& matchers, std::string_view label, std::string_view relation,
                 std::string_view value) {
  matchers +=
      fmt::format("{}{}{}{}", matchers.empty() ? "" : ", ", label, relation, promql_string(value));
}

std::string first_few(std::span<const std::string> names, std::size_t most) {
  const auto shown = fmt::to_string(fmt::join(names.first(std::min(names.size(), most)), ", "));
  return names.size() > most ? fmt::format("{} and {} more", shown, names.size() - most) : shown;
}

std::string promql_duration(Duration span) {
  return span % 1s == 0s ? fmt::format("{}s", span / 1s) : fmt::format("{}ms", span / 1ms);
}

}  // namespace

std::string pattern_for(std::string_view name) {
  std::string pattern;
  for (const char c : name) {
    if (std::string_view{R"(\.+*?()|[]{}^$)"}.find(c) != std::string_view::npos) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

std::string selector_in_cluster(const PrometheusSettings& settings, std::string_view metric,
                                std::string matchers) {
  if (!settings.cluster_label.empty())
    add_matcher(matchers, settings.cluster_label, "=", settings.cluster);
  return matchers.empty() ? std::string{metric} : fmt::format("{}{{{}}}", metric, matchers);
}

UsageQueries::UsageQueries(PrometheusSettings settings, Time end)
    : settings_(std::move(settings)),
      range_{end - settings_.history_length, end, settings_.resolution},
      labels_(settings_.sampling == Sampling::as_upstream
                  ? ContainerLabels{"namespace", "pod_name", "name"}
                  : ContainerLabels{"namespace", "pod", "container"}) {
  for (const auto& [member, spellings] : label_members) {
    if (!(settings_.labels.*member).empty()) labels_.*member = settings_.labels.*member;
  }
  add(PrometheusQuery::labels(settings_.metric.memory, "", range_,
                              [this](auto names) { take_label_names(std::move(names)); }),
      Need::optional);
}

void UsageQueries::take_label_names(std::vector<std::string> names) {
  std::erase(names, "__name__");
  for (const auto& [member, spellings] : label_members) {
    const auto found = std::ranges::find_first_of(spellings, names);
    if ((settings_.labels.*member).empty() && found != spellings.end()) labels_.*member = *found;
  }
  for (const auto& name : names) {
    // A seed or a report must not mix clusters.
    if (std::ranges::count(cluster_spellings, name) > 0)
      ask_for_values(name,
                     settings_.sampling == Sampling::as_live && settings_.cluster_label.empty()
                         ? Need::required
                         : Need::optional);
  }
  label_names_ = std::move(names);
}

void UsageQueries::ask_for_values(const std::string& label, Need need) {
  if (!label_values_.try_emplace(label).second) return;
  add(PrometheusQuery::labels(
          settings_.metric.memory, label, range_,
          [this, label](auto values) { label_values_[label] = std::move(values); }),
      need);
}

Result<> UsageQueries::check_one_cluster() const {
  if (!settings_.cluster_label.empty()) return {};
  for (const auto& [label, values] : label_values_) {
    if (values.size() < 2 || std::ranges::count(cluster_spellings, label) == 0) continue;
    return fail(
        "Prometheus has the usage of several clusters: the label {} has the values {}. Choose "
        "one with --prometheus-cluster-label={}=VALUE",
        label, first_few(values, 20), label);
  }
  return {};
}

std::string UsageQueries::usage_selector(Resource resource, const PodPatterns& pods) const {
  std::string matchers;
  if (!pods.ns.empty()) add_matcher(matchers, labels_.ns, "=~", pods.ns);
  add_matcher(matchers, labels_.pod, pods.pod.empty() ? "!=" : "=~", pods.pod);
  // The pod's own cgroup, and its pause container.
  for (const auto* const other : {"", "POD"}) add_matcher(matchers, labels_.container, "!=", other);
  if (!settings_.cadvisor_job.empty()) add_matcher(matchers, "job", "=", settings_.cadvisor_job);
  return selector_in_cluster(settings_, settings_.metric[resource], std::move(matchers));
}

std::string UsageQueries::usage(Resource resource, const PodPatterns& pods,
                                std::string_view function, Duration window) const {
  auto series = usage_selector(resource, pods);
  if (!function.empty())
    series = fmt::format("{}({}[{}])", function, series, promql_duration(window));
  return fmt::format("max by ({}, {}, {}) ({})", labels_.ns, labels_.pod, labels_.container,
                     series);
}

void UsageQueries::look_at_series() {
  add(PrometheusQuery::labels(usage_selector(Resource::memory, {}), labels_.ns, range_,
                              [this](const auto& names) { has_usable_series_ = !names.empty(); }),
      Need::optional);
  for (const auto& name : label_names_.value_or(std::vector<std::string>{})) {
    if (name == "job" || name == labels_.ns || name == labels_.container ||
        name == settings_.cluster_label) {
      ask_for_values(name, Need::optional);
    }
  }
}

std::string UsageQueries::describe_series() const {
  const auto& metric = settings_.metric.memory;
  if (label_names_ && label_names_->empty()) {
    return fmt::format(
        "Prometheus has no series of {} for that time. Check that it scrapes the kubelets' "
        "/metrics/cadvisor, or set --history-memory-metric and --history-cpu-metric",
        metric);
  }
  auto text = fmt::format("Plumb looked for {}", usage_selector(Resource::memory, {}));
  if (label_names_)
    text += fmt::format(". That metric has the labels {}", first_few(*label_names_, 40));
  for (const auto& [label, values] : label_values_) {
    if (!values.empty()) text += fmt::format("; {} is one of {}", label, first_few(values, 8));
  }
  if (label_names_ && !settings_.cluster_label.empty() &&
      std::ranges::count(*label_names_, settings_.cluster_label) == 0)
    return text + ". Check --prometheus-cluster-label";
  return text +
         ". Name other labels with --container-namespace-label, --container-pod-name-label and "
         "--container-name-label";
}

}  // namespace plumb::kube

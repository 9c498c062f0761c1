#include "config/flag_groups.hpp"
#include "kube/api/prometheus.hpp"
#include "kube/base/text.hpp"
#include "kube/client/read_file.hpp"

namespace plumb {
namespace {

bool is_label_name(std::string_view text) {
  return !text.empty() && !kube::is_digit(text.front()) &&
         std::ranges::all_of(text, [](char c) { return kube::is_alphanumeric(c) || c == '_'; });
}

Result<> read_span(std::string_view text, Duration& span) {
  const auto parsed = kube::parse_prometheus_duration(text);
  if (!parsed) return fail(parsed.error());
  if (*parsed <= 0s) return fail("it must be above 0");
  span = *parsed;
  return {};
}

/// The order of precedence is the token file, the token, the flags for basic authentication, and
/// the environment.
Result<> choose_login(const Host& host, Options& options) {
  auto& login = options.prometheus->login;
  const std::array given{!login.token_file.empty(), !login.token.empty(), !login.username.empty()};
  if (std::ranges::count(given, true) > 1) {
    options.notices.emplace_back(
        "several Prometheus credentials are set; Plumb uses the first of "
        "--prometheus-bearer-token-file, --prometheus-bearer-token and --username");
  }
  if (!login.token_file.empty()) {
    const auto token = kube::read_file(login.token_file);
    if (!token) return fail("--prometheus-bearer-token-file: {}", token.error().message);
    login = {.token_file = login.token_file};
  } else if (!login.token.empty()) {
    login = {.token = login.token};
  } else if (login.username.empty() || login.password.empty()) {
    if (!login.username.empty() || !login.password.empty()) {
      options.usage_problems.push_back(
          {"--username and --password must be set together", "the one that is set is ignored"});
    }
    login = {.username = host.process.variable("PROMETHEUS_USERNAME"),
             .password = host.process.variable("PROMETHEUS_PASSWORD")};
    if (login.username.empty() || login.password.empty()) login = {};
  }
  return {};
}

class PrometheusFlagGroup final : public FlagGroup {
 public:
  explicit PrometheusFlagGroup(flags::FlagSet& flags) {
    flags.add("seed-from-prometheus", seeds_,
              "Start a VPA that has no checkpoint from its history in Prometheus. Needs "
              "--prometheus-address");
    flags.group(std::string{prometheus_heading});
    declare_connection(flags);
    declare_queries(flags);
  }

  Result<> apply(const flags::FlagSet& flags, const Host& host, Options& options) override {
    auto& recommender = *options.settings.recommender;
    const bool is_storage = !recommender.rules.saves_history;
    const bool has_address = flags.was_set("prometheus-address");
    if (seeds_ && is_storage)
      return fail("--seed-from-prometheus and --storage=prometheus exclude each other");
    if (seeds_ && !has_address) return fail("--seed-from-prometheus needs --prometheus-address");
    if (!seeds_ && !is_storage) {
      if (has_address) {
        options.notices.emplace_back(
            "--prometheus-address has no effect; add --seed-from-prometheus to start VPAs from "
            "the history there");
      }
      return {};
    }
    if (seeds_) {
      settings_.sampling = kube::Sampling::as_live;
      if (!flags.was_set("history-resolution")) settings_.resolution = kube::live_sampling_step;
    }
    if (flags.was_set("container-name-label"))
      settings_.labels.container = recommender.container_label;
    const auto was_set = [&](const char* name) { return flags.was_set(name); };
    if (is_storage || std::ranges::any_of(std::array{"metric-for-pod-labels", "pod-namespace-label",
                                                     "pod-name-label", "pod-label-prefix"},
                                          was_set)) {
      settings_.pod_labels = pod_labels_;
    }
    if (auto checked = check_queries(); !checked) return checked;
    recommender.prometheus = settings_;
    options.prometheus = endpoint_;
    return choose_login(host, options);
  }

 private:
  void declare_connection(flags::FlagSet& flags) {
    flags.add("prometheus-address", endpoint_.server, "The URL of Prometheus");
    flags.add("prometheus-ca-file", endpoint_.tls.authority.file,
              "A PEM file with the authority that has signed the certificate of Prometheus");
    flags.add("prometheus-insecure", endpoint_.tls.skip_verification,
              "Do not verify the TLS certificate of Prometheus");
    flags.add("prometheus-query-timeout", settings_.query_timeout, "Time allowed for each query")
        .above(0s)
        .at_most(longest_flag_duration);
    flags.add("prometheus-bearer-token", endpoint_.login.token, "The bearer token for Prometheus")
        .secret();
    flags.add("prometheus-bearer-token-file", endpoint_.login.token_file,
              "A file that holds the bearer token. It overrides --prometheus-bearer-token");
    flags.add("username", endpoint_.login.username,
              "The user name for basic authentication. If empty, $PROMETHEUS_USERNAME");
    flags
        .add("password", endpoint_.login.password,
             "The password for basic authentication. If empty, $PROMETHEUS_PASSWORD")
        .secret();
    flags
        .add_custom("prometheus-header", "NAME: VALUE", "",
                    "A header for every query, such as X-Scope-OrgID: shop. Repeat it for more",
                    [this](std::string_view text) { return read_header(text); })
        .secret();
  }

  void declare_queries(flags::FlagSet& flags) {
    flags.add_custom("history-length", "DURATION", "8d", "How much history to read",
                     [this](auto text) { return read_span(text, settings_.history_length); });
    flags.add_custom("history-resolution", "DURATION", "1h",
                     "Time between the samples that are read. With --seed-from-prometheus, the "
                     "default is 4m53s",
                     [this](auto text) { return read_span(text, settings_.resolution); });
    flags.add_custom("prometheus-cluster-label", "LABEL=VALUE", "",
                     "Selects this cluster's series in a store for many, such as cluster=prod",
                     [this](std::string_view text) { return read_cluster_label(text); });
    flags.add("prometheus-cadvisor-job-name", settings_.cadvisor_job,
              "The job label of the usage series. If empty, any job");
    flags.add("history-cpu-metric", settings_.metric.cpu, "The counter metric for CPU seconds");
    flags.add("history-memory-metric", settings_.metric.memory,
              "The gauge metric for memory usage");
    flags.add("container-namespace-label", settings_.labels.ns,
              "The label of a usage series that names the namespace. If empty, Plumb looks for it");
    flags.add("container-pod-name-label", settings_.labels.pod,
              "The label of a usage series that names the pod. If empty, Plumb looks for it");
    flags.add("metric-for-pod-labels", pod_labels_.query,
              "The query that gives pods' labels. Add a range such as [8d] to include pods that "
              "are gone");
    flags.add("pod-namespace-label", pod_labels_.namespace_label,
              "The label in --metric-for-pod-labels that names the namespace");
    flags.add("pod-name-label", pod_labels_.name_label,
              "The label in --metric-for-pod-labels that names the pod");
    flags.add("pod-label-prefix", pod_labels_.prefix,
              "The prefix that marks pod labels in --metric-for-pod-labels");
  }

  Result<> read_header(std::string_view text) {
    const auto separator = text.find_first_of(":=");
    const auto name = kube::trim(text.substr(0, separator));
    const auto value =
        separator == std::string_view::npos ? "" : kube::trim(text.substr(separator + 1));
    const auto is_allowed = [](char c) { return kube::is_alphanumeric(c) || c == '-' || c == '_'; };
    if (name.empty() || value.empty() || !std::ranges::all_of(name, is_allowed) ||
        !kube::fits_in_header(value)) {
      return fail("write it as NAME: VALUE, on one line");
    }
    endpoint_.headers.push_back(fmt::format("{}: {}", name, value));
    return {};
  }

  Result<> read_cluster_label(std::string_view text) {
    const auto equals = text.find('=');
    if (equals == std::string_view::npos || !is_label_name(text.substr(0, equals)))
      return fail("{:?} is not a label and its value, such as cluster=prod", text);
    settings_.cluster_label = text.substr(0, equals);
    settings_.cluster = text.substr(equals + 1);
    return {};
  }

  Result<> check_queries() const {
    const auto& [ns, pod, container] = settings_.labels;
    for (const auto& [flag, label] : {std::pair{"container-namespace-label", ns},
                                      {"container-pod-name-label", pod},
                                      {"container-name-label", container}}) {
      if (!label.empty() && !is_label_name(label))
        return fail("--{}: {:?} is not the name of a Prometheus label", flag, label);
    }
    if (constexpr std::int64_t most_points = 1'000'000;
        settings_.history_length / settings_.resolution > most_points) {
      return fail("--history-length must be at most {} times --history-resolution", most_points);
    }
    return {};
  }

  bool seeds_ = false;
  kube::PrometheusSettings settings_;
  kube::PodLabelsQuery pod_labels_;
  kube::Endpoint endpoint_{.server = "http://prometheus.monitoring.svc", .follows_redirects = true};
};

}  // namespace

FlagGroupPtr declare_prometheus_flags(flags::FlagSet& flags) {
  return std::make_unique<PrometheusFlagGroup>(flags);
}

}  // namespace plumb

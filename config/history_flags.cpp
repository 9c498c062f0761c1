#include "config/flag_groups.hpp"
#include "kube/api/prometheus.hpp"
#include "kube/client/read_file.hpp"

namespace plumb {
namespace {

class HistoryFlags final : public FlagGroup {
 public:
  HistoryFlags(flags::FlagSet& flags, const Command& command) {
    flags.group("History");
    flags.add("storage", storage_,
              "Where usage history is loaded from: checkpoint or prometheus. With prometheus, "
              "checkpoints hold only the state of decreases and proportional rules");
    add_duration(flags, "checkpoints-timeout", checkpoints_.time_per_interval, 0s,
                 "Time allowed for writing checkpoints in each --recommender-interval");
    flags
        .add("min-checkpoints", checkpoints_.least_per_interval,
             "Minimum number of VPAs to checkpoint in each interval, even after "
             "--checkpoints-timeout")
        .at_least(0);
    add_duration(flags, "checkpoints-gc-interval", checkpoints_.sweep_interval, 10ms,
                 "The checkpoints of a deleted VPA are deleted within this time after "
                 "--checkpoints-retention ends");
    if (command.is_all_in_one()) checkpoints_.orphans_kept_for = usual_checkpoint_retention;
    add_duration(
        flags, "checkpoints-retention", checkpoints_.orphans_kept_for, 0s,
        "How long to keep the checkpoints of a deleted VPA, so that a new VPA for the same "
        "workload can use them. With --sizing-policies, the default is 24h");
    add_duration(flags, "shutdown-save-timeout", shutdown_save_time_, 1ms,
                 "Maximum time that the leader spends writing checkpoints at shutdown");
    declare_connection(flags);
    declare_queries(flags);
  }

  Result<> apply(const flags::FlagSet&, const Host& host, Options& options) override {
    options.settings.shutdown_save_time = shutdown_save_time_;
    options.settings.recommender->checkpoints = checkpoints_;
    if (storage_ != "prometheus") {
      if (!storage_.empty() && storage_ != "checkpoint") {
        options.usage_problems.push_back(
            {fmt::format(R"(--storage: must be one of "checkpoint", "prometheus", not {:?})",
                         storage_),
             "checkpoint is used"});
      }
      return {};
    }
    for (const auto& [flag, label] :
         {std::pair{"container-namespace-label", &prometheus_.container_namespace_label},
          {"container-pod-name-label", &prometheus_.container_pod_label},
          {"container-name-label", &options.settings.recommender->container_label}}) {
      const auto is_allowed = [](char c) { return kube::is_alphanumeric(c) || c == '_'; };
      if (label->empty() || !std::ranges::all_of(*label, is_allowed)) {
        return fail("--{}: {:?} is not the name of a Prometheus label", flag, *label);
      }
    }
    if (constexpr std::int64_t most_points = 1'000'000;
        prometheus_.history_length / prometheus_.resolution > most_points) {
      return fail("--history-length must be at most {} times --history-resolution", most_points);
    }
    options.settings.recommender->prometheus = prometheus_;
    options.settings.recommender->rules.saves_history = false;
    options.prometheus = endpoint_;
    return choose_login(host, options);
  }

 private:
  void declare_connection(flags::FlagSet& flags) {
    flags.group("History from Prometheus");
    flags.add("prometheus-address", endpoint_.server, "The URL of Prometheus");
    flags.add("prometheus-insecure", endpoint_.tls.skip_verification,
              "Do not verify the TLS certificate of Prometheus");
    flags.add("prometheus-query-timeout", prometheus_.query_timeout, "Time allowed for each query")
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
  }

  static Result<> read_span(std::string_view text, Duration& span) {
    const auto parsed = kube::parse_prometheus_duration(text);
    if (!parsed) return fail(parsed.error());
    if (*parsed <= 0s) return fail("it must be above 0");
    span = *parsed;
    return {};
  }

  void declare_queries(flags::FlagSet& flags) {
    auto& query = prometheus_;
    flags.add_custom(
        "history-length", "DURATION", "8d", "How much history to read",
        [this](std::string_view text) { return read_span(text, prometheus_.history_length); });
    flags.add_custom("history-resolution", "DURATION", query.resolution_text,
                     "Time between the samples that are read", [this](std::string_view text) {
                       prometheus_.resolution_text = text;
                       return read_span(text, prometheus_.resolution);
                     });
    flags.add("prometheus-cadvisor-job-name", query.cadvisor_job,
              "The job label of the usage series. If empty, any job");
    flags.add("history-cpu-metric", query.metric.cpu, "The counter metric for CPU seconds");
    flags.add("history-memory-metric", query.metric.memory, "The gauge metric for memory usage");
    flags.add("container-namespace-label", query.container_namespace_label,
              "The label of a usage series that names the namespace");
    flags.add("container-pod-name-label", query.container_pod_label,
              "The label of a usage series that names the pod");
    flags.add("metric-for-pod-labels", query.pod_labels_query,
              "The query that gives pods' labels. Add a range such as [8d] to include pods that "
              "are gone");
    flags.add("pod-namespace-label", query.pod_namespace_label,
              "The label in --metric-for-pod-labels that names the namespace");
    flags.add("pod-name-label", query.pod_name_label,
              "The label in --metric-for-pod-labels that names the pod");
    flags.add("pod-label-prefix", query.pod_label_prefix,
              "The prefix that marks pod labels in --metric-for-pod-labels");
  }

  /// The order of precedence is the token file, the token, the flags for basic authentication, and
  /// the environment.
  static Result<> choose_login(const Host& host, Options& options) {
    auto& login = options.prometheus->login;
    const std::array given{!login.token_file.empty(), !login.token.empty(),
                           !login.username.empty()};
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

  std::string storage_;
  CheckpointSettings checkpoints_;
  Duration shutdown_save_time_ = Settings{}.shutdown_save_time;
  PrometheusSettings prometheus_;
  kube::Endpoint endpoint_{.server = "http://prometheus.monitoring.svc", .follows_redirects = true};
};

}  // namespace

FlagGroupPtr declare_history_flags(flags::FlagSet& flags, const Command& command) {
  return std::make_unique<HistoryFlags>(flags, command);
}

}  // namespace plumb

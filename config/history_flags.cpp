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
              "Where history comes from: checkpoint, which is also saved to, or prometheus");
    flags
        .add("checkpoints-timeout", checkpoints_.time_per_interval,
             "Time allowed for routine saves in one interval")
        .at_least(0s)
        .at_most(longest_flag_duration);
    flags
        .add("min-checkpoints", checkpoints_.least_per_interval,
             "VPAs saved in one interval even if that time runs out")
        .at_least(0);
    flags
        .add("checkpoints-gc-interval", checkpoints_.sweep_interval,
             "The checkpoints of a deleted VPA go within this time after --checkpoints-retention")
        .at_least(10ms)
        .at_most(longest_flag_duration);
    if (command.is_all_in_one()) checkpoints_.orphans_kept_for = 24h;
    flags
        .add("checkpoints-retention", checkpoints_.orphans_kept_for,
             "How long a workload's checkpoints are kept for a new VPA, once no VPA writes them")
        .at_least(0s)
        .at_most(longest_flag_duration);
    flags
        .add("shutdown-save-timeout", shutdown_save_time_,
             "Time that a stopping leader spends on saving checkpoints")
        .at_least(1ms)
        .at_most(longest_flag_duration);
    declare_connection(flags);
    declare_queries(flags);
  }

  Result<> apply(const flags::FlagSet&, const Host& host, Options& options) override {
    options.settings.shutdown_save_time = shutdown_save_time_;
    if (storage_ != "prometheus") {
      if (!storage_.empty() && storage_ != "checkpoint") {
        options.mistakes.push_back(
            {fmt::format(R"(--storage: must be one of "checkpoint", "prometheus", not {:?})",
                         storage_),
             "it is taken to mean checkpoint"});
      }
      options.settings.recommender->storage = checkpoints_;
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
    options.settings.recommender->storage = prometheus_;
    options.prometheus = endpoint_;
    return choose_login(host, options);
  }

 private:
  void declare_connection(flags::FlagSet& flags) {
    flags.group("History from Prometheus");
    flags.add("prometheus-address", endpoint_.server, "The server's URL");
    flags.add("prometheus-insecure", endpoint_.tls.skip_verification,
              "Accept any certificate from it");
    flags.add("prometheus-query-timeout", prometheus_.query_timeout, "Time allowed for each query")
        .above(0s)
        .at_most(longest_flag_duration);
    flags.add("prometheus-bearer-token", endpoint_.login.token, "A bearer token").secret();
    flags.add("prometheus-bearer-token-file", endpoint_.login.token_file,
              "A file with a bearer token, which wins over the flag");
    flags.add("username", endpoint_.login.username,
              "For basic authentication, like PROMETHEUS_USERNAME");
    flags
        .add("password", endpoint_.login.password,
             "For basic authentication, like PROMETHEUS_PASSWORD")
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
                     "Time between its samples", [this](std::string_view text) {
                       prometheus_.resolution_text = text;
                       return read_span(text, prometheus_.resolution);
                     });
    flags.add("prometheus-cadvisor-job-name", query.cadvisor_job,
              "The job of the usage series. If empty, any");
    flags.add("history-cpu-metric", query.metric.cpu, "The counter of CPU seconds");
    flags.add("history-memory-metric", query.metric.memory, "The gauge of memory");
    flags.add("container-namespace-label", query.container_namespace_label,
              "The label of a usage series that names the namespace");
    flags.add("container-pod-name-label", query.container_pod_label,
              "The label of a usage series that names the pod");
    flags.add("metric-for-pod-labels", query.pod_labels_query,
              "The query that gives pods' labels. Add a range such as [8d] to include pods that "
              "are gone");
    flags.add("pod-namespace-label", query.pod_namespace_label,
              "The label of that query that names the namespace");
    flags.add("pod-name-label", query.pod_name_label, "The label of that query that names the pod");
    flags.add("pod-label-prefix", query.pod_label_prefix,
              "Begins the labels of that query that are the pod's own");
  }

  /// The token file wins, then the token, then the flags for basic authentication, then the
  /// environment.
  static Result<> choose_login(const Host& host, Options& options) {
    auto& login = options.prometheus->login;
    const std::array given{!login.token_file.empty(), !login.token.empty(),
                           !login.username.empty()};
    if (std::ranges::count(given, true) > 1) {
      options.notices.emplace_back(
          "of --prometheus-bearer-token-file, --prometheus-bearer-token and --username only the "
          "first that is set is used");
    }
    if (!login.token_file.empty()) {
      const auto token = kube::read_file(login.token_file);
      if (!token) return fail("--prometheus-bearer-token-file: {}", token.error().message);
      login = {.token_file = login.token_file};
    } else if (!login.token.empty()) {
      login = {.token = login.token};
    } else if (login.username.empty() || login.password.empty()) {
      if (!login.username.empty() || !login.password.empty()) {
        options.mistakes.push_back(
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

#pragma once

#include <set>

#include "cli/common/api.hpp"
#include "cli/common/subcommand.hpp"
#include "kube/prometheus/query_sequence.hpp"

namespace plumb::cli {

/// A Prometheus, for a command that can wait for each answer.
class PrometheusServer {
 public:
  PrometheusServer(kube::PrometheusSettings settings, Api api)
      : settings_(std::move(settings)), api_(std::move(api)) {}

  const kube::PrometheusSettings& settings() const { return settings_; }

  /// Both print each of PromQL's warnings once. An error names the query.
  Result<> ask(kube::PrometheusQuery query, Console& console);
  /// Tries a query again, twice, if its error may pass.
  Result<> ask_all(kube::QuerySequence& queries, Console& console,
                   const std::function<void()>& before_each = {});

 private:
  kube::Response send(kube::PrometheusQuery& query);
  void warn_once(const std::string& advice, Console& console);

  kube::PrometheusSettings settings_;
  Api api_;
  std::set<std::string> warnings_;
};

/// The flags with which the recommender finds usage in Prometheus.
class PrometheusFlags {
 public:
  PrometheusFlags(flags::FlagSet& flags, kube::Sampling sampling);
  PrometheusFlags(const PrometheusFlags&) = delete;
  PrometheusFlags& operator=(const PrometheusFlags&) = delete;

  /// The name of one of these flags, or of `others`, that was given.
  std::optional<std::string> flag_given(const flags::FlagSet& flags,
                                        std::vector<std::string> others) const;

  Result<> check(const Host& host) const;

  /// `proxy` replaces `--prometheus-address`, the credentials and the settings for TLS.
  Result<PrometheusServer> connect(const Invocation& call,
                                   std::optional<kube::Endpoint> proxy = std::nullopt) const;

 private:
  std::vector<std::string> names_;
  std::vector<std::string> words_;
};

}  // namespace plumb::cli

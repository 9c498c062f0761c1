#pragma once

#include <optional>
#include <string>

#include "kube/api/prometheus_settings.hpp"
#include "kube/api/webhook_configuration.hpp"
#include "sizing/admission/admission.hpp"
#include "sizing/inventory/scope.hpp"
#include "sizing/settings/recommender_rules.hpp"
#include "sizing/settings/update_rules.hpp"

namespace plumb {

struct ApiSettings {
  /// Zero or less is no limit.
  double requests_per_second = 50;
  double burst = 100;
  /// Whether the rate may rise above `requests_per_second` while the API server keeps up.
  bool may_rise = false;
};

struct ElectionSettings {
  kube::ObjectKey lease;
  std::string identity;
  Duration lease_duration = 15s;
  /// How long after its last renewal a leader may still write.
  Duration renew_deadline = 10s;
  Duration retry_period = 2s;
};

struct CheckpointSettings {
  /// Routine saves stop after this long in each interval, once `least_per_interval` are done.
  Duration time_per_interval = 1min;
  std::int64_t least_per_interval = 10;
  Duration sweep_interval = 10min;
  /// How long to keep orphaned checkpoints that name their workload, so that a new VPA can use
  /// them.
  Duration orphans_kept_for{};
};

struct RecommenderSettings {
  sizing::RecommenderRules rules;
  Duration interval = 1min;
  /// Keeps no usage of workloads without a VPA.
  bool memory_saver = false;
  CheckpointSettings checkpoints;
  /// If set, history comes from there. With `rules.saves_history`, only where checkpoints lack it.
  std::optional<kube::PrometheusSettings> prometheus;
  /// If set, usage is read from these external metrics. An empty name is not read.
  std::optional<PerResource<std::string>> external_metrics;
  /// Names the container in external metrics.
  std::string container_label = "name";
};

struct UpdaterSettings {
  sizing::UpdateRules rules;
  Duration interval = 1min;
  /// Zero or less is no limit.
  double actions_per_second = -1;
  std::int64_t burst = 1;
  /// Whether resizes that restart nothing have their own rate, which grows with the nodes.
  bool scales_resizes_with_nodes = false;
  /// Whether a node gets only a few resizes at once.
  bool limits_resizes_per_node = false;
  /// Whether updates wait for the webhook's Lease to be fresh.
  bool needs_webhook_lease = true;
  /// Upstream's updater also holds resizes until then, although a resize needs no webhook.
  bool resizes_need_webhook_lease = true;
  /// Whether a dry run must go through the webhook before each eviction.
  bool checks_webhook = false;
};

struct OwnCertificateSettings {
  kube::ObjectKey secret;
  /// The name or address under which the API server calls the webhook.
  std::string host;
  Duration lifetime = 24h * 365;
};

struct WebhookSettings {
  sizing::AdmissionRules rules;
  bool reloads_certificate = true;
  /// Absent if Plumb does not manage the MutatingWebhookConfiguration.
  std::optional<kube::WebhookConfiguration> configuration;
  /// Absent if the certificate comes from files. Set only together with `configuration`.
  std::optional<OwnCertificateSettings> own_certificates;

  /// False for a single role, which takes over from the container that it replaces.
  bool yields_to_other_installations() const {
    return configuration && !configuration->installation.empty();
  }
};

/// The configuration of one replica. A role that is absent does not run.
struct Settings {
  ApiSettings api;
  sizing::Scope scope;
  sizing::FeatureGates gates;
  sizing::DecreaseRules decreases;
  /// Without it, the replica always leads.
  std::optional<ElectionSettings> election;
  std::optional<RecommenderSettings> recommender;
  std::optional<UpdaterSettings> updater;
  std::optional<WebhookSettings> webhook;

  Name own_namespace{"kube-system"};
  /// The Lease that webhooks renew, so that updaters know that a webhook is running.
  kube::ObjectKey webhook_lease{Name{"kube-system"}, Name{"vpa-admission-controller"}};
  Duration webhook_lease_renewal = 10s;
  /// Updaters treat the webhook as down once the last renewal is this old.
  Duration webhook_lease_timeout = 1min;
  std::string host_name;
  /// For each of the status and checkpoint writers.
  std::int64_t writes_in_flight = 10;
  /// The longest that a resigning leader spends on saving history.
  Duration shutdown_save_time = 3s;
  /// Whether the leader writes the VPAs of SizingPolicies.
  bool applies_policies = false;
  /// Computes every decision and writes nothing.
  bool is_dry_run = false;
  /// Whether the annotation `plumb.vpa/inject-fault` makes a VPA's actors throw.
  bool allows_fault_injection = false;

  sizing::VpaFlags vpa_flags() const {
    const auto rules = recommender ? recommender->rules : sizing::RecommenderRules{};
    return {gates,
            rules.estimator,
            rules.whole_cpus_on_request,
            allows_fault_injection,
            decreases,
            keeps_sizes(),
            rules.yields_to_hpa ? sizing::HpaMode::yield : sizing::HpaMode::fit};
  }

  /// Replicas that share a Lease are one installation.
  Name installation() const {
    return election ? Name{fmt::format("{}", election->lease)} : own_namespace;
  }

  /// The installation whose webhook must answer the updater's dry runs. Empty if any may.
  Name own_webhook() const { return webhook ? installation() : Name{}; }

  /// Trials need both the usage history and the power to change pods.
  bool keeps_sizes() const { return recommender && updater; }
  bool uses_checkpoints() const {
    return recommender && (recommender->rules.saves_history || keeps_sizes());
  }

  /// Upstream's updater may not read ConfigMaps.
  bool looks_for_node_autoscaler() const {
    return recommender && updater &&
           updater->rules.nodes_on_demand == sizing::NodesOnDemand::detect;
  }
};

}  // namespace plumb

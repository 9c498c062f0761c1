#pragma once

#include <array>

#include "cli/doctor/cluster_state.hpp"

namespace plumb::cli::doctor {

/// From best to worst.
enum class Verdict : std::uint8_t { passed, skipped, warning, failed };

struct Finding {
  Verdict verdict = Verdict::passed;
  std::string message;
  /// Every warning and every failure has one.
  std::string remedy;
  /// The permission that the caller lacks, if the check was skipped for that reason.
  std::optional<Permission> missing;
};

using Findings = std::vector<Finding>;

/// For a check whose own request failed. It is skipped if RBAC refused, and otherwise fails.
Finding unchecked(std::string_view what, const ApiError& error);

/// Everyone may use discovery, but not everyone may read CustomResourceDefinitions.
kube::Response discover(Api& api, const kube::Kind& kind);

/// For a check that needs to know the installation.
Finding no_installation();

Findings check_installation(const ClusterState& cluster, Api& api);
Findings check_version(const ClusterState& cluster, Api& api);
Findings check_crds(const ClusterState& cluster, Api& api);
Findings check_metrics(const ClusterState& cluster, Api& api);
Findings check_history(const ClusterState& cluster, Api& api);
Findings check_permissions(const ClusterState& cluster, Api& api);
Findings check_leases(const ClusterState& cluster, Api& api);
Findings check_certificates(const ClusterState& cluster, Api& api);
Findings check_webhook(const ClusterState& cluster, Api& api);
Findings check_other_autoscalers(const ClusterState& cluster, Api& api);
Findings check_writes(const ClusterState& cluster, Api& api);
Findings check_decreases(const ClusterState& cluster, Api& api);
Findings check_pauses(const ClusterState& cluster, Api& api);

/// Judges the longest-lived of the certificates in `pem`. `what` begins the message.
Finding judge_certificates(std::string_view what, std::string_view pem, Time now,
                           std::string_view remedy);

struct Check {
  std::string_view name;
  Findings (*run)(const ClusterState&, Api&);
};

/// In the order of the output, so that a cause is printed before its effects.
inline constexpr std::array<Check, 13> checks{{{"installation", check_installation},
                                               {"version", check_version},
                                               {"crds", check_crds},
                                               {"metrics", check_metrics},
                                               {"history", check_history},
                                               {"permissions", check_permissions},
                                               {"leases", check_leases},
                                               {"certificates", check_certificates},
                                               {"webhook", check_webhook},
                                               {"writes", check_writes},
                                               {"rivals", check_other_autoscalers},
                                               {"decreases", check_decreases},
                                               {"pauses", check_pauses}}};

}  // namespace plumb::cli::doctor

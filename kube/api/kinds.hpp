#pragma once

#include <array>
#include <string>
#include <string_view>

#include "kube/api/metadata.hpp"

namespace plumb::kube {

/// A kind of object, and its paths on the API server. Kinds are compared by address.
struct Kind {
  std::string_view group;
  std::string_view version;
  std::string_view plural;
  std::string_view name;
  bool is_namespaced = true;

  /// `apps/v1`, or `v1` in the core group.
  std::string api_version() const;

  /// The collection in one namespace, or in all if `ns` is empty.
  std::string path(const Name& ns = {}) const;

  /// One object or one of its subresources. Names are escaped, so none can leave its segment.
  std::string path(const ObjectKey& key, std::string_view subresource = {}) const;

  /// `deployments.apps`, as RBAC and kubectl name it.
  std::string qualified_plural() const;
};

namespace kinds {

inline constexpr Kind pod{"", "v1", "pods", "Pod"};
inline constexpr Kind event{"", "v1", "events", "Event"};
inline constexpr Kind limit_range{"", "v1", "limitranges", "LimitRange"};
inline constexpr Kind quota{"", "v1", "resourcequotas", "ResourceQuota"};
inline constexpr Kind node{"", "v1", "nodes", "Node", false};
inline constexpr Kind config_map{"", "v1", "configmaps", "ConfigMap"};
inline constexpr Kind name_space{"", "v1", "namespaces", "Namespace", false};
/// For a second watch, of kube-system alone, where Plumb may see only one other namespace.
inline constexpr Kind system_namespace = name_space;
inline constexpr Kind hpa{"autoscaling", "v2", "horizontalpodautoscalers",
                          "HorizontalPodAutoscaler"};
inline constexpr Kind disruption_budget{"policy", "v1", "poddisruptionbudgets",
                                        "PodDisruptionBudget"};
inline constexpr Kind lease{"coordination.k8s.io", "v1", "leases", "Lease"};
inline constexpr Kind pod_metrics{"metrics.k8s.io", "v1beta1", "pods", "PodMetrics"};
/// Each metric is a resource of its own.
inline constexpr Kind external_metrics{"external.metrics.k8s.io", "v1beta1", "*",
                                       "ExternalMetricValueList"};
inline constexpr Kind webhook_configuration{"admissionregistration.k8s.io", "v1",
                                            "mutatingwebhookconfigurations",
                                            "MutatingWebhookConfiguration", false};

inline constexpr Kind vpa{"autoscaling.k8s.io", "v1", "verticalpodautoscalers",
                          "VerticalPodAutoscaler"};
inline constexpr Kind checkpoint{"autoscaling.k8s.io", "v1", "verticalpodautoscalercheckpoints",
                                 "VerticalPodAutoscalerCheckpoint"};
inline constexpr Kind sizing_policy{"plumb.vpa", "v1alpha1", "sizingpolicies", "SizingPolicy",
                                    false};

inline constexpr Kind deployment{"apps", "v1", "deployments", "Deployment"};
inline constexpr Kind replica_set{"apps", "v1", "replicasets", "ReplicaSet"};
inline constexpr Kind stateful_set{"apps", "v1", "statefulsets", "StatefulSet"};
inline constexpr Kind daemon_set{"apps", "v1", "daemonsets", "DaemonSet"};
inline constexpr Kind replication_controller{"", "v1", "replicationcontrollers",
                                             "ReplicationController"};
inline constexpr Kind job{"batch", "v1", "jobs", "Job"};
inline constexpr Kind cron_job{"batch", "v1", "cronjobs", "CronJob"};

inline constexpr std::array workloads{
    &deployment, &replica_set, &stateful_set, &daemon_set, &replication_controller,
    &job,        &cron_job};

}  // namespace kinds

/// The built-in workload kind that `ref` names, or null for a custom kind.
const Kind* builtin_kind(const ObjectRef& ref);

}  // namespace plumb::kube

#pragma once

#include "tests/e2e/harness/scenario.hpp"

// What else a cluster may have in it besides workloads and their VPAs.
namespace plumb::e2e {

/// A custom kind with a `scale`, for which a test plays the controller.
inline constexpr kube::Kind flock{"test.plumb.vpa", "v1", "flocks", "Flock"};
void install_flocks(Stage& stage);

/// Registers a webhook, later in the order than Plumb's, that applies `patch` to each new pod.
[[nodiscard]] std::unique_ptr<listeners::HttpServer> add_later_webhook(const Scenario& it,
                                                                       std::string_view patch);

/// A ValidatingAdmissionPolicy that denies every write to `resource`, such as `pods/eviction`, in
/// the scenario's namespace. Returns the path of its binding.
std::string deny_writes(const Scenario& it, const std::string& resource,
                        const std::string& message);

/// Sets a line of the ResourceQuota `team`. The API server enforces only what a quota's status has,
/// so this waits for that.
void bound_by_quota(const Scenario& it, const std::string& line, const std::string& hard);

/// Sets the annotation that crashes one of the VPA's actors: `recommender`, `updater` or null.
void inject_fault(const Scenario& it, std::string_view vpa, const Document& role);

/// Days in which each pod used 500m and 500Mi, and which ended an hour ago.
Document checkpoint_object(const std::string& vpa, const std::string& container, int days = 1,
                           int pods = 1);

/// Deploys the workload, with a VPA that starts from `checkpoint`.
void autoscale_from(const Scenario& it, const Workload& workload, const Document& checkpoint);

/// The same for a workload that runs already.
void autoscale_from(const Scenario& it, const Workload& workload, Autoscaler autoscaler,
                    const Document& checkpoint);

/// An HPA named `sideways`. Most suites have no controller that would act on it.
void scale_on_cpu(const Scenario& it, const Workload& workload);

/// For `Workload::spec`: a native sidecar named `proxy`, with these requests.
std::string with_sidecar(std::string_view cpu, std::string_view memory);

/// A node of 16 CPUs for this scenario alone. Its label `pool` and its taint have the namespace as
/// value, and its label `size` the memory. Returns its path.
std::string add_pool_node(const Scenario& it, const std::string& memory, bool is_reserved = false);

/// For `Workload::spec`: the pods run on such nodes only.
std::string in_own_pool(const Scenario& it);

/// Labels a node as Karpenter does, so that Plumb evicts pods for which no node has room yet.
void pretend_nodes_come_on_demand(Stage& stage);

/// Deletes every VPA in the cluster, so that what earlier cases left undone stays so.
void forget_vpas(const Scenario& it);

/// Does that, starts a replica, and waits until the API server calls its webhook.
Replica& start_afresh(Scenario& it, const ReplicaOptions& options);

}  // namespace plumb::e2e

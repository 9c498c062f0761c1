#pragma once

#include "tests/e2e/harness/surroundings.hpp"

namespace plumb::e2e {

/// What these cases recommend, in place of the template's 100m/100Mi.
inline constexpr auto advised_size = "200m/200Mi";

/// For `deploy_with`.
inline constexpr std::string_view in_parallel = R"("podManagementPolicy": "Parallel")";

enum class OnResize : std::uint8_t { keep_running, restart };

/// Deploys the workload with further JSON members of its own `spec`, and returns its Ready pods.
/// A DaemonSet first gets a node of its own for each replica.
Pods deploy_with(const Scenario& it, Workload workload, std::string_view owner_spec,
                 OnResize on_resize = OnResize::keep_running);

/// Gives the workload a VPA that recommends `advised_size`.
void advise_growth(const Scenario& it, const Workload& workload,
                   const std::string& mode = "Recreate");
void change_mode(const Scenario& it, const std::string& mode);

/// Creates or changes the PodDisruptionBudget `guardian`, and waits until its status is current.
void allow_unavailable(const Scenario& it, const Workload& workload, int pods);

/// Both return once the pod's status says so.
void fail_readiness_probe(const Scenario& it, const Pod& pod);
void pass_readiness_probe(const Scenario& it, const Pod& pod);

/// The evictions and resizes that the API server accepted, oldest first.
std::vector<AuditEntry> disruptions_in(const Scenario& it);

/// Waits until the VPA and `plumb explain` give one of these reasons. Fails if more than
/// `unheld` pods are evicted or resized meanwhile.
void expect_held(const Scenario& it, const std::vector<std::string>& reasons,
                 std::size_t unheld = 0);

/// The same for `plumb updater`, which may not write statuses.
void expect_held_by_event(const Scenario& it, std::string_view reason);

/// No span of that length has more than `most` evictions and resizes.
void expect_at_most(const Scenario& it, std::size_t most, Duration span);

}  // namespace plumb::e2e

#pragma once

#include "tests/e2e/harness/suite.hpp"
#include "tests/e2e/harness/surroundings.hpp"
#include "tests/e2e/harness/tenant.hpp"

// Decreases on default flags. A checkpoint stands for the day of history, and an annotation
// shortens a trial that has to end.
namespace plumb::e2e {

void add_floor_cases(Suite& suite);
void add_trial_cases(Suite& suite);
/// For a suite whose cases each start their own Plumb.
void add_prometheus_trial_case(Suite& suite);
/// These hold for the single roles too.
void add_cases_without_history(Suite& suite);

inline constexpr auto large = "2/4Gi";

/// Guaranteed, with four times the CPU and eight times the memory that it uses.
inline Workload oversized(int replicas = 3, const kube::Kind& kind = kinds::deployment) {
  return {
      .kind = &kind, .replicas = replicas, .containers = {{large, large}}, .usage = steady_usage};
}

inline Autoscaler with_trials_of(std::string duration, std::string mode) {
  return {.mode = std::move(mode),
          .annotations = {{"plumb.vpa/trial-duration", std::move(duration)}}};
}

/// Gives a running workload a VPA that has watched it for eight days.
inline void autoscale_after_a_week(const Scenario& it, const Workload& workload,
                                   const Autoscaler& autoscaler) {
  autoscale_from(it, workload, autoscaler,
                 checkpoint_object(workload.name, "first", 8, workload.replicas));
}

inline bool is_lowered(const Pod& pod) {
  const auto& size = pod.containers.front().spec;
  return size.requests != size_from(large) || size.limits != size_from(large);
}

inline void scale_to(const Scenario& it, Workload& workload, int replicas) {
  workload.replicas = replicas;
  it.admin().patch(it.path(*workload.kind, workload.name), {{"spec", {{"replicas", replicas}}}});
}

/// Waits until `plumb explain` has a note of this kind and these words.
inline void await_note(const Scenario& it, std::string_view kind, std::string_view words) {
  const Tenant tenant{it};
  wait_until(fmt::format("plumb explain has the note {} with the words {}", kind, words), [&] {
    return std::ranges::any_of(field(tenant.explain(), "/notes"), [&](const Document& note) {
      return note["kind"] == kind && note.dump().find(words) != std::string::npos;
    });
  });
}

}  // namespace plumb::e2e

#include "tests/e2e/disruption/disruption.hpp"

namespace plumb::e2e {

/// `plumb run`, and what it must know before it takes a pod down: that the owner will make the same
/// pod again, that a node will take it, and that the workload stays available.
PLUMB_SUITE(disruption_suite) {
  // The cases would share the rate limit, and it would hide a pod that goes too early.
  const sandbox::Flags flags{{"eviction-rate-limit", "0"},
                             {"ignored-vpa-object-namespaces", lone_updaters_namespace}};
  Suite suite{.name = "Disruption", .replicas = {{Command::run, flags}}};
  // On a starved machine pods go slowly enough to pass, whatever Plumb does.
  suite.most_at_once = 12;
  add_availability_cases(suite);
  add_release_cases(suite);
  add_replacement_cases(suite);
  add_restarting_resize_cases(suite);
  add_needless_hold_cases(suite);
  add_handover_cases(suite);
  return suite;
}

}  // namespace plumb::e2e

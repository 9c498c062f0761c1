#pragma once

#include "tests/e2e/harness/scenario.hpp"

namespace plumb::e2e {

/// The VPA, or a patch, with the annotation `plumb.vpa/proportional`.
Document with_rules(Document vpa, const std::string& rules);

void follow_rules(const Scenario& it, const Workload& workload, const std::string& rules,
                  const Autoscaler& autoscaler = {"Off"});

/// They have no capacity, so that other cases can count cores.
void add_surge_nodes(const Scenario& it, int from, int to);
void remove_surge_nodes(const Scenario& it);

/// Its name is `tenant`, and it can count neither nodes nor pods.
void start_tenants_recommender(Scenario& it);

/// JSON members of a container that takes its heap from its memory limit, as Karpenter's does.
inline constexpr std::string_view reads_memory_limit = R"("env": [{"name": "MEMORY_LIMIT",
    "valueFrom": {"resourceFieldRef": {"resource": "limits.memory"}}}])";

}  // namespace plumb::e2e

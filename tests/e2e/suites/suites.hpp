#pragma once

#include "tests/e2e/harness/suite.hpp"
#include "tests/e2e/harness/surroundings.hpp"
#include "tests/e2e/harness/tenant.hpp"

namespace plumb::e2e {

/// `plumb admission-controller`, with recommendations written by hand.
Suite admission_suite();
void add_review_cases(Suite& suite);

/// `plumb updater` beside the webhook, with recommendations written by hand.
Suite updater_suite();
void add_in_place_cases(Suite& suite);
void add_target_cases(Suite& suite);

/// `plumb recommender` alone.
Suite recommender_suite();
void add_checkpoint_cases(Suite& suite);
void add_usage_source_cases(Suite& suite);

/// The three single roles together, from usage to resized pods.
Suite loop_suite();

/// `plumb run`, and what befalls a whole cluster.
Suite operation_suite();
void add_start_up_cases(Suite& suite);
void add_schema_cases(Suite& suite);
void add_encoding_cases(Suite& suite);

/// Replicas of `plumb run` that are stopped, cut off or let down by the API server.
Suite failover_suite();

/// `plumb run`, and the reasons for which it leaves a pod alone or gives it less.
Suite harm_suite();
void add_node_cap_cases(Suite& suite);
void add_ownership_cases(Suite& suite);

/// `plumb run` on its default intervals and with no usage at all, against OOM kills.
Suite oom_suite();

/// The protections that concern a whole cluster, or need a Plumb of their own.
Suite restraint_suite();
void add_installation_cases(Suite& suite);

/// `plumb report` and `plumb doctor`.
Suite inspection_suite();

/// The three single roles on the CRDs and RBAC in `manifests`, which are upstream's.
Suite upstream_suite(const sandbox::Path& manifests);

}  // namespace plumb::e2e

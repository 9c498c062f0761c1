#pragma once

#include "tests/e2e/inspection/inspection.hpp"
#include "tests/sandbox/prometheus/past.hpp"

namespace plumb::e2e {

using sandbox::steady;
using sandbox::WorkloadPast;

/// Deploys the workload, and gives the past in which its first container had that usage.
WorkloadPast deploy_with_past(const Scenario& it, const Workload& workload,
                              sandbox::UsageCurve usage);

/// `plumb report -o json` for the scenario's namespace, which must succeed.
Document report_on(const Scenario& it, std::vector<std::string> flags);

/// The entry of that name in a list of the report. Null if there is none.
Document entry_named(const Document& list, std::string_view name);

inline std::string address_flag(const Prometheus& prometheus) {
  return "--prometheus-address=" + prometheus.url();
}

}  // namespace plumb::e2e

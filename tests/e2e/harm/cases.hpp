#pragma once

#include "tests/e2e/harness/suite.hpp"
#include "tests/e2e/harness/surroundings.hpp"

namespace plumb::e2e {

void add_quota_cases(Suite& suite);
void add_expiry_cases(Suite& suite);
void add_needless_disruption_cases(Suite& suite);

/// For a suite with `plumb updater`, which may not write statuses.
void add_lone_updater_cases(Suite& suite);

/// For a suite whose cases each start their own Plumb.
void add_restart_cases(Suite& suite);

/// The events on VPAs in the scenario's namespace that have this reason.
Document vpa_events(const Scenario& it, std::string_view reason);

/// Waits for one of those whose message has `words`.
void await_vpa_event(const Scenario& it, std::string_view reason, std::string_view words);

/// Returns once every new pod in the namespace gets these requests, whatever Plumb gave it.
[[nodiscard]] std::unique_ptr<listeners::HttpServer> overrule_requests(const Scenario& it,
                                                                       std::string_view requests);

}  // namespace plumb::e2e

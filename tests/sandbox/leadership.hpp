#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/sandbox/replica.hpp"

/// Who led `plumb run` and when, by the audit log alone.
namespace plumb::sandbox {

inline constexpr std::string_view election_lease = "plumb";

/// A claim, a renewal or a release that the API server accepted.
bool is_lease_write(const AuditEntry& entry);

/// When the API server first received such a request from `replica`, from `since` on, and agreed.
std::optional<Time> first_request(const Replica& replica, Time since,
                                  const AuditLog::Filter& wanted);

/// A line for each leader's write that arrived after another replica had taken the Lease, or more
/// than `lease_duration` after its sender's last renewal.
std::vector<std::string> writes_without_lease(AuditLog& audit, Time since, Duration lease_duration);

}  // namespace plumb::sandbox

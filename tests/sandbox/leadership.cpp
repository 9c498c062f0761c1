#include "tests/sandbox/leadership.hpp"

#include <algorithm>

namespace plumb::sandbox {

bool is_lease_write(const AuditEntry& entry) {
  return entry.resource == "leases" && entry.name == election_lease && entry.is_write() &&
         entry.succeeded();
}

std::optional<Time> first_request(const Replica& replica, Time since,
                                  const AuditLog::Filter& wanted) {
  const auto found = replica.requests([&](const AuditEntry& entry) {
    return entry.received >= since && entry.succeeded() && wanted(entry);
  });
  if (found.empty()) return std::nullopt;
  return std::ranges::min(found, {}, &AuditEntry::received).received;
}

std::vector<std::string> writes_without_lease(AuditLog& audit, Time since,
                                              Duration lease_duration) {
  auto entries = audit.entries([&](const AuditEntry& entry) {
    return entry.received >= since && (is_lease_write(entry) || entry.is_leader_write());
  });
  std::ranges::sort(entries, {}, &AuditEntry::received);
  std::vector<std::string> found;
  AuditEntry renewal;
  for (const auto& entry : entries) {
    if (is_lease_write(entry)) {
      renewal = entry;
    } else if (entry.credential != renewal.credential ||
               entry.received > renewal.received + lease_duration) {
      found.push_back(
          fmt::format("{} {} {}/{} came from {} at {}, but the Lease was last written by {} at {}",
                      entry.verb, entry.resource, entry.ns, entry.name, entry.credential,
                      kube::format_micro_time(entry.received), renewal.credential,
                      kube::format_micro_time(renewal.received)));
    }
  }
  return found;
}

}  // namespace plumb::sandbox

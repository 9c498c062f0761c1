#pragma once

#include "kube/api/usage_by_size.hpp"

// Finds memory that keeps growing while the size of the cluster does not.
namespace plumb::sizing {

/// Takes the busiest pod's memory at a steady size, and sets or clears the record's leak.
void watch_for_leak(kube::UsageBySize& record, const kube::MemoryPoint& read);

/// The cluster has left its steady size. The growth at that size may later show when a leak began.
void note_earlier_growth(kube::UsageBySize& record);

/// Takes the leak out of the entries that were made before it was found.
void subtract_leak(const kube::Leak& leak, std::vector<kube::SettledUse>& entries);

/// The busiest process has ended, and what it has leaked is gone with it.
void forget_leaked_memory(kube::UsageBySize& record, Time now);

/// `used`, less what the present process has leaked by that time.
Amount without_leak(const kube::Leak& leak, Amount used, Time at);

/// `about 120Mi an hour`
std::string describe_rate(Amount per_hour);

}  // namespace plumb::sizing

#pragma once

#include "kube/api/usage_by_size.hpp"

// A container's history does not say at which size of the cluster it used what. These peaks do, so
// that a surge does not keep an add-on large after the cluster has shrunk.
namespace plumb::sizing {

/// Call it after `note_read`, with that read's size.
void note_peaks(kube::UsageBySize& record, const ClusterSize& size);

/// With a size that has no counts, the peak counts at every size.
void note_peak_at(kube::UsageBySize& record, const ClusterSize& size, Resource resource,
                  kube::DailyPeak peak);

/// `wanted` is the memory that an OOM kill at or above the rule's amount asks for.
void note_kill(kube::UsageBySize& record, const ClusterSize& size, kube::DailyPeak wanted);

/// Forgets the OOM kills that happened under another rule.
void follow_rule_edit(kube::UsageBySize& record, std::uint32_t fingerprint);

// Below, `size` has only the counts that matter. A cluster is much larger if one of them is twice
// as high, and never if all are under 1.4 times as high.

/// The peak of 8 days, without the usage in much larger clusters. Nothing if the cluster has not
/// been much larger.
std::optional<Amount> most_used_at(const kube::UsageBySize& record, Resource resource,
                                   const ClusterSize& size, Time now);

/// The most that a kill has asked for, but not in a much larger cluster. Its amount is zero if
/// there is none.
kube::DailyPeak highest_kill_at(const kube::UsageBySize& record, const ClusterSize& size, Time now);

}  // namespace plumb::sizing

#pragma once

#include "kube/api/checkpoint.hpp"

// How long a container has been watched, and the most memory that it has used lately.
namespace plumb::sizing {

/// How long a peak counts. After a gap this long, the watched time starts again.
inline constexpr Duration evidence_lasts = 24h * 8;

/// The time since the last sample counts as watched if it is at most `longest_gap`.
void note_sample(kube::Evidence& evidence, Time at, Duration longest_gap);
void note_peak(kube::DailyPeaks& peaks, Time at, Amount amount);

/// Counts a pod that succeeded, unless it ran beside the last one that was counted.
bool note_run(kube::Evidence& evidence, Time started, Time ended);

/// Time that both may cover counts once.
void merge(kube::Evidence& evidence, const kube::Evidence& other);

/// What upstream's fields of a checkpoint show, for one that has no `Evidence`.
kube::Evidence evidence_from_v3(const kube::SavedHistory& saved);

inline kube::Evidence evidence_in(const kube::SavedHistory& saved) {
  return saved.evidence ? *saved.evidence : evidence_from_v3(saved);
}

bool has_lapsed(const kube::Evidence& evidence, Time now);

/// Zero if there is none within `evidence_lasts`.
Amount highest_peak(const kube::DailyPeaks& peaks, Time now);

}  // namespace plumb::sizing

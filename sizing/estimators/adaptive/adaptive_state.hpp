#pragma once

#include "sizing/estimators/adaptive/cpu_history.hpp"
#include "sizing/estimators/adaptive/histogram_comparison.hpp"
#include "sizing/estimators/adaptive/memory_history.hpp"

namespace plumb::sizing {

/// All that the adaptive estimator remembers of one container name.
struct AdaptiveState {
  CpuHistory cpu;
  MemoryHistory memory;
  HistogramComparison histogram;
  /// Stays fixed between resizes. Zero for a resource that has no data or is not controlled.
  PerResource<Amount> target;
  /// The targets of release 0.1.0, which had another model. They are published in place of `target`
  /// until usage gives a reason to resize, so that an upgrade resizes no pod.
  std::optional<PerResource<Amount>> inherited;
  /// The recent extra cost of keeping the targets. 1 is the price of a resize.
  double regret = 0;
  /// The time of the newest sample in the last batch, and for how long that batch counted.
  Time last_batch;
  Duration batch_span{};
  Time last_oom;

  const PerResource<Amount>& in_force() const { return inherited ? *inherited : target; }

  bool operator==(const AdaptiveState&) const = default;
};

/// A JSON object. The annotation that holds it stays under 4 KiB.
std::string encode_adaptive(const AdaptiveState& state);

/// Nothing if the text is damaged.
std::optional<AdaptiveState> decode_adaptive(std::string_view text);

}  // namespace plumb::sizing

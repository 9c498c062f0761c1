#pragma once

#include <vector>

#include "kube/base/resources.hpp"
#include "kube/base/time.hpp"

namespace plumb::sizing {

/// By how much CPU use has exceeded each of a ladder of requests, on average.
struct ShortfallCurve {
  /// Enough for a thousand cores.
  static constexpr std::size_t most_rungs = 168;

  /// The time behind the average, after decay.
  Duration weight{};
  /// In millicores, without the zeros at the end. The first rung is no request at all, so its
  /// shortfall is the mean use.
  std::vector<double> by_rung;

  bool operator==(const ShortfallCurve&) const = default;
};

/// The memory of all a container's replicas over 24 hours.
struct MemoryDay {
  /// Or later, if usage has been high since.
  Time peak_at;
  Amount peak;
  /// In bytes.
  double mean = 0;

  bool operator==(const MemoryDay&) const = default;
};

struct MemoryDays {
  static constexpr std::size_t most_days = 21;

  /// Oldest first. Days without a sample are left out.
  std::vector<MemoryDay> days;
  /// Of the last of them.
  Time end;
  std::int64_t samples = 0;

  bool operator==(const MemoryDays&) const = default;
};

/// All that the adaptive estimator remembers of one container name.
struct AdaptiveState {
  ShortfallCurve cpu_long;
  ShortfallCurve cpu_recent;
  MemoryDays memory;
  /// The advice, which holds still between resizes. Zero until there is one.
  PerResource<Amount> target;
  /// What keeping to that advice has lately cost, in resizes.
  double regret = 0;
  /// The time of the newest sample that has been weighed, and for how long it counted.
  Time settled;
  Duration pace{};
  Time last_oom;

  bool operator==(const AdaptiveState&) const = default;
};

/// A JSON object. The annotation that holds it stays under 2 KiB.
std::string encode_adaptive(const AdaptiveState& state);

/// Nothing if the text is damaged.
std::optional<AdaptiveState> decode_adaptive(std::string_view text);

}  // namespace plumb::sizing

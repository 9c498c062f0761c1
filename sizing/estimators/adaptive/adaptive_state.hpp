#pragma once

#include <vector>

#include "kube/base/resources.hpp"
#include "kube/base/time.hpp"

namespace plumb::sizing {

/// By how much CPU use has exceeded each of a fixed series of request levels, on average.
struct ShortfallCurve {
  /// Enough for a thousand cores.
  static constexpr std::size_t most_levels = 168;

  /// The time behind the average, after decay.
  Duration weight{};
  /// In millicores, without the zeros at the end. The first level is a request of zero, so its
  /// shortfall is the mean use.
  std::vector<double> by_level;

  bool operator==(const ShortfallCurve&) const = default;
};

/// The memory of all a container's replicas over 24 hours.
struct MemoryDay {
  /// When the peak was reached, or when usage was last high.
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
  /// The end of the last day, and the number of samples in it.
  Time end;
  std::int64_t samples = 0;

  bool operator==(const MemoryDays&) const = default;
};

/// All that the adaptive estimator remembers of one container name.
struct AdaptiveState {
  ShortfallCurve cpu_long;
  ShortfallCurve cpu_recent;
  MemoryDays memory;
  /// Stays fixed between resizes. Zero until there is data.
  PerResource<Amount> target;
  /// The recent extra cost of keeping those targets. 1 is the price of a resize.
  double regret = 0;
  /// The time of the newest sample in the last batch, and for how long that batch counted.
  Time last_batch;
  Duration batch_span{};
  Time last_oom;

  bool operator==(const AdaptiveState&) const = default;
};

/// A JSON object. The annotation that holds it stays under 2 KiB.
std::string encode_adaptive(const AdaptiveState& state);

/// Nothing if the text is damaged.
std::optional<AdaptiveState> decode_adaptive(std::string_view text);

}  // namespace plumb::sizing

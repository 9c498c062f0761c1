#pragma once

#include <bitset>
#include <vector>

#include "kube/base/time.hpp"
#include "kube/base/time_zone.hpp"

namespace plumb::sizing {

/// A span of local time that repeats on some days of the week.
struct DecreaseWindow {
  /// The days on which it opens, from Monday.
  std::bitset<7> days;
  /// Both count from the midnight that begins such a day, so `closes` can be on the next.
  std::chrono::minutes opens{};
  std::chrono::minutes closes{};
  cctz::time_zone zone;

  /// Reads `Mon-Fri 22:00-05:00 Europe/Berlin`. The days are optional.
  static Result<DecreaseWindow> parse(std::string_view text);

  bool operator==(const DecreaseWindow&) const = default;
};

/// When decreases may begin and spread. With no window, they never may.
struct DecreaseWindows {
  static constexpr std::size_t most = 32;

  std::vector<DecreaseWindow> windows;

  /// Windows are separated by `;` or by line breaks.
  static Result<DecreaseWindows> parse(std::string_view text);

  /// `now` itself inside a window. Nothing if there is no window.
  std::optional<Time> next_open(Time now) const;

  bool operator==(const DecreaseWindows&) const = default;
};

}  // namespace plumb::sizing

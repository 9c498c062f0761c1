#pragma once

#include <functional>
#include <map>
#include <random>

#include "kube/base/time.hpp"

namespace plumb::model {

/// True time and all chance. It jumps from one event to the next, so idle hours cost nothing.
class Timeline {
 public:
  static constexpr Time origin =
      std::chrono::sys_days{std::chrono::year{2026} / std::chrono::January / 5};

  explicit Timeline(std::uint64_t seed) : random_(seed) {}

  Time now() const { return now_; }
  Duration elapsed() const { return now_ - origin; }

  void at(Time time, std::function<void()> event) {
    events_.emplace(std::max(time, now_), std::move(event));
  }
  void after(Duration wait, std::function<void()> event) { at(now_ + wait, std::move(event)); }

  void every(Duration period, const std::function<void()>& event) {
    after(period, [this, period, event] {
      event();
      every(period, event);
    });
  }

  /// Runs the next event. If there is none until `limit`, it moves there and gives false.
  bool step(Time limit) {
    if (events_.empty() || events_.begin()->first > limit) {
      now_ = limit;
      return false;
    }
    const auto event = events_.extract(events_.begin());
    now_ = event.key();
    event.mapped()();
    return true;
  }

  // The standard's distributions differ between libraries, and a seed must not.
  std::size_t below(std::size_t bound) { return random_() % bound; }
  bool chance(double probability) {
    return probability > 0 && static_cast<double>(below(1000)) < probability * 1000;
  }
  Duration between(Duration least, Duration most) {
    return least + Duration{below(static_cast<std::size_t>((most - least).count()) + 1)};
  }

 private:
  Time now_ = origin;
  std::multimap<Time, std::function<void()>> events_;
  std::mt19937_64 random_;
};

}  // namespace plumb::model

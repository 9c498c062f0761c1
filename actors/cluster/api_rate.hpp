#pragma once

#include <optional>
#include <vector>

#include "config/settings.hpp"

namespace plumb::actors {

/// How many requests a second the API server can take, judged by its replies. The rate rises while
/// requests wait for it and replies are prompt. It falls when replies are slow, or are 429s.
class ApiRate {
 public:
  explicit ApiRate(const ApiSettings& settings);

  /// Zero or less is no limit.
  double per_second() const { return rate_; }

  /// A request has had to wait for the rate.
  void note_wait() { was_reached_ = true; }
  void note_reply(Uptime sent, Uptime now);
  void note_too_many_requests(Uptime sent, Uptime now);

 private:
  /// The rate at which the server last pushed back.
  struct Pushback {
    double rate = 0;
    Uptime at;
  };

  bool learns_from(Uptime sent) const;
  void begin_round(Uptime now);
  void judge_round(Uptime now);
  Duration usual_latency(Duration latest, Uptime now);
  void rise(Uptime now);
  void fall(double factor, double least, Uptime now);

  ApiSettings settings_;
  double rate_;
  std::optional<Pushback> pushback_;

  Uptime round_began_;
  std::vector<Duration> latencies_;
  bool was_reached_ = false;
  /// Replies a second in the last rounds. One pause of the server hardly lowers it.
  double achieved_ = 0;

  /// The lowest median latency of the present period, and of the one before it.
  std::array<Duration, 2> lowest_{Duration::max(), Duration::max()};
  Uptime period_began_;
};

}  // namespace plumb::actors

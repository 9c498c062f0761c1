#pragma once

#include <list>

#include "kube/client/clock.hpp"
#include "kube/client/transport.hpp"
#include "tests/actors/model/api_server.hpp"

namespace plumb::model {

/// One machine's clocks, which need not agree with anybody's.
class LocalClock final : public kube::Clock {
 public:
  LocalClock(const Timeline& time, double rate, Duration skew)
      : time_(time), rate_(rate), skew_(skew) {}

  Time now() const override { return time_.now() + skew_; }
  Uptime uptime() const override;

  /// The true time at which `uptime` will get there, or a day from now if that is sooner.
  Time when(Uptime due) const;

  /// `uptime` has not counted that much of the past.
  void lose(Duration span) { lost_ += span; }

 private:
  const Timeline& time_;
  double rate_;
  Duration skew_;
  Duration lost_{};
};

/// What the network does to one replica's traffic.
struct Weather {
  /// Nothing passes either way. What waits is sent when it ends, as TCP would.
  bool is_partitioned = false;
  /// Each is the most; the least is a millisecond.
  Duration request_delay = 2ms;
  Duration reply_delay = 2ms;
  /// By plural.
  std::map<std::string, Duration, std::less<>> watch_lag;
  /// The chance that a connection breaks while the server goes on with the request.
  double reply_loss = 0;
};

/// A replica's transport to the modelled server. It acts only when polled, so it freezes with its
/// process.
class Link final : public kube::Transport {
 public:
  /// How often each kind of weather has really touched a request.
  struct Tally {
    int held_by_partition = 0;
    int delayed = 0;
    int lagged = 0;
    int lost_replies = 0;
    int fenced = 0;
  };

  /// `wake` asks for a poll no later than that time.
  Link(Timeline& time, ApiServer& server, const LocalClock& clock, std::string identity,
       std::function<void(Time)> wake);

  void send(kube::Request request, Completion done) override;
  void check_fences() override { wake_(time_.now()); }

  /// Sends, receives and aborts whatever is due.
  void poll();

  /// The process has ended. Requests that have left still arrive.
  void close();

  /// Sees every request, even one that never reaches the server.
  std::function<void(const Call&)> on_send;
  Weather weather;
  Tally tally;
  /// A planted defect, for showing that the simulation notices it.
  bool ignores_fences = false;

 private:
  class Exchange;

  Timeline& time_;
  ApiServer& server_;
  const LocalClock& clock_;
  std::string identity_;
  std::function<void(Time)> wake_;
  std::list<std::shared_ptr<Exchange>> open_;
  bool is_closed_ = false;
  /// As in `Outlook`. What arrives at one moment counts from the next, by when every actor has it.
  decltype(Outlook::versions) versions_;
  decltype(Outlook::versions) arriving_;
  Time polled_;
  Time slow_answer_came_;
  Time last_sent_;
  Time queued_since_ = Time::max();
};

}  // namespace plumb::model

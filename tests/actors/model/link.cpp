#include "tests/actors/model/link.hpp"

namespace plumb::model {

Uptime LocalClock::uptime() const {
  constexpr Duration booted_before = 1h;
  return Uptime{booted_before + std::chrono::floor<Duration>((time_.elapsed() - lost_) * rate_)};
}

Time LocalClock::when(Uptime due) const {
  const auto wait = std::min<Duration>(due - uptime(), 24h);
  return time_.now() + std::chrono::ceil<Duration>(wait / rate_);
}

class Link::Exchange final : public Connection, public std::enable_shared_from_this<Exchange> {
 public:
  Exchange(Link& link, kube::Request request, Completion done)
      : link_(link),
        call_(Call::parse(link.identity_, request)),
        deadline_(link.clock_.uptime() + request.timeout),
        fence_(link.ignores_fences ? nullptr : request.fence),
        sink_(std::move(request.sink)),
        done_(std::move(done)) {
    if (link.on_send) link.on_send(call_);
    const auto now = link.time_.now();
    const auto last = std::exchange(link.last_sent_, now);
    const bool was_queued = std::chrono::abs(now - last - queue_spacing) < 1ms;
    link.queued_since_ = was_queued ? std::min(link.queued_since_, last) : Time::max();
    if (call_.is_disruption())
      call_.outlook = {now, link.clock_.now(), link.versions_,
                       began_ - link.slow_answer_came_ < slow_answer, link.queued_since_};
  }

  bool is_open() const override { return done_ != nullptr; }
  void stream(std::string chunk) override { queue({.body = std::move(chunk)}, false); }
  void finish(kube::Response response) override { queue(std::move(response), true); }

  /// Gives when it next needs a poll.
  Time advance() {
    const auto uptime = link_.clock_.uptime();
    if (fence_ && !fence_->is_open(uptime)) {
      ++link_.tally.fenced;
      end({.failure = kube::Failure::fenced, .body = "the fence has closed"});
    } else if (uptime >= deadline_) {
      end({.failure = kube::Failure::timed_out, .body = "no reply in time"});
    } else if (link_.weather.is_partitioned) {
      link_.tally.held_by_partition += has_left_ ? 0 : 1;
    } else {
      if (!std::exchange(has_left_, true)) leave();
      receive();
    }
    if (!is_open()) return Time::max();
    const auto abort =
        link_.clock_.when(std::min(deadline_, fence_ ? fence_->closes_at() : deadline_));
    const bool expects_more = !pieces_.empty() && !link_.weather.is_partitioned;
    return expects_more ? std::min(abort, pieces_.front().arrives) : abort;
  }

  void drop() {
    done_ = nullptr;
    sink_.reset();
    pieces_.clear();
  }

 private:
  static constexpr Duration slow_answer = 1s;
  /// At the default of `--kube-api-qps`.
  static constexpr Duration queue_spacing = 20ms;

  struct Piece {
    Time arrives;
    kube::Response response;
    bool is_last = false;
  };

  void leave() {
    auto& time = link_.time_;
    const auto delay = time.between(1ms, link_.weather.request_delay);
    link_.tally.delayed += delay > 100ms ? 1 : 0;
    time.after(delay,
               [self = shared_from_this()] { self->link_.server_.accept(self->call_, self); });
    if (!call_.is_watch() && time.chance(link_.weather.reply_loss)) {
      ++link_.tally.lost_replies;
      finish({.failure = kube::Failure::broken, .body = "connection reset"});
    }
  }

  void queue(kube::Response response, bool is_last) {
    if (!is_open()) return;
    const auto& weather = link_.weather;
    auto arrives = link_.time_.now() + link_.time_.between(1ms, weather.reply_delay);
    const auto lag = weather.watch_lag.find(call_.address.plural);
    if (!is_last && lag != weather.watch_lag.end()) {
      arrives += lag->second;
      ++link_.tally.lagged;
    }
    pieces_.push_back({arrives, std::move(response), is_last});
    link_.wake_(arrives);
  }

  void receive() {
    while (!pieces_.empty() && pieces_.front().arrives <= link_.time_.now()) {
      auto piece = std::move(pieces_.front());
      pieces_.pop_front();
      note_version(piece.response.body);
      const bool streams = sink_ && (!piece.is_last || piece.response.ok());
      const auto consumed =
          streams ? sink_->consume(std::exchange(piece.response.body, {})) : Result<>{};
      if (!consumed) {
        end({.failure = kube::Failure::broken, .body = consumed.error().message});
      } else if (piece.is_last) {
        end(std::move(piece.response));
      }
    }
  }

  /// Of an event of a watch, or of the last page of a list.
  void note_version(std::string_view body) {
    const bool ends_list = call_.is_list() && body.find(R"("continue":"")") != std::string::npos;
    if (!call_.address.ns.empty() || !(call_.is_watch() || ends_list)) return;
    constexpr std::string_view field = R"("resourceVersion":")";
    if (const auto at = body.find(field); at != std::string::npos)
      link_.arriving_[call_.address.plural] =
          std::stoull(std::string{body.substr(at + field.size(), 20)});
  }

  void end(kube::Response response) {
    const auto now = link_.time_.now();
    if (!call_.is_watch() && now - began_ > slow_answer) link_.slow_answer_came_ = now;
    done_(std::move(response));
    drop();
  }

  Link& link_;
  Call call_;
  Time began_ = link_.time_.now();
  Uptime deadline_;
  kube::FencePtr fence_;
  std::shared_ptr<kube::BodySink> sink_;
  Completion done_;
  bool has_left_ = false;
  std::deque<Piece> pieces_;
};

Link::Link(Timeline& time, ApiServer& server, const LocalClock& clock, std::string identity,
           std::function<void(Time)> wake)
    : time_(time),
      server_(server),
      clock_(clock),
      identity_(std::move(identity)),
      wake_(std::move(wake)) {}

void Link::send(kube::Request request, Completion done) {
  if (is_closed_) return;
  open_.push_back(std::make_shared<Exchange>(*this, std::move(request), std::move(done)));
  wake_(time_.now());
}

void Link::poll() {
  if (std::exchange(polled_, time_.now()) != time_.now()) {
    for (const auto& [plural, version] : std::exchange(arriving_, {})) versions_[plural] = version;
  }
  auto next = Time::max();
  for (const auto& exchange : open_) next = std::min(next, exchange->advance());
  open_.remove_if([](const auto& exchange) { return !exchange->is_open(); });
  wake_(next);
}

void Link::close() {
  is_closed_ = true;
  for (const auto& exchange : std::exchange(open_, {})) exchange->drop();
}

}  // namespace plumb::model

#include "actors/cluster/api_rate.hpp"

#include <algorithm>

namespace plumb::actors {
namespace {

/// Replies are judged in rounds, by their median, so that one slow object changes nothing.
constexpr Duration shortest_round = 250ms;
constexpr std::size_t fewest_replies = 5;

/// Replies are slow if they take twice their usual time, and this much longer.
constexpr Duration tolerated_queueing = 200ms;
/// The usual latency is the lowest of one or two such periods.
constexpr Duration latency_period = 5min;

constexpr Duration pushback_remembered_for = 1min;
/// It still lets the few requests for an OOM kill through within a second.
constexpr double least_rate = 10;
constexpr double highest_rate = 2000;

}  // namespace

ApiRate::ApiRate(const ApiSettings& settings)
    : settings_(settings), rate_(settings.requests_per_second) {}

/// The rate has already fallen for whatever met a request from before the last pushback.
bool ApiRate::learns_from(Uptime sent) const {
  return rate_ > 0 && (!pushback_ || sent >= pushback_->at);
}

void ApiRate::note_reply(Uptime sent, Uptime now) {
  if (!learns_from(sent)) return;
  if (latencies_.empty()) round_began_ = std::max(round_began_, sent);
  latencies_.push_back(now - sent);
  if (now - round_began_ >= shortest_round && latencies_.size() >= fewest_replies) judge_round(now);
}

void ApiRate::note_too_many_requests(Uptime sent, Uptime now) {
  if (!learns_from(sent)) return;
  fall(0.5, least_rate, now);
  begin_round(now);
}

void ApiRate::begin_round(Uptime now) {
  round_began_ = now;
  latencies_.clear();
  was_reached_ = false;
}

void ApiRate::judge_round(Uptime now) {
  const auto middle = latencies_.begin() + std::ssize(latencies_) / 2;
  std::ranges::nth_element(latencies_, middle);
  achieved_ = std::max(static_cast<double>(latencies_.size()) / to_seconds(now - round_began_),
                       0.9 * achieved_);
  if (*middle > 2 * usual_latency(*middle, now) + tolerated_queueing) {
    // Others may be the cause, so slow replies never take the rate below upstream's.
    fall(0.7, ApiSettings{}.requests_per_second, now);
  } else if (was_reached_) {
    rise(now);
  }
  begin_round(now);
}

Duration ApiRate::usual_latency(Duration latest, Uptime now) {
  if (now - period_began_ >= latency_period) {
    lowest_ = {latest, lowest_[0]};
    period_began_ = now;
  }
  lowest_[0] = std::min(lowest_[0], latest);
  return std::ranges::min(lowest_);
}

/// It more than doubles each second, but slows down near the rate that was too much.
void ApiRate::rise(Uptime now) {
  const bool remembers = pushback_ && now - pushback_->at < pushback_remembered_for;
  const double fast = std::min(rate_ * 1.25, remembers ? 0.8 * pushback_->rate : highest_rate);
  const bool has_passed_it = remembers && rate_ > 1.25 * pushback_->rate;
  rate_ = std::min(has_passed_it ? rate_ * 1.25 : std::max(fast, rate_ * 1.01),
                   settings_.may_rise ? highest_rate : settings_.requests_per_second);
}

/// The rate may be far above what was being sent, and must then fall from there.
void ApiRate::fall(double factor, double least, Uptime now) {
  const double usual = ApiSettings{}.requests_per_second;
  pushback_ = {std::min(rate_, std::max(achieved_, usual)), now};
  rate_ = std::min(rate_, std::max(least, factor * pushback_->rate));
}

}  // namespace plumb::actors

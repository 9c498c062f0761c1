#include "actors/updater/children.hpp"
#include "actors/updater/fair_queue.hpp"
#include "kube/base/token_bucket.hpp"

namespace plumb::actors {
namespace {

class RateLimiterActor final : public Actor<msg::RateLimiter> {
 public:
  RateLimiterActor(caf::actor_config& config, const Context& context,
                   const UpdaterSettings* settings, sizing::UpdateMethod method,
                   std::optional<Uptime> earlier_term_ended)
      : Actor(config, "rate_limiter", context),
        method_(method),
        tokens_(settings->actions_per_second, static_cast<double>(settings->burst)) {
    // The leader before may have used the whole burst.
    if (earlier_term_ended) tokens_.empty_at(*earlier_term_ended);
  }

 private:
  /// Even with no rate limit few actions are under way, so that none waits long enough to go stale.
  static constexpr std::size_t most_permits = 8;
  static constexpr std::size_t most_actions_per_permit = 8;

  Behavior make_behavior() override {
    instrumentation().label(method_ == sizing::UpdateMethod::eviction ? "evictions" : "resizes");
    set_down_handler([this](const caf::down_msg& down) {
      std::erase_if(granted_,
                    [&](const auto& permit) { return permit.second.address() == down.source; });
      grant();
    });
    return {
        [this](msg::RequestPermit& request) {
          queue_.push(request.vpa, request.is_urgent);
          requests_[request.vpa] = request;
          instrumentation().queue(request.vpa);
          grant();
        },
        [this](const msg::ReturnPermit& returned) {
          const auto permit = granted_.find(returned.vpa);
          if (permit == granted_.end()) return;
          demonitor(permit->second.address());
          granted_.erase(permit);
          tokens_.give_back(returned.unused);
          grant();
        },
        on_wake([this] { grant(); }),
    };
  }

  void release() override {
    requests_ = {};
    granted_ = {};
  }

  void grant() {
    while (!queue_.empty() && granted_.size() < most_permits) {
      if (tokens_.take(1, uptime()) == 0) {
        wake_at(tokens_.next_token_at());
        break;
      }
      const auto request = std::move(requests_.extract(queue_.pop()).mapped());
      const tracing::CauseScope cause_scope{instrumentation().unqueue(request.vpa, obstacle_)};
      // While others wait, a VPA gets one action for its turn.
      const auto wanted = queue_.empty() ? std::min(request.actions, most_actions_per_permit) : 1;
      monitor(request.holder);
      granted_.emplace(request.vpa, request.holder);
      send(request.holder, msg::Permit{method_, 1 + tokens_.take(wanted - 1, uptime())});
    }
    obstacle_ = granted_.size() < most_permits ? "the rate limit (--eviction-rate-limit)"
                                               : "the actions of other VPAs to finish";
    instrumentation().set_queue_depth(queue_.size());
  }

  sizing::UpdateMethod method_;
  kube::TokenBucket tokens_;
  FairQueue queue_;
  /// What the queue is waiting for.
  std::string_view obstacle_;
  std::unordered_map<kube::ObjectKey, msg::RequestPermit> requests_;
  std::unordered_multimap<kube::ObjectKey, msg::PermitHolder> granted_;
};

}  // namespace

msg::RateLimiter spawn_rate_limiter(const LeaderContext& leader, sizing::UpdateMethod method) {
  return leader.base.system.spawn<RateLimiterActor>(leader.base, &*leader.settings.updater, method,
                                                    leader.earlier_term_ended);
}

}  // namespace plumb::actors

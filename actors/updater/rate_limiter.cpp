#include "actors/updater/children.hpp"
#include "actors/updater/fair_queue.hpp"
#include "kube/base/token_bucket.hpp"

namespace plumb::actors {
namespace {

class RateLimiterActor final : public Actor<msg::RateLimiter> {
 public:
  RateLimiterActor(caf::actor_config& config, const LeaderContext* leader, msg::RateLimit limit)
      : Actor(config, "rate_limiter", leader->base),
        limit_(limit),
        settings_(*leader->settings.updater),
        inventory_(leader->inventory),
        tokens_(settings_.actions_per_second, static_cast<double>(settings_.burst)) {
    // The leader before may have used the whole burst.
    if (leader->earlier_term_ended) tokens_.empty_at(*leader->earlier_term_ended);
  }

 private:
  static constexpr std::size_t most_actions_per_permit = 8;
  /// Two a minute.
  static constexpr double resizes_per_node_and_second = 1.0 / 30;

  bool grows_with_nodes() const { return limit_ == msg::RateLimit::resizes_without_restart; }

  /// Even with no rate limit few actions are under way, so that none waits long enough to go stale.
  std::size_t most_permits() const { return grows_with_nodes() ? 32 : 8; }

  void follow_nodes() {
    const auto nodes = static_cast<double>(inventory_->node_count());
    tokens_.set_rate(std::max(settings_.actions_per_second, nodes * resizes_per_node_and_second));
  }

  std::string_view name_of_limit() const {
    return grows_with_nodes() ? "the rate limit on resizes, which grows with the number of nodes"
                              : "the rate limit (--eviction-rate-limit)";
  }

  Behavior make_behavior() override {
    constexpr std::array labels{"evictions", "resizes", "resizes without restart"};
    instrumentation().label(labels[static_cast<std::size_t>(limit_)]);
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
    if (grows_with_nodes()) follow_nodes();
    while (!queue_.empty() && granted_.size() < most_permits()) {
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
      send(request.holder, msg::Permit{limit_, 1 + tokens_.take(wanted - 1, uptime())});
    }
    obstacle_ =
        granted_.size() < most_permits() ? name_of_limit() : "the actions of other VPAs to finish";
    instrumentation().set_queue_depth(queue_.size());
  }

  msg::RateLimit limit_;
  const UpdaterSettings& settings_;
  std::shared_ptr<SharedInventory> inventory_;
  kube::TokenBucket tokens_;
  FairQueue queue_;
  /// What the queue is waiting for.
  std::string_view obstacle_;
  std::unordered_map<kube::ObjectKey, msg::RequestPermit> requests_;
  std::unordered_multimap<kube::ObjectKey, msg::PermitHolder> granted_;
};

}  // namespace

msg::RateLimiter spawn_rate_limiter(const LeaderContext& leader, msg::RateLimit limit) {
  return leader.base.system.spawn<RateLimiterActor>(&leader, limit);
}

}  // namespace plumb::actors

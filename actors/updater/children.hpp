#pragma once

#include "actors/leader/leader_context.hpp"
#include "actors/updater/annotation_access.hpp"
#include "actors/updater/due_rechecks.hpp"
#include "actors/updater/recent_disruptions.hpp"
#include "actors/updater/resizes_in_flight.hpp"
#include "messages/updater.hpp"

namespace plumb::actors {

/// What the actors of all VPAs share, so that each holds one pointer.
struct UpdaterContext {
  LeaderContextPtr leader;
  std::map<msg::RateLimit, msg::RateLimiter> limiters;
  msg::EvictionGate gate;
  std::unique_ptr<RecentDisruptions> disruptions = std::make_unique<RecentDisruptions>();
  std::unique_ptr<ResizesInFlight> resizes = std::make_unique<ResizesInFlight>();
  std::unique_ptr<DueRechecks> rechecks = std::make_unique<DueRechecks>();
  std::shared_ptr<AnnotationAccess> annotation_access =
      std::make_shared<AnnotationAccess>(leader->base.runtime.clock);

  msg::RateLimit limit_on(const sizing::Action& action) const {
    constexpr auto own_limit = msg::RateLimit::resizes_without_restart;
    if (action.method == sizing::UpdateMethod::eviction) return msg::RateLimit::evictions;
    return limiters.contains(own_limit) && !action.disrupts() ? own_limit : msg::RateLimit::resizes;
  }
};

msg::VpaUpdater spawn_vpa_updater(std::shared_ptr<const UpdaterContext> shared,
                                  std::shared_ptr<const sizing::ExternalHolds> external);
msg::RateLimiter spawn_rate_limiter(const LeaderContext& leader, msg::RateLimit limit);
msg::WebhookMonitor spawn_webhook_monitor(const LeaderContext& leader, msg::HoldListener listener);
msg::EvictionGate spawn_eviction_gate(const LeaderContext& leader, msg::HoldListener listener);

}  // namespace plumb::actors

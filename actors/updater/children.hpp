#pragma once

#include "actors/leader/leader_context.hpp"
#include "actors/updater/recent_disruptions.hpp"
#include "messages/updater.hpp"

namespace plumb::actors {

/// What the actors of all VPAs share, so that each holds one pointer.
struct UpdaterContext {
  LeaderContextPtr leader;
  msg::RateLimiter evictions;
  msg::RateLimiter resizes;
  msg::EvictionGate gate;
  std::unique_ptr<RecentDisruptions> disruptions = std::make_unique<RecentDisruptions>();

  const msg::RateLimiter& limiter(sizing::UpdateMethod method) const {
    return method == sizing::UpdateMethod::eviction ? evictions : resizes;
  }
};

msg::VpaUpdater spawn_vpa_updater(std::shared_ptr<const UpdaterContext> shared,
                                  std::shared_ptr<const sizing::ExternalHolds> external);
msg::RateLimiter spawn_rate_limiter(const LeaderContext& leader, sizing::UpdateMethod method);
msg::WebhookMonitor spawn_webhook_monitor(const LeaderContext& leader, msg::HoldListener listener);
msg::EvictionGate spawn_eviction_gate(const LeaderContext& leader, msg::HoldListener listener);

}  // namespace plumb::actors

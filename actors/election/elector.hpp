#pragma once

#include "actors/runtime/actor.hpp"
#include "config/settings.hpp"
#include "kube/client/transport.hpp"
#include "messages/leadership.hpp"

namespace plumb::actors {

/// Starts all that only a leader does, behind that fence. The time is as in `LeaderContext`.
using StartTerm =
    std::function<msg::Term(kube::FencePtr, std::optional<Uptime> earlier_term_ended)>;

/// It campaigns once `index` is synced. Without `settings` it leads from then on, with no Lease.
/// A dry run has its term like any other, but does not call itself the leader.
msg::Elector spawn_elector(const Context& context, std::optional<ElectionSettings> settings,
                           msg::ClusterIndex index, kube::Transport& transport, StartTerm start,
                           bool is_dry_run);

}  // namespace plumb::actors

#pragma once

#include "actors/runtime/actor.hpp"
#include "config/settings.hpp"
#include "kube/client/transport.hpp"
#include "messages/leadership.hpp"

namespace plumb::actors {

/// Starts the actors that run only on the leader. `earlier_term_ended` is as in `LeaderContext`.
using StartTerm =
    std::function<msg::Term(kube::FencePtr, std::optional<Uptime> earlier_term_ended)>;

/// The elector joins the election once `index` has synced. Without `settings` it leads at once,
/// with no Lease. A dry run starts a term too, but does not report itself as the leader.
msg::Elector spawn_elector(const Context& context, std::optional<ElectionSettings> settings,
                           msg::ClusterIndex index, kube::Transport& transport, StartTerm start,
                           bool is_dry_run);

}  // namespace plumb::actors

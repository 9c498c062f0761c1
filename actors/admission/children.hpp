#pragma once

#include "actors/admission/serving_certificate.hpp"
#include "actors/runtime/actor.hpp"
#include "actors/settings.hpp"
#include "messages/admission.hpp"

namespace plumb::actors {

msg::OwnerFinder spawn_owner_finder(const Context& context);
msg::Heartbeat spawn_heartbeat(const Context& context, const Settings& settings);

/// It registers once `index` is synced, so that the first review finds its VPA.
msg::Registrar spawn_registrar(const Context& context, const WebhookSettings& settings,
                               ServingCertificate& certificate, msg::ClusterIndex index,
                               msg::Heartbeat heartbeat);

}  // namespace plumb::actors

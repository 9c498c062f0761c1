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
msg::CertificateKeeper spawn_certificate_keeper(const Context& context,
                                                const WebhookSettings& settings,
                                                CertificateMint& mint, msg::ClusterIndex index,
                                                msg::Heartbeat heartbeat);

/// Tells the metrics and the readiness probe when the serving certificate expires. False if it has.
bool report_expiry(Runtime& runtime, Time expiry, log::Complaints& complaints);

}  // namespace plumb::actors

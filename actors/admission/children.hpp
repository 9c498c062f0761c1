#pragma once

#include "actors/admission/serving_certificate.hpp"
#include "actors/runtime/actor.hpp"
#include "config/settings.hpp"
#include "messages/admission.hpp"
#include "messages/leadership.hpp"

namespace plumb::actors {

msg::OwnerFinder spawn_owner_finder(const Context& context);
msg::Heartbeat spawn_heartbeat(const Context& context, const Settings& settings);

/// It refuses nothing unless the registration names an installation. The `elector` of such a one
/// must be standing aside already.
msg::RegistrationGuard spawn_registration_guard(const Context& context, const Settings& settings,
                                                msg::Elector elector);

/// The actors that the registrar and the certificate keeper work with.
struct RegistrarPeers {
  /// They register once it is synced, so that the first review finds its VPA.
  msg::ClusterIndex index;
  msg::Heartbeat heartbeat;
  msg::RegistrationGuard guard;
};

msg::Registrar spawn_registrar(const Context& context, const WebhookSettings& settings,
                               ServingCertificate& certificate, RegistrarPeers peers);
msg::CertificateKeeper spawn_certificate_keeper(const Context& context,
                                                const WebhookSettings& settings,
                                                CertificateMint& mint, RegistrarPeers peers);

/// Tells the metrics and the readiness probe when the serving certificate expires. False if it has.
bool report_expiry(Runtime& runtime, Time expiry, log::ThrottledWarnings& complaints);

}  // namespace plumb::actors

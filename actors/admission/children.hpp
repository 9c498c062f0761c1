#pragma once

#include "actors/admission/serving_certificate.hpp"
#include "actors/runtime/actor.hpp"
#include "config/settings.hpp"
#include "messages/admission.hpp"
#include "messages/leadership.hpp"

namespace plumb::actors {

msg::OwnerFinder spawn_owner_finder(const Context& context);
msg::Heartbeat spawn_heartbeat(const Context& context, const Settings& settings);

/// The guard only ever refuses if `yields_to_other_installations()` is true. In that case `elector`
/// must have been started with its candidacy suspended.
msg::WebhookConfigGuard spawn_webhook_config_guard(const Context& context, const Settings& settings,
                                                   msg::Elector elector);

/// The actors that the reconciler and the certificate rotator work with.
struct WebhookPeers {
  /// The webhook is registered only after the caches have synced, so that reviews find their VPA.
  msg::ClusterIndex index;
  msg::Heartbeat heartbeat;
  msg::WebhookConfigGuard guard;
};

msg::WebhookConfigReconciler spawn_webhook_config_reconciler(const Context& context,
                                                             const WebhookSettings& settings,
                                                             ServingCertificate& certificate,
                                                             WebhookPeers peers);
msg::CertificateRotator spawn_certificate_rotator(const Context& context,
                                                  const WebhookSettings& settings,
                                                  CertificateIssuer& issuer, WebhookPeers peers);

/// Updates the expiry metric and the readiness check. Returns false if the certificate has expired.
bool report_expiry(Runtime& runtime, Time expiry, log::ThrottledWarnings& warnings);

}  // namespace plumb::actors

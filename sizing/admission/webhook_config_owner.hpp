#pragma once

#include "kube/api/lease.hpp"
#include "kube/api/webhook_configuration.hpp"

namespace plumb::sizing {

/// Whether `stored` belongs to the installation that wants to register `wanted`. `trusts_us` says
/// whether the stored `caBundle` contains that installation's CA.
bool is_own_webhook_config(const kube::StoredWebhook& stored, bool trusts_us,
                           const kube::WebhookConfiguration& wanted, const Name& own_namespace);

/// Whether a webhook is still renewing this Lease. Two missed renewals are tolerated.
bool is_being_renewed(const kube::Lease& lease, Time now);

}  // namespace plumb::sizing

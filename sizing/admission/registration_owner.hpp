#pragma once

#include "kube/api/lease.hpp"
#include "kube/api/webhook_configuration.hpp"

namespace plumb::sizing {

/// Whether `stored` belongs to the installation that wants to register `wanted`. It `trusts_us` if
/// its bundle has that installation's CA.
bool is_own_registration(const kube::StoredWebhook& stored, bool trusts_us,
                         const kube::WebhookConfiguration& wanted, const Name& own_namespace);

/// Whether a webhook renews this Lease. It may miss two renewals.
bool is_being_renewed(const kube::Lease& lease, Time now);

}  // namespace plumb::sizing

#include "sizing/admission/webhook_config_owner.hpp"

#include <algorithm>

namespace plumb::sizing {

bool is_own_webhook_config(const kube::StoredWebhook& stored, bool trusts_us,
                           const kube::WebhookConfiguration& wanted, const Name& own_namespace) {
  // The address alone proves nothing, since upstream's Service has the default name.
  const bool has_own_address = stored.address == wanted.address;
  if (has_own_address && trusts_us) return true;
  if (!stored.installation.empty()) return stored.installation == wanted.installation;
  // Only `plumb run` writes that selector, and an earlier release wrote no annotation.
  if (!stored.honours_skip_label) return false;
  const auto* const service = std::get_if<kube::ObjectKey>(&stored.address);
  return service ? service->ns == own_namespace : has_own_address || trusts_us;
}

bool is_being_renewed(const kube::Lease& lease, Time now) {
  // Upstream states no time of renewal when it creates the Lease.
  const auto renewed = lease.spec.renewed.value_or(lease.meta.created);
  const auto period = std::clamp<std::chrono::seconds>(lease.spec.duration, 1s, 5min);
  return now - 3 * period < renewed && renewed < now + 3 * period;
}

}  // namespace plumb::sizing

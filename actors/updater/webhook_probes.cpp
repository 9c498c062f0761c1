#include "actors/updater/webhook_probes.hpp"

#include "actors/tracing/causes.hpp"

namespace plumb::actors {

void WebhookProbes::note_success() {
  unreachable_.Set(0);
  failing_since_.reset();
  if (warnings_.clear()) log::info("webhook_reachable");
}

void WebhookProbes::note_failure(const Name& ns, const sizing::Hold& cause, Uptime now) {
  // A webhook that has only just started may not be registered yet.
  constexpr Duration tolerated = 15s;
  unreachable_.Set(1);
  if (!failing_since_) failing_since_ = now;
  if (now - *failing_since_ < tolerated) return;
  const auto text = sizing::text_of(cause).cause;
  tracing::failed("WebhookUnreachable", text);
  warnings_.warn(now, "webhook_unreachable",
                 {{"namespace", ns}, {"effect", "new pods are not sized"}, {"cause", text}});
}

}  // namespace plumb::actors

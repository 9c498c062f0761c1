#pragma once

#include "actors/admission/reviewer.hpp"
#include "bootstrap/listeners/http_server.hpp"

namespace plumb {

/// `/metrics`, `/healthz`, `/readyz` and upstream's `/health-check`. Upstream's manifest for the
/// admission controller uses the last for readiness too, so there it is `/readyz`.
listeners::HttpHandler operations_routes(actors::Runtime& runtime, bool health_check_is_readiness);

/// Every path is the webhook. `reviewer` is null for the moment in which the actors start.
listeners::HttpHandler webhook_route(const std::atomic<actors::Reviewer*>& reviewer);

}  // namespace plumb

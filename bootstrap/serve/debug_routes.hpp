#pragma once

#include "actors/runtime/runtime.hpp"
#include "bootstrap/listeners/http_server.hpp"

namespace plumb {

/// `/actors`, `/spans` and `/tracing`, for whoever can connect, but not for a page in their
/// browser.
listeners::HttpHandler debug_routes(actors::Runtime& runtime);

}  // namespace plumb

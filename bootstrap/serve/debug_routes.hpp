#pragma once

#include "actors/runtime/runtime.hpp"
#include "bootstrap/listeners/http_server.hpp"

namespace plumb {

/// Serves `/actors`, `/decisions`, `/spans` and `/tracing` without authentication. Refuses requests
/// from web pages.
listeners::HttpHandler debug_routes(actors::Runtime& runtime);

}  // namespace plumb

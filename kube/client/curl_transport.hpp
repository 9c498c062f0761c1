#pragma once

#include <memory>

#include "kube/client/clock.hpp"
#include "kube/client/endpoint.hpp"
#include "kube/client/transport.hpp"

namespace plumb::kube {

/// A longer body that has no sink ends its request as `Failure::broken`.
inline constexpr std::size_t largest_response = std::size_t{16} << 20;

/// After a request times out, all watches and the other requests on its connection must receive
/// data within this time. Otherwise they end as `Failure::broken`.
inline constexpr Duration silence_after_timeout = 10s;

/// Checks the endpoint and starts a thread. It connects at the first request. Leases, watches and
/// other requests each have a connection. `clock` must outlive the transport. Destroying the
/// transport fails the requests in flight.
Result<std::unique_ptr<Transport>> connect(Endpoint endpoint, const Clock& clock);

}  // namespace plumb::kube

#pragma once

#include <memory>

#include "kube/client/clock.hpp"
#include "kube/client/endpoint.hpp"
#include "kube/client/transport.hpp"

namespace plumb::kube {

/// A longer body that has no sink ends its request as `Failure::broken`.
inline constexpr std::size_t largest_response = std::size_t{16} << 20;

/// After a request times out, its neighbours on the connection and all watches end as
/// `Failure::broken` if their own connection stays silent for this long.
inline constexpr Duration silence_after_timeout = 10s;

/// Checks the endpoint and starts a thread; nothing is dialled before the first request. Leases,
/// watches and the rest each have a connection. `clock` must outlive the transport, whose
/// destruction fails the requests still under way.
Result<std::unique_ptr<Transport>> connect(Endpoint endpoint, const Clock& clock);

}  // namespace plumb::kube

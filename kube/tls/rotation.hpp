#pragma once

#include <functional>

#include "kube/api/keyring.hpp"

// A pair is trusted for a while before it is shown, and for a while after. So an API server or a
// replica that lags by less than that never meets a certificate that it does not know.
namespace plumb::kube {

using IssuePair = std::function<Result<ServingPair>()>;

/// How long that while is.
Duration rotation_overlap(Duration lifetime);

/// What to store in place of a keyring that has no usable current pair. `known` is the last good
/// one that this replica saw, and `registered` the bundle that the API server trusts now.
Result<Keyring> restore_keyring(const Keyring& stored, const Keyring& known,
                                const std::string& registered, Time now, const IssuePair& issue);

/// The keyring at its next stage, or as it is if none is due. It must have a current pair, and the
/// API server must have had its bundle for `trusted_for`.
Result<Keyring> rotate_keyring(Keyring keyring, Duration trusted_for, Duration lifetime, Time now,
                               const IssuePair& issue);

}  // namespace plumb::kube

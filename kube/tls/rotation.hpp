#pragma once

#include <functional>

#include "kube/api/keyring.hpp"

// A CA is in the `caBundle` for an overlap period before its certificate is served, and for the
// same period afterwards. So an API server or a replica that lags by less than the overlap never
// sees a certificate that it does not trust.
namespace plumb::kube {

using IssuePair = std::function<Result<ServingPair>()>;

/// The length of the overlap period.
Duration rotation_overlap(Duration lifetime);

/// What to store in place of a keyring that has no usable current pair. `known` is the last good
/// one that this replica saw, and `registered` the bundle that the API server trusts now.
Result<Keyring> restore_keyring(const Keyring& stored, const Keyring& known,
                                const std::string& registered, Time now, const IssuePair& issue);

/// Advances the rotation by one step if one is due. `keyring` must have a current pair.
/// `trusted_for` is how long its bundle has been in the MutatingWebhookConfiguration.
Result<Keyring> rotate_keyring(Keyring keyring, Duration trusted_for, Duration lifetime, Time now,
                               const IssuePair& issue);

}  // namespace plumb::kube

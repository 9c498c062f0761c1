#include "kube/tls/rotation.hpp"

#include <algorithm>

namespace plumb::kube {
namespace {

Result<Keyring> with_next_pair(Keyring keyring, const IssuePair& issue) {
  return issue().map([&](ServingPair pair) {
    keyring.next = std::move(pair);
    return keyring;
  });
}

}  // namespace

Duration rotation_overlap(Duration lifetime) { return std::min<Duration>(lifetime / 12, 10min); }

Result<Keyring> restore_keyring(const Keyring& stored, const Keyring& known,
                                const std::string& registered, Time now, const IssuePair& issue) {
  // Keep serving the pair in use, but start a rotation: it may have been deleted to force one.
  if (known.current && now < known.current->expires) return with_next_pair(known, issue);
  // Other replicas may still serve a certificate from the CA that the API server trusts now.
  const auto starting_from = [&](ServingPair pair) {
    return Keyring{.current = std::move(pair), .previous_authority = registered};
  };
  if (stored.next) return starting_from(*stored.next);
  return issue().map(starting_from);
}

Result<Keyring> rotate_keyring(Keyring keyring, Duration trusted_for, Duration lifetime, Time now,
                               const IssuePair& issue) {
  const auto overlap = rotation_overlap(lifetime);
  const auto left = keyring.current->expires - now;
  if (keyring.next) {
    if (trusted_for < overlap && left > overlap) return keyring;
    return Keyring{.current = std::move(keyring.next),
                   .previous_authority = std::move(keyring.current->authority)};
  }
  if (left < lifetime / 3) return with_next_pair(std::move(keyring), issue);
  if (trusted_for >= overlap) keyring.previous_authority.clear();
  return keyring;
}

}  // namespace plumb::kube

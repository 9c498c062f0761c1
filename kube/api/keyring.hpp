#pragma once

#include <optional>
#include <string>

#include "kube/api/kinds.hpp"

namespace plumb::kube {

namespace kinds {
inline constexpr Kind secret{"", "v1", "secrets", "Secret"};
}  // namespace kinds

/// A serving pair and the authority that signed nothing else, all as PEM.
struct ServingPair {
  std::string authority;
  std::string certificate;
  std::string key;
  /// Not stored: whoever checks the pair fills it in.
  Time expires;

  bool operator==(const ServingPair&) const = default;
};

/// The webhook's certificates, as the replicas share them through a Secret.
struct Keyring {
  /// What every replica should show.
  std::optional<ServingPair> current;
  /// Trusted already, and shown by nobody yet.
  std::optional<ServingPair> next;
  /// Still trusted, for the sake of a replica that has not yet moved on.
  std::string previous_authority;

  /// All that the API server should trust.
  std::string bundle() const;

  bool operator==(const Keyring&) const = default;
};

/// Of a Secret. The pairs are as they were found, and may be of no use.
Result<Keyring> parse_keyring(std::string_view secret);

/// A merge patch that applies to that version alone, and leaves the Secret's other keys as they
/// are.
std::string encode_keyring_patch(const Keyring& keyring, const ResourceVersion& version);

}  // namespace plumb::kube

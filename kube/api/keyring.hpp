#pragma once

#include <optional>
#include <string>

#include "kube/api/kinds.hpp"

namespace plumb::kube {

namespace kinds {
inline constexpr Kind secret{"", "v1", "secrets", "Secret"};
}  // namespace kinds

/// A serving certificate, its key, and a CA that has signed nothing else, all as PEM.
struct ServingPair {
  std::string authority;
  std::string certificate;
  std::string key;
  /// Not stored in the Secret. It is set when the pair is verified.
  Time expires;

  bool operator==(const ServingPair&) const = default;
};

/// The webhook's certificates, as the replicas share them through a Secret.
struct Keyring {
  /// The pair that every replica should serve.
  std::optional<ServingPair> current;
  /// Its CA is in the bundle already, but no replica serves it yet.
  std::optional<ServingPair> next;
  /// Stays in the bundle while a replica may still serve the previous certificate.
  std::string previous_authority;

  /// The `caBundle` for the MutatingWebhookConfiguration.
  std::string bundle() const;

  bool operator==(const Keyring&) const = default;
};

/// Reads a Secret. The pairs are not verified.
Result<Keyring> parse_keyring(std::string_view secret);

/// A merge patch that fails unless the Secret has that resourceVersion. It leaves other keys
/// unchanged.
std::string encode_keyring_patch(const Keyring& keyring, const ResourceVersion& version);

}  // namespace plumb::kube

#pragma once

#include <string>
#include <variant>
#include <vector>

#include "kube/api/metadata.hpp"

namespace plumb::kube {

/// How the API server finds the webhook, and what it sends there.
struct WebhookConfiguration {
  /// A Service, or a URL.
  using Address = std::variant<ObjectKey, std::string>;

  Name name;
  StringMap labels;
  Address address;
  std::chrono::seconds timeout{};
  bool fails_closed = false;
  /// If set, the only namespace covered.
  Name only_namespace;
  std::vector<Name> ignored_namespaces;
};

/// The whole object. It also serves as a merge patch, which replaces the list of webhooks.
std::string encode_webhook_configuration(const WebhookConfiguration& configuration,
                                         std::string_view ca_bundle);

/// The PEM that the stored configuration's first webhook trusts.
Result<std::string> parse_trusted_bundle(std::string_view configuration);

}  // namespace plumb::kube

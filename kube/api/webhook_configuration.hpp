#pragma once

#include <string>
#include <variant>
#include <vector>

#include "kube/api/metadata.hpp"

namespace plumb::kube {

/// The API server sends `plumb run` no object with this label, which Plumb's own pods have.
inline constexpr std::string_view skip_webhook_label = "plumb.vpa/skip-webhook";

/// How the API server finds the webhook, and what it sends there.
struct WebhookConfiguration {
  /// A Service, or a URL.
  using Address = std::variant<ObjectKey, std::string>;

  Name name;
  StringMap labels;
  Address address;
  /// Of a Service. If absent, 443.
  std::optional<std::uint16_t> service_port;
  std::chrono::seconds timeout{};
  bool fails_closed = false;
  /// If set, the only namespace covered.
  Name only_namespace;
  /// If any, the only ones.
  std::vector<Name> listed_namespaces;
  std::vector<Name> ignored_namespaces;
  bool honours_skip_label = false;
};

/// The whole object. It also serves as a merge patch, which replaces the list of webhooks, and
/// with a `version` applies to that alone.
std::string encode_webhook_configuration(const WebhookConfiguration& configuration,
                                         std::string_view ca_bundle,
                                         const ResourceVersion& version = {});

/// The PEM that the stored configuration's first webhook trusts.
Result<std::string> parse_trusted_bundle(std::string_view configuration);

/// All else that it says of its webhooks, as a text to compare with another.
Result<std::string> parse_webhook_shape(std::string_view configuration);

}  // namespace plumb::kube

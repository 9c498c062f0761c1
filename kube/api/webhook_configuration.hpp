#pragma once

#include <string>
#include <variant>
#include <vector>

#include "kube/api/metadata.hpp"

namespace plumb::kube {

/// The webhook of `plumb run` skips objects with this label. Plumb's own pods have it.
inline constexpr std::string_view skip_webhook_label = "plumb.vpa/skip-webhook";

/// On a configuration that `plumb run` wrote: the `installation` that serves it.
inline constexpr std::string_view installation_annotation = "plumb.vpa/installation";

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
  /// The same for all replicas of one `plumb run`. Empty for any other program.
  Name installation;
};

/// The fields of a stored MutatingWebhookConfiguration that identify the installation behind it.
struct StoredWebhook {
  WebhookConfiguration::Address address;
  /// PEM.
  std::string bundle;
  /// If its selector lists namespaces by name, one of them.
  Name listed_namespace;
  bool honours_skip_label = false;
  Name installation;
};

/// Reads the first webhook. Nothing if there is none.
std::optional<StoredWebhook> parse_stored_webhook(std::string_view configuration);

/// The complete object. It also works as a merge patch that replaces the list of webhooks. With a
/// `version`, the patch fails on any other resourceVersion.
std::string encode_webhook_configuration(const WebhookConfiguration& configuration,
                                         std::string_view ca_bundle,
                                         const ResourceVersion& version = {});

/// The configuration's webhooks without their `caBundle`, as text for comparison.
Result<std::string> parse_webhook_shape(std::string_view configuration);

}  // namespace plumb::kube

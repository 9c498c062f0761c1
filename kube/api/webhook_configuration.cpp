#include "kube/api/webhook_configuration.hpp"

#include "kube/api/encode.hpp"
#include "kube/base/base64.hpp"
#include "kube/base/json.hpp"

namespace plumb::kube {
namespace {

constexpr std::string_view namespace_name_label = "kubernetes.io/metadata.name";

nlohmann::json encode_namespace_selector(const WebhookConfiguration& configuration) {
  auto covered = configuration.listed_namespaces;
  if (!configuration.only_namespace.empty()) covered = {configuration.only_namespace};
  nlohmann::json term{{"key", namespace_name_label},
                      {"operator", covered.empty() ? "NotIn" : "In"}};
  for (const auto& ns : covered.empty() ? configuration.ignored_namespaces : covered)
    term["values"].push_back(ns.view());
  if (!term.contains("values")) term["values"].push_back("");
  nlohmann::json selector;
  selector["matchExpressions"].push_back(term);
  return selector;
}

nlohmann::json encode_webhook_rule(const Kind& kind, std::string_view version,
                                   const std::vector<std::string_view>& operations) {
  nlohmann::json rule;
  rule["operations"] = operations;
  rule["apiGroups"].push_back(kind.group);
  rule["apiVersions"].push_back(version);
  rule["resources"].push_back(kind.plural);
  return rule;
}

StoredWebhook decode_stored_webhook(const Json& metadata, const Json& webhook) {
  const auto client = webhook["clientConfig"];
  StoredWebhook stored{.address = client["url"].str(),
                       .bundle = decode_base64(client["caBundle"].text()).value_or(""),
                       .installation = metadata["annotations"][installation_annotation].name()};
  if (const auto service = client["service"])
    stored.address = ObjectKey{service["namespace"].name(), service["name"].name()};
  for (const auto term : webhook["namespaceSelector"]["matchExpressions"].items()) {
    if (term["key"].text() != namespace_name_label || term["operator"].text() != "In") continue;
    for (const auto value : term["values"].items()) stored.listed_namespace = value.name();
  }
  for (const auto term : webhook["objectSelector"]["matchExpressions"].items())
    stored.honours_skip_label |= term["key"].text() == skip_webhook_label;
  return stored;
}

}  // namespace

std::string encode_webhook_configuration(const WebhookConfiguration& configuration,
                                         std::string_view ca_bundle,
                                         const ResourceVersion& version) {
  auto object = new_object(kinds::webhook_configuration, {{}, configuration.name});
  if (!version.empty()) object["metadata"]["resourceVersion"] = version;
  for (const auto& [key, value] : configuration.labels) {
    object["metadata"]["labels"][key.str()] = value.view();
  }
  auto& installation = object["metadata"]["annotations"][std::string{installation_annotation}];
  if (!configuration.installation.empty()) installation = configuration.installation.view();
  auto& webhook = object["webhooks"].emplace_back();
  webhook["name"] = "vpa.k8s.io";
  webhook["admissionReviewVersions"].push_back("v1");
  webhook["sideEffects"] = "None";
  // Webhooks run in order of name, so this is how Plumb sees what a later one injects.
  webhook["reinvocationPolicy"] = "IfNeeded";
  webhook["failurePolicy"] = configuration.fails_closed ? "Fail" : "Ignore";
  webhook["timeoutSeconds"] = configuration.timeout.count();
  webhook["namespaceSelector"] = encode_namespace_selector(configuration);
  if (configuration.honours_skip_label) {
    webhook["objectSelector"]["matchExpressions"].push_back(
        {{"key", skip_webhook_label}, {"operator", "DoesNotExist"}});
  }
  webhook["rules"].push_back(encode_webhook_rule(kinds::pod, "v1", {"CREATE"}));
  webhook["rules"].push_back(encode_webhook_rule(kinds::vpa, "*", {"CREATE", "UPDATE"}));

  auto& client = webhook["clientConfig"];
  client["caBundle"] = encode_base64(ca_bundle);
  if (const auto* service = std::get_if<ObjectKey>(&configuration.address)) {
    client["service"] = {{"namespace", service->ns.view()}, {"name", service->name.view()}};
    if (configuration.service_port) client["service"]["port"] = *configuration.service_port;
  } else {
    client["url"] = std::get<std::string>(configuration.address);
  }
  return to_text(object);
}

std::optional<StoredWebhook> parse_stored_webhook(std::string_view configuration) {
  const auto stored = decode(configuration, [](const Json& json) -> std::optional<StoredWebhook> {
    const auto webhooks = json["webhooks"].items();
    if (webhooks.size() == 0) return std::nullopt;
    return decode_stored_webhook(json["metadata"], *webhooks.begin());
  });
  return stored.value_or(std::nullopt);
}

Result<std::string> parse_webhook_shape(std::string_view configuration) {
  return decode(configuration, [](const Json& json) {
    auto shape = nlohmann::json::array();
    for (const auto webhook : json["webhooks"].items()) {
      shape.push_back(nlohmann::json::parse(webhook.dump()));
      shape.back().merge_patch({{"clientConfig", {{"caBundle", nullptr}}}});
    }
    return to_text(shape);
  });
}

}  // namespace plumb::kube

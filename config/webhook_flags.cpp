#include <filesystem>

#include "config/flag_groups.hpp"
#include "kube/base/url.hpp"

namespace plumb {
namespace {

/// Reads `key:value,key:value`, with or without quotes around it.
Result<kube::StringMap> parse_webhook_labels(std::string_view text) {
  if (text.size() >= 2 && text.starts_with('"') && text.ends_with('"'))
    text = text.substr(1, text.size() - 2);
  std::vector<kube::StringMap::Entry> labels;
  for (const auto item : kube::split(text, ",")) {
    const auto colon = item.find(':');
    const auto key = kube::trim(item.substr(0, colon));
    if (colon == std::string_view::npos || key.empty()) return fail("{:?} is not key:value", item);
    labels.emplace_back(key, kube::trim(item.substr(colon + 1)));
  }
  return kube::StringMap{std::move(labels)};
}

/// An IPv6 address has no brackets. Empty if `text` is no URL.
std::string host_of_url(const std::string& text) {
  // `doctor` parses a pod's arguments, and cannot expand a variable such as `$(POD_IP)`.
  if (text.find("$(") != std::string::npos) return text;
  const auto url = kube::Url::parse(text);
  return url ? std::string{kube::without_brackets(url->get(kube::Url::Part::host))} : "";
}

/// Installations under different recommender names must not share an object.
Name name_for_installation(std::string_view base, const sizing::Scope& scope) {
  if (scope.recommender == sizing::default_recommender) return Name{base};
  return Name{fmt::format("{}-{}", base, scope.recommender)};
}

class WebhookFlags final : public FlagGroup {
 public:
  WebhookFlags(flags::FlagSet& flags, const Command& command)
      : is_all_in_one_(command.is_all_in_one()), timeout_seconds_(is_all_in_one_ ? 5 : 30) {
    flags.group(std::string{webhook_heading});
    flags.add("port", port_, "The port on which the webhook serves HTTPS")
        .at_least(0)
        .at_most(65535);
    flags.add("webhook-bind-address", listener_.address.host,
              "The address to listen on. If empty, all interfaces");
    flags.add("tls-cert-file", listener_.files.certificate,
              "The file with the webhook's serving certificate");
    flags.add("tls-private-key", listener_.files.key,
              "The file with the serving certificate's private key");
    flags.add(
        "client-ca-file", listener_.authority_file,
        "The file with the CA that Plumb writes to caBundle in the MutatingWebhookConfiguration");
    flags.add("reload-cert", settings_.reloads_certificate,
              "Reload the certificate, key and CA files when they change");
    if (is_all_in_one_) {
      flags.add("certificate-secret", secret_,
                "The Secret in $NAMESPACE where Plumb stores the certificates that it generates "
                "when there are no certificate files. If empty, plumb-certificates");
      flags
          .add("certificate-lifetime", lifetime_,
               "How long a generated certificate is valid. Plumb replaces it after two thirds of "
               "this time")
          .at_least(12s)
          .at_most(10 * longest_flag_duration);
    }
    flags.add("min-tls-version", tls_version_, "The minimum TLS version: tls1_2 or tls1_3")
        .one_of({"tls1_2", "tls1_3", ""});
    flags.add("tls-ciphers", ciphers_,
              "IANA names of the TLS 1.2 suites to accept, separated by commas or colons");
    flags
        .add("webhook-drain-time", listener_.drain_time,
             "How long the webhook keeps answering after SIGTERM")
        .at_least(0s)
        .at_most(1h);
    flags
        .add("max-allowed-cpu-boost", max_boost_,
             "The maximum CPU request during a startup boost. 0 means no limit")
        .at_least(kube::Quantity{});

    flags.group(fmt::format("{} configuration", webhook_heading));
    flags.add("register-webhook", registers_,
              "Create the MutatingWebhookConfiguration, and restore it if it is deleted");
    flags.add("webhook-configuration-name", name_,
              "The name of the MutatingWebhookConfiguration. If empty, vpa-webhook-config");
    flags.add("webhook-service", service_, "The Service in front of the webhook, in $NAMESPACE");
    flags.add("webhook-service-port", service_port_, "The port of --webhook-service")
        .at_least(1)
        .at_most(65535);
    flags.add("register-by-url", by_url_,
              "Point the MutatingWebhookConfiguration at a URL instead of a Service");
    flags.add("webhook-address", url_host_,
              "The URL for --register-by-url without its port, such as https://plumb.example");
    flags.add("webhook-port", url_port_, "The port of the URL for --register-by-url");
    flags
        .add("webhook-timeout-seconds", timeout_seconds_,
             "How long the API server waits for an answer")
        .at_least(1)
        .at_most(30);
    flags.add("webhook-failure-policy-fail", fails_closed_,
              "Refuse new pods while the webhook does not answer");
    flags.add("webhook-labels", labels_,
              "Labels for the MutatingWebhookConfiguration, as key:value,key:value");
  }

  Result<> apply(const flags::FlagSet& flags, const Host&, Options& options) override {
    listener_.address.port = static_cast<std::uint16_t>(port_);
    if (tls_version_ == "tls1_3") listener_.policy.min_version = kube::TlsVersion::tls1_3;
    std::ranges::replace(ciphers_, ':', ',');
    for (const auto cipher : kube::split(ciphers_, ","))
      listener_.policy.ciphers.emplace_back(kube::trim(cipher));
    for (const auto& cipher : listener_.policy.ignored_ciphers()) {
      options.usage_problems.push_back(
          {fmt::format("--tls-ciphers: {:?} is unknown, insecure or not of TLS 1.2", cipher),
           "it is left out"});
    }
    settings_.rules = {max_boost_.value_or(kube::Quantity{})};
    if (auto& updater = options.settings.updater)
      updater->rules.max_cpu_boost = settings_.rules.max_cpu_boost;
    if (registers_) {
      if (by_url_ && (!url_host_.starts_with("https://") || host_of_url(url_host_).empty())) {
        return fail("--register-by-url needs a --webhook-address of the form https://HOST");
      }
      settings_.configuration = configuration(options);
    }
    if (is_all_in_one_) {
      if (auto chosen = choose_certificates(flags, options); !chosen) return chosen;
    }
    options.webhook = listener_;
    options.settings.webhook = settings_;
    return {};
  }

 private:
  /// Files are used if a flag names one, or if they are where upstream's manifests mount them.
  Result<> choose_certificates(const flags::FlagSet& flags, Options& options) {
    const auto is_set = [&](std::string_view name) { return flags.was_set(name); };
    const bool names_files =
        is_set("tls-cert-file") || is_set("tls-private-key") || is_set("client-ca-file");
    const bool asks_for_own = is_set("certificate-secret") || is_set("certificate-lifetime");
    if (asks_for_own && (names_files || !registers_)) {
      return fail(
          "--certificate-secret and --certificate-lifetime cannot be combined with certificate "
          "files or with --register-webhook=false");
    }
    std::error_code unreadable;
    const bool finds_files =
        std::filesystem::exists(listener_.files.certificate, unreadable) || unreadable;
    if (names_files || !registers_ || (finds_files && !asks_for_own)) return {};

    if (is_set("reload-cert"))
      options.notices.emplace_back("--reload-cert has no effect without certificate files");
    const auto& ns = options.settings.own_namespace;
    settings_.own_certificates = OwnCertificateSettings{
        .secret = {ns, secret_.empty()
                           ? name_for_installation("plumb-certificates", options.settings.scope)
                           : Name{secret_}},
        .host = by_url_ ? host_of_url(url_host_) : fmt::format("{}.{}.svc", service_, ns),
        .lifetime = lifetime_};
    return {};
  }

  kube::WebhookConfiguration configuration(Options& options) const {
    const auto& scope = options.settings.scope;
    kube::WebhookConfiguration made{
        .name = name_.empty() ? name_for_installation("vpa-webhook-config", scope) : Name{name_},
        .address = kube::ObjectKey{options.settings.own_namespace, Name{service_}},
        .service_port = static_cast<std::uint16_t>(service_port_),
        .timeout = std::chrono::seconds{timeout_seconds_},
        .fails_closed = fails_closed_,
        .only_namespace = scope.only_namespace,
        .listed_namespaces = scope.listed_namespaces,
        .ignored_namespaces = scope.ignored_namespaces,
        .honours_skip_label = is_all_in_one_,
        .installation = is_all_in_one_ ? options.settings.own_namespace : Name{}};
    if (by_url_)
      made.address = url_port_.empty() ? url_host_ : fmt::format("{}:{}", url_host_, url_port_);
    if (auto labels = parse_webhook_labels(labels_)) {
      made.labels = std::move(*labels);
    } else {
      options.usage_problems.push_back(
          {"--webhook-labels: " + labels.error().message, "no label is set"});
    }
    return made;
  }

  bool is_all_in_one_;
  WebhookSettings settings_;
  WebhookListenerOptions listener_{
      .files = {"/etc/tls-certs/serverCert.pem", "/etc/tls-certs/serverKey.pem"},
      .authority_file = "/etc/tls-certs/caCert.pem",
      .drain_time = 5s};
  std::int64_t port_ = 8000;
  std::string secret_;
  Duration lifetime_ = OwnCertificateSettings{}.lifetime;
  std::string tls_version_ = "tls1_2";
  std::string ciphers_;
  std::optional<kube::Quantity> max_boost_ = kube::Quantity{};
  bool registers_ = true;
  std::string name_;
  std::string service_ = "vpa-webhook";
  std::int64_t service_port_ = 443;
  bool by_url_ = false;
  std::string url_host_;
  std::string url_port_;
  std::int64_t timeout_seconds_;
  bool fails_closed_ = false;
  std::string labels_;
};

}  // namespace

FlagGroupPtr declare_webhook_flags(flags::FlagSet& flags, const Command& command) {
  return std::make_unique<WebhookFlags>(flags, command);
}

}  // namespace plumb

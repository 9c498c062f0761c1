#include "cli/common/human.hpp"
#include "cli/doctor/checks.hpp"
#include "kube/api/keyring.hpp"
#include "kube/base/base64.hpp"
#include "kube/base/json.hpp"
#include "kube/tls/certificates.hpp"
#include "kube/tls/pem.hpp"

namespace plumb::cli::doctor {
namespace {

using kube::Validity;

std::vector<Validity> validities_in(std::string_view pem) {
  std::vector<Validity> found;
  const auto list = kube::read_certificates(pem);
  found.reserve(list.certificates.size());
  for (const auto& one : list.certificates)
    found.push_back({kube::time_of(X509_get0_notBefore(one.get())), kube::expiry_of(one.get())});
  return found;
}

/// The first certificate of the chain. No other data in the Secret is decoded.
std::string serving_certificate_in(const kube::Json& secret, std::string_view key) {
  const auto data = secret["data"];
  const auto named = data[key];
  const auto chain = kube::decode_base64((named ? named : data["tls.crt"]).text()).value_or("");
  return chain.substr(0, chain.find("-----BEGIN", chain.find("-----END")));
}

Finding judge_serving_certificate(const Component& component, Time now, Api& api) {
  Finding elsewhere{Verdict::skipped,
                    "the serving certificate is in no known Secret; the metric "
                    "plumb_certificate_expiry_timestamp_seconds has its expiry"};
  if (component.certificate_secret.empty()) return elsewhere;
  const kube::ObjectKey key{component.ns(), component.certificate_secret};
  const auto remedy =
      fmt::format("Renew it, or find out why it was not renewed: {}", component.log_hint());
  const auto stored = api.get(kube::kinds::secret, key);
  if (!stored && stored.error().response.is_not_found()) {
    if (component.source == Component::Source::leases) return elsewhere;
    return {Verdict::failed, fmt::format("the Secret {} does not exist", key),
            fmt::format("Create it, or find out why it was not created: {}", component.log_hint())};
  }
  if (!stored) return unchecked("the serving certificate was not read", stored.error());
  const auto pem = kube::decode(*stored, [&](const kube::Json& secret) {
    return serving_certificate_in(secret, component.certificate_key);
  });
  return judge_certificates(fmt::format("the serving certificate in the Secret {}", key),
                            pem.value_or(""), now, remedy);
}

std::optional<Finding> judge_ca(const ClusterState& cluster, const Component& component) {
  if (!cluster.webhooks) return unchecked("the CA was not read", cluster.webhooks.error());
  const auto* const webhook = cluster.webhook_of(component);
  // Without a bundle, the API server uses its system's CAs, which may be enough for a URL.
  if (!webhook || (webhook->ca_bundle.empty() && webhook->service.name.empty()))
    return std::nullopt;
  return judge_certificates(
      fmt::format("the CA in the webhook configuration {}", webhook->name), webhook->ca_bundle,
      cluster.now,
      fmt::format(
          "Renew the CA and the serving certificate, or find out why they were not renewed: {}",
          component.log_hint()));
}

}  // namespace

Finding judge_certificates(std::string_view what, std::string_view pem, Time now,
                           std::string_view remedy) {
  const auto finding = [&](Verdict verdict, std::string_view state) {
    return Finding{verdict, fmt::format("{} {}", what, state),
                   std::string{verdict == Verdict::passed ? "" : remedy}};
  };
  const auto found = validities_in(pem);
  if (found.empty()) return finding(Verdict::failed, "is missing, or is not PEM");
  const auto [from, until] = std::ranges::max(found, {}, [&](const Validity& one) {
    return std::pair{one.from <= now && now < one.until, one.until};
  });
  if (now < from) return finding(Verdict::failed, "is not valid before " + kube::format_time(from));
  if (now >= until)
    return finding(Verdict::failed, fmt::format("expired {} ago", human(now - until)));
  // Whatever renews a certificate does so with about a third of its life left.
  const bool is_overdue = until - now < std::min<Duration>((until - from) / 5, 30 * 24h);
  return finding(is_overdue ? Verdict::warning : Verdict::passed,
                 fmt::format("expires in {}, at {}", human(until - now), kube::format_time(until)));
}

Findings check_certificates(const ClusterState& cluster, Api& api) {
  if (cluster.components.empty()) return {no_installation()};
  Findings findings;
  for (const auto& component : cluster.components) {
    if (!component.settings().webhook) continue;
    if (auto authority = judge_ca(cluster, component)) findings.push_back(std::move(*authority));
    findings.push_back(judge_serving_certificate(component, cluster.now, api));
  }
  if (findings.empty()) return {{Verdict::passed, "none is needed without a webhook"}};
  return findings;
}

}  // namespace plumb::cli::doctor

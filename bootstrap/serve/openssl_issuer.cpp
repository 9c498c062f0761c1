#include "bootstrap/serve/openssl_issuer.hpp"

namespace plumb {

Result<kube::ServingPair> OpensslIssuer::issue(Time now, Duration lifetime) const {
  // The clock of an API server or of another replica may be behind.
  const kube::Validity validity{now - 24h,
                                std::chrono::floor<std::chrono::seconds>(now + lifetime)};
  const auto authority = kube::make_authority("plumb " + kube::format_time(now), validity);
  if (!authority) return fail(authority.error());
  auto server = kube::issue_certificate(
      *authority, {.common_name = "plumb webhook", .hosts = {host_}, .validity = validity});
  if (!server) return fail(server.error());
  return kube::ServingPair{authority->certificate, std::move(server->certificate),
                           std::move(server->key), validity.until};
}

Result<Time> OpensslIssuer::verify(const kube::ServingPair& pair, Time now) const {
  return kube::verify_server({pair.certificate, pair.key}, pair.authority, host_, now);
}

Result<> OpensslIssuer::show(const kube::ServingPair& pair) {
  return identity_->use_pair({pair.certificate, pair.key});
}

}  // namespace plumb

#pragma once

#include <memory>
#include <string>

#include "actors/admission/serving_certificate.hpp"
#include "bootstrap/listeners/tls_identity.hpp"

namespace plumb {

class OpensslIssuer final : public actors::CertificateIssuer {
 public:
  OpensslIssuer(std::string host, kube::TlsPolicy policy)
      : host_(std::move(host)), identity_(listeners::TlsIdentity::blank(std::move(policy))) {}

  Result<kube::ServingPair> issue(Time now, Duration lifetime) const override;
  Result<Time> verify(const kube::ServingPair& pair, Time now) const override;
  Result<> show(const kube::ServingPair& pair) override;

  /// For the webhook's listener.
  const std::shared_ptr<listeners::TlsIdentity>& identity() const { return identity_; }

 private:
  std::string host_;
  std::shared_ptr<listeners::TlsIdentity> identity_;
};

}  // namespace plumb

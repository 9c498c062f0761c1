#pragma once

#include <string>

#include "kube/base/result.hpp"
#include "kube/client/endpoint.hpp"

namespace plumb::kube {

/// The PEM text that `TlsSettings` point to. What is not configured is empty.
struct TlsMaterial {
  std::string authority;
  std::string certificate;
  std::string key;

  bool operator==(const TlsMaterial&) const = default;
};

Result<TlsMaterial> read_tls_material(const TlsSettings& settings);

/// Whether all of it parses, and the key is the certificate's.
Result<> check_tls_material(const TlsMaterial& material);

}  // namespace plumb::kube

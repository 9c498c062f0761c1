#pragma once

#include <memory>
#include <string>

#include "bootstrap/listeners/http_server.hpp"
#include "bootstrap/listeners/tls_identity.hpp"
#include "kube/tls/certificates.hpp"
#include "tests/sandbox/files.hpp"

namespace plumb::sandbox {

/// A new certificate authority, with a pair that it has signed for servers on loopback.
class Authority {
 public:
  /// The files are named after `name`, and replace those of an earlier authority of that name.
  Authority(const Scratch& scratch, const std::string& name,
            std::vector<std::string> further_hosts = {});

  const std::string& certificate() const { return pair_.certificate; }
  const Path& certificate_file() const { return certificate_file_; }
  const kube::TlsFiles& serving() const { return serving_; }

  /// For loopback and `further_hosts`.
  kube::PemPair issue_server(const std::string& name,
                             std::vector<std::string> further_hosts = {}) const;
  kube::PemPair issue_client(const std::string& user, const std::string& group) const;

  /// An HTTPS server on a free port of loopback.
  std::unique_ptr<listeners::HttpServer> serve(listeners::HttpHandler handler) const;

 private:
  kube::PemPair pair_;
  Path certificate_file_;
  kube::TlsFiles serving_;
};

}  // namespace plumb::sandbox

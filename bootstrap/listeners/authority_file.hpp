#pragma once

#include "bootstrap/listeners/tls_identity.hpp"

namespace plumb::listeners {

/// The CA bundle with which clients verify a `TlsIdentity`. The certificate, key and CA files may
/// be renewed one at a time, so a working set is never replaced by one that does not verify.
class AuthorityFile {
 public:
  AuthorityFile(std::string path, const TlsIdentity& identity);

  /// As `TlsIdentity::reload`, and reads the bundle again too.
  Result<bool> reload(TlsIdentity& identity);

  /// The PEM, or why the file cannot be used as it is now.
  const Result<std::string>& bundle() const { return bundle_; }

 private:
  Result<std::string> read() const;
  void adopt(Result<std::string> found, const TlsIdentity& identity);

  std::string path_;
  Result<std::string> bundle_;
  /// The last usable bundle.
  std::string in_use_;
};

}  // namespace plumb::listeners

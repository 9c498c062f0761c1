#pragma once

#include "bootstrap/listeners/tls_identity.hpp"

namespace plumb::listeners {

/// The CA bundle by which clients verify a `TlsIdentity`. The three files may be renewed one after
/// the other, so a set that works is never given up for one that does not.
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
  /// The last that could be used.
  std::string in_use_;
};

}  // namespace plumb::listeners

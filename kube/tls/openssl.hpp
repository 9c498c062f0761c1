#pragma once

#include <memory>
#include <string>
#include <system_error>

#include <openssl/err.h>

namespace plumb::kube {

template <auto Free>
struct FreeWith {
  void operator()(auto* object) const { Free(object); }
};

/// `Owned<X509, X509_free>`
template <class T, auto Free>
using Owned = std::unique_ptr<T, FreeWith<Free>>;

/// Why this thread's last OpenSSL call failed. Clears the record.
inline std::string take_openssl_error() {
  const auto error = ERR_peek_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(error)) return std::generic_category().message(ERR_GET_REASON(error));
  const char* reason = ERR_reason_error_string(error);
  return reason ? reason : "unknown cause";
}

/// Without it OpenSSL would ask the terminal about an encrypted key.
inline int refuse_passphrase(char*, int, int, void*) { return -1; }

}  // namespace plumb::kube

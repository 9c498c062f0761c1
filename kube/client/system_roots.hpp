#pragma once

#include <optional>
#include <string>

#include "kube/base/result.hpp"

namespace plumb::kube {

/// The CAs to trust if none is configured. As in Go, they come from `SSL_CERT_FILE` and from every
/// file in the folders of `SSL_CERT_DIR`. Each variable replaces only its own default. libcurl
/// ignores both variables, and reads only the files of a folder that are named by a hash.
class SystemRoots {
 public:
  /// Reads the CAs at the first call. Fails if there are none.
  const Result<std::string>& pem();

 private:
  std::optional<Result<std::string>> pem_;
};

}  // namespace plumb::kube

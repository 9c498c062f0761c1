#pragma once

#include <optional>
#include <string>

#include "kube/base/result.hpp"

namespace plumb::kube {

/// The authorities to trust where none is configured, found as Go finds them: in `SSL_CERT_FILE`,
/// and in every file of the folders in `SSL_CERT_DIR`. Each variable replaces its own default only.
/// libcurl heeds neither, and reads only those files of a folder that are named by a hash.
class SystemRoots {
 public:
  /// Reads them at the first call. Fails if there is not one.
  const Result<std::string>& pem();

 private:
  std::optional<Result<std::string>> pem_;
};

}  // namespace plumb::kube

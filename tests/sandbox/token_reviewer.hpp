#pragma once

#include <map>
#include <mutex>
#include <string>

#include "tests/sandbox/authority.hpp"
#include "tests/sandbox/client.hpp"

namespace plumb::sandbox {

/// One token of a service account. RBAC sees the account; the audit log also tells tokens apart.
struct Identity {
  std::string token;
  std::string credential;
};

/// Issues tokens, and is the API server's authentication webhook for them. Each token's user has a
/// UID of its own, which the audit log of every version records. Safe between threads.
class TokenReviewer {
 public:
  explicit TokenReviewer(const Authority& authority);

  std::uint16_t port() const { return server_->port(); }

  Identity issue(const kube::ObjectKey& account);

 private:
  Document answer(Document review) const;

  mutable std::mutex mutex_;
  std::map<std::string, Document> users_by_token_;
  std::unique_ptr<listeners::HttpServer> server_;
};

}  // namespace plumb::sandbox

#include "tests/sandbox/token_reviewer.hpp"

#include <random>

namespace plumb::sandbox {
namespace {

std::string random_token() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

}  // namespace

TokenReviewer::TokenReviewer(const Authority& authority)
    : server_(authority.serve(
          [this](const listeners::HttpRequest& request, const listeners::Respond& respond) {
            const auto review = Document::parse(request.body, nullptr, false);
            if (field(review, "/spec/token").is_string()) {
              respond({.content_type = "application/json", .body = answer(review).dump()});
            } else {
              respond({.status = 400});
            }
          })) {}

Identity TokenReviewer::issue(const kube::ObjectKey& account) {
  const std::scoped_lock lock{mutex_};
  Identity identity{.token = random_token(),
                    .credential = fmt::format("{}-{}", account.name, users_by_token_.size())};
  users_by_token_[identity.token] = {
      {"username", fmt::format("system:serviceaccount:{}:{}", account.ns, account.name)},
      {"uid", identity.credential},
      {"groups", {"system:serviceaccounts", "system:serviceaccounts:" + account.ns.str()}}};
  return identity;
}

Document TokenReviewer::answer(Document review) const {
  const std::scoped_lock lock{mutex_};
  const auto user = users_by_token_.find(review["spec"]["token"]);
  review["status"] = {{"authenticated", user != users_by_token_.end()}};
  if (user != users_by_token_.end()) review["status"]["user"] = user->second;
  return review;
}

}  // namespace plumb::sandbox

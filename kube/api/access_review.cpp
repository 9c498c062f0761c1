#include "kube/api/access_review.hpp"

#include "kube/api/encode.hpp"
#include "kube/base/json.hpp"

namespace plumb::kube {
namespace {

nlohmann::json review_of(const Access& access) {
  nlohmann::json review;
  auto& attributes = review["spec"]["resourceAttributes"];
  attributes["verb"] = access.verb;
  attributes["group"] = access.kind->group;
  attributes["resource"] = access.kind->plural;
  attributes["subresource"] = access.subresource;
  attributes["namespace"] = access.object.ns.view();
  attributes["name"] = access.object.name.view();
  return review;
}

}  // namespace

std::string encode_access_review(const Access& access, const ObjectKey& account) {
  auto review = review_of(access);
  auto& spec = review["spec"];
  spec["user"] = fmt::format("system:serviceaccount:{}:{}", account.ns, account.name);
  spec["groups"] = std::vector<std::string>{"system:authenticated", "system:serviceaccounts",
                                            fmt::format("system:serviceaccounts:{}", account.ns)};
  return to_text(review);
}

std::string encode_own_access_review(const Access& access) { return to_text(review_of(access)); }

bool access_is_allowed(std::string_view answer) {
  return decode(answer, [](const Json& review) { return review["status"]["allowed"].flag(); })
      .value_or(false);
}

}  // namespace plumb::kube

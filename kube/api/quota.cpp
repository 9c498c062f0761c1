#include "kube/api/quota.hpp"

#include "kube/api/json.hpp"

namespace plumb::kube {
namespace {

Requirements decode_quota_amounts(const Json& amounts) {
  Requirements read;
  for (const auto resource : all_resources) {
    const auto name = name_of(resource);
    // `cpu` is an older spelling of `requests.cpu`. With both, the lower one binds.
    const auto bare = amounts[name].quantity();
    const auto prefixed = amounts[fmt::format("requests.{}", name)].quantity();
    read.requests[resource] =
        bare && prefixed ? std::min(bare, prefixed) : std::max(bare, prefixed);
    read.limits[resource] = amounts[fmt::format("limits.{}", name)].quantity();
  }
  return read;
}

}  // namespace

Quota decode_quota(const Json& object) {
  // The API server enforces the bounds in the status, which may lag those in the spec.
  Quota quota{.meta = object["metadata"].metadata(),
              .hard = decode_quota_amounts(object["status"]["hard"]),
              .used = decode_quota_amounts(object["status"]["used"])};
  for (const auto scope : object["spec"]["scopes"].items()) quota.scopes.push_back({scope.name()});
  for (const auto term : object["spec"]["scopeSelector"]["matchExpressions"].items()) {
    const auto op = term["operator"].text();
    Quota::Scope scope{.name = term["scopeName"].name(),
                       .is_negated = op == "NotIn" || op == "DoesNotExist"};
    for (const auto value : term["values"].items()) scope.classes.push_back(value.name());
    quota.scopes.push_back(std::move(scope));
  }
  return quota;
}

}  // namespace plumb::kube

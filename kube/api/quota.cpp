#include "kube/api/quota.hpp"

#include <algorithm>
#include <set>

#include "kube/base/json.hpp"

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

std::vector<Quota::ExceededLimit> decode_exceeded_limits(const Json& status) {
  std::vector<Quota::ExceededLimit> exceeded_limits;
  for (const auto line : status["hard"].fields()) {
    const auto key = line.key();
    if (resource_named(key.substr(key.find('.') + 1))) continue;
    const auto hard = line.quantity();
    if (hard && status["used"][key].quantity() > hard)
      exceeded_limits.push_back({Name{key}, *hard});
  }
  return exceeded_limits;
}

void add_other_claims(const Json& container, std::set<std::string>& lines) {
  for (const auto* const side : {"requests", "limits"}) {
    for (const auto claim : container["resources"][side].fields()) {
      if (!resource_named(claim.key())) lines.insert(fmt::format("{}.{}", side, claim.key()));
    }
  }
}

}  // namespace

Quota decode_quota(const Json& object) {
  // The API server enforces the bounds in the status, which may lag those in the spec.
  Quota quota{.meta = decode_metadata(object["metadata"]),
              .hard = decode_quota_amounts(object["status"]["hard"]),
              .used = decode_quota_amounts(object["status"]["used"]),
              .exceeded_limits = decode_exceeded_limits(object["status"])};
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

Name other_claims_text(const Json& pod_spec) {
  std::set<std::string> lines;
  for (const auto* const list : {"containers", "initContainers"}) {
    for (const auto container : pod_spec[list].items()) add_other_claims(container, lines);
  }
  return lines.empty() ? Name{} : Name{fmt::to_string(fmt::join(lines, ","))};
}

bool draws_on(const Name& other_claims, const Quota::ExceededLimit& exceeded_limit) {
  const auto line = exceeded_limit.line.view();
  if (line == "pods" || line == "count/pods") return true;
  const auto older_spelling_of = fmt::format("requests.{}", line);
  return std::ranges::any_of(split(other_claims.view(), ","), [&](std::string_view claim) {
    return claim == line || claim == older_spelling_of;
  });
}

}  // namespace plumb::kube

#include "tests/actors/model/rbac_check.hpp"

namespace plumb::model {
namespace {

std::string_view rbac_verb_of(const Call& call) {
  if (call.method == kube::Method::get) {
    if (call.is_watch()) return "watch";
    return call.address.name.empty() ? "list" : "get";
  }
  if (call.method == kube::Method::post) return "create";
  if (call.method == kube::Method::put) return "update";
  return call.method == kube::Method::patch ? "patch" : "delete";
}

/// RBAC takes the name of a list or a watch from its field selector.
std::string rbac_name_of(const Call& call) {
  constexpr std::string_view by_name = "metadata.name=";
  const auto selector = call.parameter("fieldSelector");
  return selector.starts_with(by_name) ? selector.substr(by_name.size()) : call.address.name;
}

/// Unlike in RBAC, the group `*` matches only custom kinds. It would otherwise hide a missing rule.
bool is_about(const kube::Kind& kind, const Call& call) {
  if (kind.group == "*")
    return call.group.find('.') != std::string::npos && !call.group.ends_with(".k8s.io");
  return kind.group == call.group &&
         (kind.plural == "*" || call.concerns(kind) || call.reads_usage());
}

}  // namespace

void RbacCheck::check(const Call& call) {
  const auto& plural = call.address.plural;
  const bool is_for_prometheus =
      plural.starts_with("query") || plural.starts_with("label") || plural == "series";
  if (call.is_discovery() || is_for_prometheus) return;
  const auto verb = rbac_verb_of(call);
  const auto name = rbac_name_of(call);
  const auto allows = [&](const RbacRule& rule) {
    return is_about(*rule.kind, call) && rule.subresource == call.subresource &&
           std::ranges::count(rule.verbs, verb) > 0 &&
           (rule.object.ns.empty() || rule.object.ns.view() == call.address.ns) &&
           (rule.object.name.empty() || rule.object.name.view() == name);
  };
  if (std::ranges::any_of(rules_, allows)) return;
  unlisted_.insert(fmt::format("{} {}{}{} {}/{}", verb, plural, call.subresource.empty() ? "" : "/",
                               call.subresource, call.address.ns, name));
}

}  // namespace plumb::model

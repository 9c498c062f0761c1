#include "sizing/inventory/scope.hpp"

#include <algorithm>

namespace plumb::sizing {

kube::Condition applied_by_mark(const Name& recommender) {
  return {.type = Name{applied_by_condition},
          .status = Name{"True"},
          .reason = Name{"NamedInstallation"},
          .message =
              Name{fmt::format("plumb run --recommender-name={} sizes these pods", recommender)}};
}

bool Scope::covers(const Name& ns) const {
  return (only_namespace.empty() || ns == only_namespace) &&
         (listed_namespaces.empty() || std::ranges::count(listed_namespaces, ns) > 0) &&
         std::ranges::count(ignored_namespaces, ns) == 0;
}

bool Scope::recommends_for(const kube::Vpa& vpa) const {
  const auto& wanted = vpa.spec.recommenders;
  return wanted.empty() ? recommender == default_recommender
                        : std::ranges::count(wanted, recommender) > 0;
}

bool Scope::applies(const kube::Vpa& vpa) const {
  if (is_self_contained) return recommends_for(vpa);
  // A mark left behind by a recommender that the VPA no longer names means nothing.
  return std::ranges::none_of(vpa.spec.recommenders, [&](const Name& name) {
    return std::ranges::any_of(vpa.status.conditions, [&](const kube::Condition& condition) {
      return condition.type == applied_by_condition &&
             condition.message == applied_by_mark(name).message;
    });
  });
}

}  // namespace plumb::sizing

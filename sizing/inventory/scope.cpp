#include "sizing/inventory/scope.hpp"

#include "sizing/base/condition_state.hpp"
#include "sizing/base/conditions.hpp"

namespace plumb::sizing {

kube::Condition applied_by_mark(const Name& recommender) {
  // Keep this wording while a default installation of the first release may run in the same
  // cluster. It compares the text, and would otherwise size these pods too.
  return condition("AppliedByRecommender", true, "NamedInstallation",
                   fmt::format("plumb run --recommender-name={} sizes these pods", recommender),
                   encode_recommender(recommender));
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
  const auto& named = vpa.spec.recommenders;
  const auto* const mark = find_condition(vpa.status, "AppliedByRecommender");
  if (!mark || named.empty()) return true;
  // The condition is outdated if the VPA no longer names the recommender that set it. If its state
  // cannot be read, leave the pods alone: two updaters must never size the same pods.
  const auto recommender = recommender_in(*mark);
  return recommender && std::ranges::count(named, *recommender) == 0;
}

}  // namespace plumb::sizing

#include "sizing/pod/ruled_limit.hpp"

#include "sizing/base/amounts.hpp"
#include "sizing/base/exact.hpp"
#include "sizing/limits/violation.hpp"
#include "sizing/pod/floors.hpp"

namespace plumb::sizing {
namespace {

/// Its requests must go on equalling its limits.
RuledLimit for_resize_of_guaranteed_pod(const LimitRule& rule, const LimitSubject& subject) {
  if (rule == LimitRule{LimitRule::Type::formula}) return {};
  return {.least = rule.type == LimitRule::Type::keep ? subject.stated : Amount{},
          .note = SizeNote::limit_awaits_new_pod};
}

/// A limit that a later pod will lose is not lowered. One that has to stay keeps its ratio.
RuledLimit for_removal(const LimitSubject& subject, const NamespaceLimits& limits) {
  if (subject.own.value <= 0) return {};
  // A container that is not sized keeps its limit, which alone may be below the pod's minimum.
  if (limits.demands_limit(subject.resource) || limits.pod.min[subject.resource])
    return {.note = SizeNote::limit_rule_forbidden};
  RuledLimit ruled{.least = subject.own, .frees_request = true, .is_removed = true};
  if (!subject.is_new) ruled.note = SizeNote::limit_awaits_new_pod;
  return ruled;
}

}  // namespace

RuledLimit ruled_limit(const LimitRule& rule, const LimitSubject& subject,
                       const NamespaceLimits& limits) {
  using enum LimitRule::Type;
  if (rule.type == ratio) return {};
  if (subject.is_resized && qos_class(subject.pod) == QosClass::guaranteed)
    return for_resize_of_guaranteed_pod(rule, subject);
  if (rule.type == none) return for_removal(subject, limits);
  // A pod without a limit is older than such a LimitRange. Its replacement gets the default.
  if (subject.own.value <= 0 && (rule.type == keep || limits.demands_limit(subject.resource)))
    return {};
  if (rule.type == keep) {
    return {.formula = LimitFormula{},
            .least = subject.stated.value > 0 ? subject.stated : subject.own,
            .frees_request = true};
  }
  return {.formula = rule.formula,
          .frees_request = true,
          .binds_request = true,
          .may_change_qos = !subject.is_resized};
}

Amount limit_for_request(Amount request, const kube::Allocation& had, const LimitRule& rule) {
  using enum LimitRule::Type;
  if (had.limit.value <= 0) return {};
  if (had.request == had.limit) return request;
  if (rule.type == formula) return rule.formula.limit_for(request);
  if (rule.type != ratio || had.request.value <= 0) return std::max(had.limit, request);
  const auto limit = saturated(WideAmount{had.limit.value} * request.value / had.request.value);
  return std::min(limit, largest_estimate);
}

bool is_same_limit(Resource resource, Amount a, Amount b) {
  constexpr PerResource<Amount> slack{{1}, {1 << 20}};
  const auto [low, high] = std::minmax(a, b);
  return is_about_within(high, low) || high <= plus(low, slack[resource]);
}

bool breaks_rule(Resource resource, const RuledLimit& ruled, const ContainerFit& fit,
                 const kube::Allocation& has, const kube::Allocation& wanted) {
  if (!ruled.formula) return false;
  if (has.limit.value <= 0) return true;
  const auto obeys = [&](const kube::Allocation& size) {
    SizeNotes unused;
    const auto limit = fit.limit_for(kube::quantity_of(resource, size.request), unused);
    return limit && is_same_limit(resource, size.limit,
                                  std::max(kube::amount_of(resource, *limit), ruled.least));
  };
  if (obeys(has)) return false;
  return obeys(wanted) || is_large_decrease(has.limit, wanted.limit) ||
         is_large_decrease(wanted.limit, has.limit);
}

}  // namespace plumb::sizing

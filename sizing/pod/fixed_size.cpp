#include "sizing/pod/fixed_size.hpp"

#include "sizing/base/amounts.hpp"

namespace plumb::sizing {
namespace {

/// Zero leaves the container's limit as it is.
Amount limit_beside(const kube::Allocation& fixed, const ResourceFloors& floors,
                    const FixedSubject& subject) {
  const bool has_limit = subject.own_limit.value > 0;
  if (!subject.sets_limit) return {};
  if (fixed.limit.value > 0) return has_limit || floors.ruled.formula ? fixed.limit : Amount{};
  if (!has_limit) return {};
  if (subject.rule.type == LimitRule::Type::none) return std::max(subject.own_limit, fixed.request);
  // A resize cannot remove a limit.
  if (floors.ratio.limit.value <= 0) return no_limit[subject.resource];
  return limit_for_request(fixed.request, floors.ratio, subject.rule);
}

}  // namespace

void fix_size(ResourceFloors& floors, FixedSize fixed, const FixedSubject& subject) {
  auto& [request, limit] = fixed.size;
  floors.ruled.is_removed &= limit.value <= 0 && request.value > 0;
  if (request.value > 0) {
    limit = limit_beside(fixed.size, floors, subject);
    const bool is_increased = floors.request.amount > request;
    if (is_increased) {
      request = floors.request.amount;
      fixed.why = SizeNote::kept_for_increase;
    }
    if (limit.value > 0) {
      limit = std::max(
          {limit, request, floors.limit.amount, is_increased ? floors.ratio.limit : Amount{}});
    }
  }
  floors.fixed = fixed;
}

}  // namespace plumb::sizing

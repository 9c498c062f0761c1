#include "sizing/limits/namespace_limits.hpp"

#include <functional>

namespace plumb::sizing {
namespace {

template <class Tighter>
void tighten(kube::ResourceList& bounds, const kube::ResourceList& others, Tighter tighter) {
  for (const auto resource : all_resources) {
    const auto& other = others[resource];
    auto& bound = bounds[resource];
    if (other && !other->is_zero() && (!bound || tighter(*other, *bound))) bound = other;
  }
}

}  // namespace

NamespaceLimits effective_limits(std::span<const kube::LimitRangePtr> ranges) {
  NamespaceLimits limits;
  for (const auto& range : ranges) {
    for (const auto& item : range->items) {
      const bool for_pods = item.type == kube::LimitRangeItem::Type::pod;
      auto& bounds = for_pods ? limits.pod : limits.container;
      tighten(bounds.min, item.min, std::greater{});
      tighten(bounds.max, item.max, std::less{});
      tighten(bounds.max_ratio, item.max_limit_request_ratio, std::less{});
      if (for_pods) continue;
      tighten(limits.default_limit, item.default_limit, std::less{});
      tighten(limits.default_request, item.default_request, std::less{});
    }
  }
  return limits;
}

}  // namespace plumb::sizing

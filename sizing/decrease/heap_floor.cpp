#include "sizing/decrease/heap_floor.hpp"

#include "sizing/base/amounts.hpp"
#include "sizing/decrease/templates.hpp"

namespace plumb::sizing {

kube::Heap heap_of(const kube::Container& container, const VpaView& view) {
  const auto& declared = view.settings->decreases.heaps;
  const auto found = declared.find(container.name);
  return found == declared.end() ? container.heap : found->second;
}

std::optional<Amount> limit_read_at_start(const kube::Pod& pod, const kube::Container& container,
                                          const VpaView& view) {
  if (!heap_of(container, view).follows_limit || container.restarts_on_resize.memory ||
      !resizes_pods(view.vpa->spec.mode()) || !container.current().limits.memory) {
    return std::nullopt;
  }
  if (container.limit_at_start.value > 0) return container.limit_at_start;
  const auto stated = template_of(pod, container, view).memory.limit;
  return stated.value > 0 ? std::optional{stated} : std::nullopt;
}

kube::Allocation heap_floor(const kube::Heap& heap, Amount limit, const kube::Allocation& stated) {
  constexpr std::int64_t least_beside_heap = std::int64_t{128} << 20;
  kube::Allocation needed{std::max(heap.bytes, times(limit, heap.share_of_limit))};
  if (const auto bytes = heap.bytes.value; bytes > 0)
    needed.limit = {bytes + std::max((bytes + 3) / 4, least_beside_heap)};
  return {std::min(needed.request, stated.request), std::min(needed.limit, stated.limit)};
}

}  // namespace plumb::sizing

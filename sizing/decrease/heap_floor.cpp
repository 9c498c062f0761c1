#include "sizing/decrease/heap_floor.hpp"

#include "sizing/base/amounts.hpp"
#include "sizing/decrease/templates.hpp"

namespace plumb::sizing {
namespace {

constexpr std::int64_t least_beside_heap = std::int64_t{128} << 20;

}  // namespace

kube::Heap heap_of(const kube::Container& container, const VpaView& view) {
  const auto& declared = view.settings->decreases.heaps;
  const auto found = declared.find(container.name);
  return found == declared.end() ? container.heap : found->second;
}

std::optional<LimitRead> limit_read_at_start(const kube::Pod& pod, const kube::Container& container,
                                             const VpaView& view) {
  if (!heap_of(container, view).follows_limit || container.restarts_on_resize.memory ||
      !resizes_pods(view.vpa->spec.mode()) || !container.current().limits.memory) {
    return std::nullopt;
  }
  const auto own = kube::memory_size(container.current()).limit;
  auto first = container.limit_at_start;
  if (first.value <= 0) first = template_of(pod, container, view).memory.limit;
  if (first.value <= 0) first = own;
  if (!container.is_limit_at_start_unsure) return LimitRead{first, first};
  return LimitRead{std::min(first, own), std::max(first, own)};
}

Amount limit_after_kill(Amount limit) {
  return std::max(times(limit, 1.5), plus(limit, {least_beside_heap}));
}

kube::Allocation heap_floor(const kube::Heap& heap, Amount limit, const kube::Allocation& stated) {
  kube::Allocation needed{std::max(heap.bytes, times(limit, heap.share_of_limit))};
  if (const auto bytes = heap.bytes.value; bytes > 0)
    needed.limit = {bytes + std::max((bytes + 3) / 4, least_beside_heap)};
  return {std::min(needed.request, stated.request), std::min(needed.limit, stated.limit)};
}

}  // namespace plumb::sizing

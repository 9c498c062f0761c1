#include "sizing/decrease/recent_use.hpp"

#include <limits>

#include "sizing/base/exact.hpp"
#include "sizing/decrease/templates.hpp"

namespace plumb::sizing {
namespace {

/// CPU is exact up to this many millicores, and rounded up to a step above.
constexpr std::int64_t exact_cpu = 32'768;
constexpr std::int64_t cpu_step = 128;
constexpr std::int64_t kibibyte_size = 1024;

std::uint16_t pack_cpu(Amount cpu) {
  const auto above = std::max<std::int64_t>(cpu.value - exact_cpu, 0);
  const auto packed = 1 + (cpu.value - above) + (above + cpu_step - 1) / cpu_step;
  return static_cast<std::uint16_t>(std::clamp<std::int64_t>(packed, 1, 65'535));
}

Amount unpack_cpu(std::uint16_t packed) {
  const auto above = std::max<std::int64_t>(packed - 1 - exact_cpu, 0);
  return {packed - 1 - above + above * cpu_step};
}

std::uint32_t pack_memory(Amount memory) {
  return static_cast<std::uint32_t>(std::clamp<std::int64_t>(
      2 + (memory.value - 1) / kibibyte_size, 1, std::numeric_limits<std::uint32_t>::max()));
}

/// The cell of a ring that holds that many periods since the epoch.
template <class Ring>
auto& cell_of(Ring& ring, std::int64_t periods) {
  return ring[static_cast<std::size_t>(periods) % ring.size()];
}

template <class Ring>
void clear_until(Ring& ring, std::int64_t last, std::int64_t next) {
  for (auto at = std::max(last + 1, next - std::ssize(ring)); at <= next; ++at)
    cell_of(ring, at) = 0;
}

bool is_pinned(const kube::Pod& pod, const kube::Container& container, Amount used, Time at) {
  // Many programs use all the CPU that they get while they start.
  constexpr Duration longest_start = 10min;
  const auto limit = size_in_force(pod, container).cpu.limit;
  return (pod.ready_since || at - start_of(pod) > longest_start) && limit.value > 0 &&
         100 * WideAmount{used.value} >= 95 * WideAmount{limit.value};
}

}  // namespace

PodId slot_of(const kube::Pod& pod) {
  return pod.pinned_to.empty() ? id_of(pod) : kube::pod_id(pod.pinned_to.view());
}

bool keeps_slot(const kube::Pod& pod) {
  // Like a StatefulSet, many operators make a pod again under the same name.
  const auto* const owner = pod.controller ? kube::builtin_kind(*pod.controller) : nullptr;
  return !pod.pinned_to.empty() || owner == &kube::kinds::stateful_set ||
         (!owner && pod.has_fixed_name);
}

Amount limit_with_room(Amount used) { return saturated((WideAmount{used.value} * 100 + 84) / 85); }

kube::Allocations PodUse::floor() const {
  kube::Allocations least;
  for (const auto resource : all_resources) {
    if (used[resource]) least[resource] = {*used[resource], limit_with_room(*used[resource])};
  }
  return least;
}

Amount RecentUse::peak_of(const Name& container) const {
  const auto found = std::ranges::find(peaks, container, &std::pair<Name, Amount>::first);
  return found == peaks.end() ? Amount{} : found->second;
}

void UseWindows::Window::advance_to(Minute minute) {
  if (minute <= last) return;
  clear_until(cpu, last.time_since_epoch() / 1min, minute.time_since_epoch() / 1min);
  clear_until(memory, last.time_since_epoch() / 10min, minute.time_since_epoch() / 10min);
  last = minute;
}

PodUse UseWindows::Window::summary() const {
  PodUse use{.slot = slot, .container = container, .covers_whole_hour = last - first >= 1h};
  auto sorted = cpu;
  auto* const end = std::ranges::remove(sorted, 0).begin();
  if (const auto readings = end - sorted.begin(); readings > 0) {
    auto* const ninetieth = sorted.begin() + (9 * readings + 9) / 10 - 1;
    std::nth_element(sorted.begin(), ninetieth, end);
    use.used.cpu = unpack_cpu(*ninetieth);
  }
  if (const auto peak = std::ranges::max(memory); peak > 0)
    use.used.memory = Amount{(peak - 1) * kibibyte_size};
  return use;
}

UseWindows::Trend UseWindows::add(const kube::Pod& pod, const kube::Container& container,
                                  const Sample& sample) {
  const auto slot = slot_of(pod);
  const auto minute = std::chrono::floor<Minute::duration>(sample.at);
  auto* window = find_in_slot(windows_, slot, container.name);
  if (!window) {
    // Most workloads have a few pods, and doubling would leave a quarter of the room unused.
    if (windows_.size() < 16) windows_.reserve(windows_.size() + 1);
    window = &*windows_.insert(std::ranges::lower_bound(windows_, slot, {}, &Window::slot),
                               {.slot = slot,
                                .container = container.name,
                                .first = minute,
                                .last = minute,
                                .keeps_slot = keeps_slot(pod)});
  }
  window->advance_to(minute);
  // A node's clock may be far behind, and its readings are still the latest.
  const auto latest = window->last.time_since_epoch();
  Trend trend{window->last_memory};
  if (const auto& memory = sample.used.memory) {
    auto& peak = cell_of(window->memory, latest / 10min);
    peak = std::max(peak, pack_memory(*memory));
    window->last_memory = memory;
  }
  if (const auto& cpu = sample.used.cpu) {
    auto& highest = cell_of(window->cpu, latest / 1min);
    highest = std::max(highest, pack_cpu(*cpu));
    if (is_pinned(pod, container, *cpu, sample.at))
      trend.pinned_readings = window->pinned_readings + 1;
    window->pinned_readings = static_cast<std::uint8_t>(std::min(trend.pinned_readings, 100));
  }
  return trend;
}

std::vector<PodUse> UseWindows::summarize(const VpaView& view, Time now) {
  const PodIds is_present{view};
  std::vector<PodUse> all;
  all.reserve(windows_.size());
  for (auto& window : windows_) window.advance_to(std::chrono::floor<Minute::duration>(now));
  std::erase_if(windows_, [&](const Window& window) {
    return std::ranges::max(window.cpu) + std::ranges::max(window.memory) == 0 ||
           !(window.keeps_slot || is_present(window.slot));
  });
  for (const auto& window : windows_) all.push_back(window.summary());
  return all;
}

}  // namespace plumb::sizing

#include "sizing/decrease/rescues.hpp"

#include "kube/base/readable.hpp"
#include "sizing/base/amounts.hpp"
#include "sizing/decrease/change_tracker.hpp"
#include "sizing/decrease/floor_finder.hpp"
#include "sizing/decrease/heap_floor.hpp"
#include "sizing/decrease/templates.hpp"
#include "sizing/decrease/trial_pods.hpp"

namespace plumb::sizing {
namespace {

using kube::Allocation;

constexpr Duration rescue_lasts = 24h;
constexpr std::size_t most_rescues_a_day = 3;
/// Keeps the record far below the API server's limit on annotations.
constexpr std::size_t most_rescued_pods = 512;

/// A process that starts takes its usual memory quickly, and then stops growing.
bool is_starting(const kube::Pod& pod, const kube::Container& container, Time now) {
  constexpr Duration refill_takes = 2min;
  return !pod.ready_since || (pod.restarts > 0 && now - *pod.ready_since < refill_takes) ||
         (container.oom_kill && now - container.oom_kill->finished < refill_takes);
}

class Rescuer {
 public:
  Rescuer(const KeeperStep& step, const kube::Pod& pod, const kube::Container& container)
      : step_(step), pod_(pod), container_(container), has_(size_in_force(pod, container)) {}

  void check_memory(Amount used, std::optional<Amount> before) {
    const auto& [request, limit] = has_.memory;
    if (!is_about_to_be_killed(used, before) || !may_rescue(Resource::memory) ||
        heap_of(container_, step_.view).follows_limit) {
      return;
    }
    if (const auto* const known = stored(); known && known->rescues.size() >= most_rescues_a_day)
      return;
    const auto more = [](Amount amount) { return Amount{amount.value + (amount.value + 3) / 4}; };
    give(Resource::memory,
         {more(std::min(request, largest_estimate)), more(std::min(limit, largest_estimate))},
         fmt::format("uses {} of its memory limit of {}, and is growing",
                     kube::readable(Resource::memory, used),
                     kube::readable(Resource::memory, limit)));
  }

  void check_cpu(int pinned_readings) {
    const auto& record = step_.record;
    // A trial pod waits for the trial's verdict, which restores its whole size.
    const bool is_tried = record.trial && is_trial_pod(pod_, *record.trial);
    if (pinned_readings < (is_tried ? 5 : 3) || !may_rescue(Resource::cpu)) return;
    const auto& name = container_.name;
    for (const auto& earlier : {record.proven.of(name), record.earlier.of(name),
                                template_of(pod_, container_, step_.view)}) {
      if (is_about_within(earlier.cpu.limit, has_.cpu.limit)) continue;
      give(Resource::cpu, earlier.cpu,
           "stays at its CPU limit of " + kube::readable(Resource::cpu, has_.cpu.limit));
      return;
    }
  }

 private:
  bool is_about_to_be_killed(Amount used, std::optional<Amount> before) const {
    const auto limit = has_.memory.limit;
    if (!before || used <= *before) return false;
    return used >= times(limit, 0.9) ||
           (used.value + 2 * (used.value - before->value) >= limit.value &&
            !is_starting(pod_, container_, step_.now));
  }

  kube::PodFloor* stored() const {
    return find_in_slot(step_.record.rescued_pods, slot_of(pod_), container_.name);
  }

  bool may_rescue(Resource resource) const {
    const auto& view = step_.view;
    const auto* const known = stored();
    const bool is_under_way = known && known->size[resource].limit > has_[resource].limit;
    return has_[resource].limit.value > 0 && !is_under_way &&
           !view.is_paused_or_pinned(step_.now) && resizes_pods(view.vpa->spec.mode()) &&
           view.server.can_resize(pod_) && !container_.restarts_on_resize[resource] &&
           view.settings->limits[resource].type != LimitRule::Type::keep &&
           !view.settings->recommender.is_sized_by_rule_only(container_.name, resource) &&
           (known || step_.record.rescued_pods.size() < most_rescued_pods);
  }

  /// Zero if Plumb does not set that limit.
  Allocation within_caps(Resource resource, const Allocation& wanted) const {
    const auto& view = step_.view;
    const auto index = static_cast<std::size_t>(&container_ - pod_.containers.data());
    auto floors = FloorFinder{view, step_.now, nullptr, &step_.record}.for_running_pod(pod_);
    floors.at(index)[resource].raise(wanted, SizeNote::rescued);
    const auto size =
        size_pod(pod_, view.vpa->spec, view.vpa->recommendation(), *view.limits, floors);
    const auto sized = std::ranges::find(size.containers, index, &ContainerSize::index);
    if (sized == size.containers.end()) return {};
    const auto capped = kube::allocations_of(sized->wanted)[resource];
    return {std::min(capped.request, wanted.request), std::min(capped.limit, wanted.limit)};
  }

  void give(Resource resource, const Allocation& wanted, std::string_view why) {
    const auto size = within_caps(resource, wanted);
    if (is_about_within(size.limit, has_[resource].limit)) return;
    auto* entry = stored();
    if (auto& all = step_.record.rescued_pods; !entry) {
      const auto place = std::ranges::lower_bound(all, slot_of(pod_), {}, &kube::PodFloor::slot);
      entry = &*all.insert(place, {slot_of(pod_), container_.name});
    }
    entry->size[resource] = size;
    entry->at = step_.now;
    if (resource == Resource::memory) entry->rescues.push_back(step_.now);
    step_.save(SaveUrgency::urgent);
    log_rescue(step_, pod_, container_.name, resource, size);
    step_.changes.news.push_back(
        {SizeNews::Type::rescued, Name{name_of(resource)},
         fmt::format("container {} of the pod {} {}, so it gets a limit of {}", container_.name,
                     pod_.meta.key.name, why, kube::readable(resource, size.limit))});
  }

  const KeeperStep& step_;
  const kube::Pod& pod_;
  const kube::Container& container_;
  kube::Allocations has_;
};

}  // namespace

void rescue_if_needed(const KeeperStep& step, const kube::Pod& pod, const Sample& sample,
                      const UseWindows::Trend& trend) {
  Rescuer rescuer{step, pod, *pod.find(sample.container)};
  if (sample.used.memory) rescuer.check_memory(*sample.used.memory, trend.previous_memory);
  rescuer.check_cpu(trend.pinned_readings);
}

void forget_old_rescues(const KeeperStep& step) {
  const auto is_old = [&](Time time) { return step.now - time >= rescue_lasts; };
  auto& rescued = step.record.rescued_pods;
  std::erase_if(rescued, [&](const kube::PodFloor& one) { return is_old(one.at); });
  for (auto& one : rescued) std::erase_if(one.rescues, is_old);
  if (rescued.empty()) return;
  const StatedRules rules{step.view};
  for (auto& one : rescued) {
    for (const auto resource : all_resources) {
      // A pod uses at least half of what a rescue gives it.
      if (!rules.was_in_surge(one.container, resource, times(one.size[resource].limit, 0.5),
                              one.at))
        continue;
      one.size[resource] = {};
      step.save(SaveUrgency::prompt);
    }
  }
}

std::optional<kube::Condition> rescues_stopped(const kube::SizeRecord& record,
                                               const VpaView& view) {
  std::optional<kube::Condition> said;
  for (const auto& one : record.rescued_pods) {
    if (one.rescues.size() < most_rescues_a_day) continue;
    view.for_each_pod([&](const kube::Pod& pod) {
      if (said || !pod.is_live() || slot_of(pod) != one.slot) return;
      said = condition(
          "RescuesStopped", true, "LikelyLeak",
          fmt::format(
              "container {} of the pod {} neared its memory limit three times in a day, and "
              "gets no more until {}. It probably has a leak, or a cache that fills any "
              "limit. Find out which, or set minAllowed to what it needs",
              one.container, pod.meta.key.name,
              kube::format_time(one.rescues.front() + rescue_lasts)));
    });
  }
  return said;
}

}  // namespace plumb::sizing

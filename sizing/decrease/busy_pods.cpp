#include "sizing/decrease/busy_pods.hpp"

#include <map>

#include "sizing/base/amounts.hpp"
#include "sizing/decrease/templates.hpp"
#include "sizing/decrease/trial_pods.hpp"
#include "sizing/pod/floors.hpp"

namespace plumb::sizing {
namespace {

using kube::Allocations;

/// Keeps the record far below the API server's limit on annotations.
constexpr std::size_t most_busy_pods = 1024;

/// The amounts of `floor` that exceed those that are wanted. The others are zero.
Allocations excess_over(const Allocations& wanted, Allocations floor) {
  for (const auto field : kube::size_fields) {
    if (field(wanted).value <= 0 || field(floor) <= field(wanted)) field(floor) = {};
  }
  return floor;
}

/// Whether the floor cannot wait for a routine save. A few readings of CPU are often a little above
/// the target, and each would cost a write.
bool has_risen(const Allocations& floor, const Allocations& stored, bool is_for_webhook) {
  return std::ranges::any_of(kube::size_fields, [&](kube::SizeField field) {
    return is_for_webhook && field.resource == Resource::memory
               ? !is_about_within(field(floor), field(stored))
               : is_large_decrease(field(floor), field(stored));
  });
}

/// How many times the wanted size the floor is, at most.
double load_of(const Allocations& floor, const Allocations& wanted) {
  double load = 0;
  for (const auto field : kube::size_fields) {
    if (field(wanted).value <= 0) continue;
    load = std::max(
        load, static_cast<double>(field(floor).value) / static_cast<double>(field(wanted).value));
  }
  return load;
}

class BusyPods {
 public:
  BusyPods(const KeeperStep& step, const RecentUse& use, const kube::Sizes& wanted)
      : step_(step), use_(use), wanted_(wanted) {}

  const kube::Pod* record() {
    step_.view.for_each_controlled_pod([this](const kube::Pod& pod) {
      if (pod.is_live()) add(pod);
    });
    auto& busy = step_.record.busy_pods;
    std::ranges::move(new_, std::back_inserter(busy));
    std::erase_if(busy, [&](kube::PodFloor& one) {
      one.size = excess_over(wanted_.of(one.container), one.size);
      return one.size == Allocations{} || step_.now - one.at > own_use_counts_for;
    });
    if (busy.size() > most_busy_pods) {
      std::ranges::sort(busy, std::greater{}, [&](const kube::PodFloor& one) {
        return load_of(one.size, wanted_.of(one.container));
      });
      busy.resize(most_busy_pods);
    }
    std::ranges::stable_sort(busy, {}, &kube::PodFloor::slot);
    record_common_use();
    return calmest_;
  }

 private:
  void add(const kube::Pod& pod) {
    const auto mode = step_.view.vpa->spec.mode();
    const bool gets_any_new_pod = evicts_pods(mode) && !keeps_slot(pod) &&
                                  !(resizes_pods(mode) && step_.view.server.can_resize(pod));
    std::optional<double> load;
    for (const auto& [name, wanted] : wanted_) {
      const auto* const container = pod.find(name);
      const auto* const used = container ? find_in_slot(use_.pods, slot_of(pod), name) : nullptr;
      if (!used) continue;
      const auto floor = kube::lowest(used->floor(), size_in_force(pod, *container));
      load = std::max(load.value_or(0), load_of(used->floor(), wanted));
      store(*used, excess_over(wanted, floor), keeps_slot(pod));
      if (gets_any_new_pod) floors_[name].push_back(floor);
    }
    if (load && (!calmest_ || *load < least_load_)) {
      calmest_ = &pod;
      least_load_ = *load;
    }
  }

  void store(const PodUse& used, const Allocations& floor, bool is_for_webhook) {
    auto* const stored = find_in_slot(step_.record.busy_pods, used.slot, used.container);
    const auto had = stored ? stored->size : Allocations{};
    const bool has_room = stored || step_.record.busy_pods.size() < most_busy_pods;
    if (has_room &&
        has_risen(floor, kube::highest(had, wanted_.of(used.container)), is_for_webhook))
      step_.save(SaveUrgency::prompt);
    if (!stored) {
      if (floor != Allocations{}) new_.push_back({used.slot, used.container, floor, step_.now});
      return;
    }
    // An earlier leader has read the rest of the hour.
    stored->size = used.covers_whole_hour ? floor : kube::highest(floor, had);
    if (stored->size == floor) stored->at = step_.now;
  }

  /// An evicted pod of a Deployment comes back at the workload's size. That size rises to what the
  /// pods use, or none of them could be lowered. A pod far above the others is left as it is.
  void record_common_use() {
    constexpr double alike_within = 1.25;
    kube::Sizes common;
    for (auto& [name, floors] : floors_) {
      const auto wanted = wanted_.of(name);
      Allocations size;
      for (const auto field : kube::size_fields) {
        std::ranges::sort(floors, {}, [&](const Allocations& one) { return field(one); });
        const auto median = field(floors[(floors.size() - 1) / 2]);
        const auto most = times(std::max(median, field(wanted)), alike_within);
        for (const auto& floor : floors) {
          if (field(floor) <= most) field(size) = field(floor);
        }
      }
      size = excess_over(wanted, size);
      common.raise(name, size);
      if (has_risen(size, kube::highest(step_.record.common_use.of(name), wanted), true))
        step_.save(SaveUrgency::prompt);
    }
    step_.record.common_use = std::move(common);
  }

  const KeeperStep& step_;
  const RecentUse& use_;
  const kube::Sizes& wanted_;
  std::vector<kube::PodFloor> new_;
  /// By container, of the pods whose replacement is any new pod.
  std::map<Name, std::vector<Allocations>> floors_;
  const kube::Pod* calmest_ = nullptr;
  double least_load_ = 0;
};

}  // namespace

const kube::Pod* record_busy_pods(const KeeperStep& step, const RecentUse& use,
                                  const kube::Sizes& wanted) {
  return BusyPods{step, use, wanted}.record();
}

}  // namespace plumb::sizing

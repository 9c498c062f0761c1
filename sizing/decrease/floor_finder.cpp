#include "sizing/decrease/floor_finder.hpp"

#include "sizing/base/amounts.hpp"
#include "sizing/decrease/rollback.hpp"
#include "sizing/decrease/templates.hpp"
#include "sizing/decrease/trial_pods.hpp"
#include "sizing/decrease/usual_size.hpp"
#include "sizing/history/evidence.hpp"
#include "sizing/pod/previous_size.hpp"

namespace plumb::sizing {
namespace {

/// The updater renews the condition, so that one that it has left behind has no effect.
constexpr Duration smaller_size_lasts = 10min;

}  // namespace

FloorFinder::FloorFinder(const VpaView& view, Time now, const RecentUse* use,
                         const kube::SizeRecord* record)
    : view_(view), now_(now), use_(use), record_(record), hpas_(view), rules_(view) {
  const auto& status = view.vpa->status;
  if (const auto previous = previous_size_in(status); previous && previous->is_in_use)
    previous_size_ = previous->size;
  if (record_ || !view.keeps_sizes) return;
  const auto* const paused = find_condition(status, "DecreasesPaused");
  is_stored_ = view.sizes && !(paused && paused->reason == "CheckpointNotSaved");
  if (!view.sizes) own_record_ = Boxed{first_record(view)};
  record_ = view.sizes ? view.sizes.get() : &*own_record_;
  later_rollback_ = rollback_in_status(status, record_->rolled_back_at);
  if (view.template_owner) follow(view.template_owner->sizes);
}

FloorFinder::FloorFinder(const VpaView& view, Time now, const kube::Pod& new_pod,
                         const kube::Workload* owner)
    : FloorFinder(view, now) {
  if (record_) follow(template_of_new_pod(new_pod, record_->stated, view, owner));
}

void FloorFinder::follow(const kube::Sizes& stated) {
  if (stated.empty() || stated == record_->stated) return;
  if (!own_record_) own_record_ = Boxed{*record_};
  record_ = &*own_record_;
  follow_template(*own_record_, stated, pin_, now_);
}

const kube::Rollback* FloorFinder::rollback() const {
  const auto* latest = later_rollback_ ? &*later_rollback_ : nullptr;
  if (!latest && record_ && record_->rollback) latest = &*record_->rollback;
  return latest && now_ - latest->at < rollback_lasts ? latest : nullptr;
}

const kube::Trial* FloorFinder::open_trial() const {
  const bool is_open = record_ && record_->trial && is_stored_ && !later_rollback_ && !is_paused_ &&
                       !pin_ && !is_outside_windows_ &&
                       view_.settings->decreases.trial_duration > 0s;
  return is_open ? &*record_->trial : nullptr;
}

std::optional<Time> FloorFinder::next_window() const {
  const auto& windows = view_.settings->decreases.windows;
  return windows ? windows->next_open(now_) : now_;
}

/// The most that a running pod has, but not what a rescue has given to a single one.
kube::Allocations FloorFinder::size_in_use(const Name& container) const {
  if (!record_) return {};
  kube::Allocations largest;
  view_.for_each_controlled_pod([&](const kube::Pod& pod) {
    const auto* const own = pod.is_live() && !pod.node.empty() ? pod.find(container) : nullptr;
    if (!own) return;
    largest = kube::highest(largest, size_in_force(pod, *own));
    for (const auto resource : all_resources) {
      if (!own->current().limits[resource]) largest[resource].limit = no_limit[resource];
    }
  });
  return kube::lowest(largest,
                      kube::highest(record_->proven.of(container), record_->earlier.of(container)));
}

const kube::Sizes& FloorFinder::paused_size() const {
  if (!paused_size_) paused_size_ = usual_size(view_, record_);
  return *paused_size_;
}

const std::vector<kube::PodFloor>& FloorFinder::rescued_pods() const {
  return use_ && use_->is_read() ? use_->rescued_pods : record_->rescued_pods;
}

bool FloorFinder::has_rescue_for(const kube::Pod& pod) const {
  return record_ && !rescued_pods().empty() &&
         std::ranges::binary_search(rescued_pods(), slot_of(pod), {}, &kube::PodFloor::slot);
}

FloorFinder::Facts FloorFinder::facts_of(const Name& container) const {
  const auto known = std::ranges::find(facts_, container, &Facts::container);
  if (known != facts_.end()) return *known;
  Facts facts{container, learning_of(container, view_, now_),
              use_ ? use_->peak_of(container) : Amount{}};
  if (const auto* const checkpoint = record_ ? view_.checkpoint_of(container) : nullptr)
    facts.peak = std::max(facts.peak, highest_peak(evidence_in(checkpoint->history).peaks, now_));
  return facts_.emplace_back(std::move(facts));
}

PodFloors FloorFinder::for_new_pod(const kube::Pod& pod, FloorChoice choice) const {
  choice.is_for_scheduling |= smaller_size_is_in_use(view_.vpa->status, now_);
  choice.usage = FloorChoice::Usage::of_replacement;
  return floors_of(pod, choice, true);
}

PodFloors FloorFinder::for_running_pod(const kube::Pod& pod, const FloorChoice& choice) const {
  return floors_of(pod, choice, false);
}

kube::Condition smaller_size_condition(const kube::VpaStatus& stored, Time now) {
  auto said = condition("SmallerSizeInUse", true, "NoNodeFound",
                        "a pod cannot be scheduled, so new pods get the smaller recommended size "
                        "without waiting for history or a trial");
  const auto* const old = find_condition(stored, "SmallerSizeInUse");
  const bool is_fresh = old && old->since && now - *old->since < smaller_size_lasts / 2;
  said.since = is_fresh ? *old->since : std::chrono::floor<std::chrono::seconds>(now);
  return said;
}

bool smaller_size_is_in_use(const kube::VpaStatus& status, Time now) {
  const auto* const stated = find_condition(status, "SmallerSizeInUse");
  return stated && stated->since && now - *stated->since < smaller_size_lasts;
}

}  // namespace plumb::sizing

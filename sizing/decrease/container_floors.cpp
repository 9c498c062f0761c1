// The part of `FloorFinder` that applies each rule to one container.

#include "kube/api/boost_annotation.hpp"
#include "sizing/base/amounts.hpp"
#include "sizing/decrease/floor_finder.hpp"
#include "sizing/decrease/heap_floor.hpp"
#include "sizing/decrease/rollback.hpp"
#include "sizing/decrease/templates.hpp"
#include "sizing/decrease/trial_pods.hpp"
#include "sizing/hpa/hpa_rule.hpp"
#include "sizing/pod/fixed_size.hpp"

namespace plumb::sizing {
namespace {

using kube::Allocation;

Allocation lower_of(const Allocation& a, const Allocation& b) {
  return {std::min(a.request, b.request), std::min(a.limit, b.limit)};
}

Allocation higher_of(const Allocation& a, const Allocation& b) {
  return {std::max(a.request, b.request), std::max(a.limit, b.limit)};
}

/// `size`, with the amounts of `otherwise` where it has none.
Allocation filled_from(Allocation size, const Allocation& otherwise) {
  if (size.request.value <= 0) size.request = otherwise.request;
  if (size.limit.value <= 0) size.limit = otherwise.limit;
  return size;
}

kube::Allocations stored_size(const std::vector<kube::PodFloor>& floors, const kube::Pod& pod,
                              const Name& container) {
  const auto* const found =
      floors.empty() ? nullptr : find_in_slot(floors, slot_of(pod), container);
  return found ? found->size : kube::Allocations{};
}

}  // namespace

/// The floors of one resource of one container. Most only keep what the container has, and raise
/// nothing.
class FloorFinder::ContainerFloors {
 public:
  struct PodFacts {
    const kube::Pod& pod;
    const FloorChoice& choice;
    bool is_new;
    bool is_on_trial;
    bool is_restored;
  };

  ContainerFloors(const FloorFinder& finder, const PodFacts& pod, const kube::Container& container,
                  Resource resource)
      : in_(finder),
        pod_(pod),
        container_(container),
        resource_(resource),
        facts_(finder.facts_of(container.name)),
        rule_(finder.rules_.effects_on(container.name, resource)),
        is_new_(pod.is_new),
        own_(kube::allocations_of(container.current())[resource]) {
    // The end of a boost gives the CPU that a new pod would get.
    const bool ends_boost = resource == Resource::cpu && !is_new_ &&
                            in_.view_.vpa->spec.has_boost() && in_.view_.server.can_resize(pod.pod);
    if (const auto saved = ends_boost ? kube::saved_resources(pod.pod, name()) : std::nullopt) {
      own_ = kube::allocations_of(*saved).cpu;
      is_new_ = true;
    }
    stated_ = is_new_ ? own_ : template_of(pod.pod, container, in_.view_)[resource];
    floors_.ruled = find_limit_rule();
    const Allocation unlimited{.limit = floors_.ruled.binds_request && own_.limit.value <= 0
                                            ? no_limit[resource]
                                            : Amount{}};
    own_ = filled_from(own_, unlimited);
    proven_ = filled_from(in_.record_ ? as_stored(in_.record_->proven) : Allocation{},
                          rule_.has_floor_rule ? filled_from(stated_, unlimited) : own_);
    kept_ = is_new_ ? higher_of(own_, proven_) : own_;
    settled_ = rule_.gives_back && !is_new_ ? lower_of(own_, proven_) : own_;
    // What such a process uses follows from its limit, so it is sized as the webhook would.
    if (pod.choice.restarts && in_.record_ && is_ruled_heap())
      kept_ = settled_ = higher_of(stated_, proven_);
  }

  /// Of two equal floors the first gives the reason, so those that last come first.
  ResourceFloors find() {
    floors_.ratio = stated_with_default();
    if (const auto fixed = fixed_size()) return with_fixed_size(*fixed);
    if (resource_ == Resource::memory)
      floors_.step = settings().recommender.step_for(name(), resource_);
    if (!in_.view_.hpas.empty()) {
      in_.hpas_.add({pod_.pod, name(), resource_, own_, floors_.ratio, kept_.limit,
                     facts_.learning.has_value(), pod_.is_restored},
                    floors_);
    }
    if (resource_ == Resource::memory) add_running_heap();
    if (settings().recommender.is_sized_by_rule_only(name(), resource_)) {
      if (!pod_.choice.skips_waiting && !pod_.choice.is_for_scheduling) add_windows();
      return floors_;
    }
    if (rule_.keeps_template) floors_.raise(stated_, SizeNote::kept_for_surge);
    if (rule_.is_need_unknown) floors_.raise(is_new_ ? kept_ : settled_, SizeNote::need_unknown);
    if (resource_ == Resource::memory) add_heap();
    if (in_.record_) {
      add_increases();
      add_rollback();
      if (resource_ == Resource::memory)
        keep({.limit = limit_with_room(facts_.peak)}, SizeNote::kept_for_peak);
      if (pod_.choice.usage != FloorChoice::Usage::none) add_usage();
    }
    if (!pod_.choice.skips_waiting) add_waiting();
    add_ceiling();
    return floors_;
  }

 private:
  const Name& name() const { return container_.name; }
  const VpaSettings& settings() const { return *in_.view_.settings; }

  std::optional<FixedSize> fixed_size() const {
    if (!in_.pin_ && !in_.is_paused_) return std::nullopt;
    const auto& spec = in_.view_.vpa->spec;
    const auto& policy = spec.policy_for(name());
    if (!spec.sizes(container_) || policy.off || !policy.controlled[resource_]) return std::nullopt;
    if (const auto pinned = in_.pin_ ? in_.pin_->size_of(name(), resource_) : std::nullopt)
      return FixedSize{*pinned, SizeNote::pinned};
    if (!in_.is_paused_) return std::nullopt;
    // Without a pin no running pod is updated, and its floors show what it waits for.
    if (!is_new_) return in_.pin_ ? std::optional{FixedSize{{}, SizeNote::paused}} : std::nullopt;
    if (!in_.record_ && in_.paused_size().empty()) return std::nullopt;
    auto size = in_.paused_size().of(name())[resource_];
    if (in_.record_ && keeps_slot(pod_.pod)) {
      size = higher_of(size, in_.rescue_of(pod_.pod, name())[resource_]);
      size = higher_of(size, stored_size(in_.record_->busy_pods, pod_.pod, name())[resource_]);
    }
    return FixedSize{size, SizeNote::paused};
  }

  ResourceFloors with_fixed_size(const FixedSize& fixed) {
    if (in_.record_) add_increases();
    const bool sets_limit = !in_.view_.vpa->spec.policy_for(name()).requests_only;
    fix_size(floors_, fixed,
             {resource_, kube::amount_in(container_.spec.limits, resource_),
              settings().limits[resource_], sets_limit});
    add_ceiling();
    return floors_;
  }

  RuledLimit find_limit_rule() const {
    const auto& [view, rule] = std::tie(in_.view_, settings().limits[resource_]);
    if (rule == LimitRule{}) return {};
    const auto& policy = view.vpa->spec.policy_for(name());
    if (policy.requests_only || !policy.controlled[resource_]) return {};
    // Such a process would take its heap from the node, or outgrow a limit that it has not read.
    if (resource_ == Resource::memory && heap_of(container_, view).follows_limit) return {};
    // A first limit would cap the figure on which an HPA scales out.
    const auto hpa = hpa_rule_for(view, pod_.pod, name(), resource_);
    if (own_.limit.value <= 0 && (hpa.divides_by_request || hpa.least_limit.value > 0)) return {};
    // Under `Keep` only a new pod can try a lower request than a Guaranteed pod has.
    const bool is_replaced =
        pod_.is_new || (pod_.choice.is_model && rule.type == LimitRule::Type::keep);
    const bool is_resized = !is_replaced && !pod_.pod.node.empty() &&
                            view.server.can_resize(pod_.pod) &&
                            (resizes_pods(view.vpa->spec.mode()) || is_new_);
    // A boost has saved the limit that the webhook went on to remove.
    const auto own = container_.spec.limits[resource_] ? own_.limit : Amount{};
    return ruled_limit(rule,
                       {pod_.pod, resource_, own, kept_by_rule(policy), pod_.is_new, is_resized},
                       *view.limits);
  }

  /// The limit under the rule `Keep`.
  Amount kept_by_rule(const kube::ContainerPolicy& policy) const {
    const auto stated = stated_with_default().limit;
    if (!in_.record_ || stated.value <= 0) return stated;
    auto raised = times(in_.record_->killed_at.of(name())[resource_].limit, 1.25);
    if (const auto most = kube::amount_in(policy.max_allowed, resource_); most.value > 0)
      raised = std::min(raised, most);
    return std::max(stated, raised);
  }

  /// A record can say that there was no limit, which has no meaning once the pod must have one.
  Allocation as_stored(const kube::Sizes& sizes) const {
    auto size = sizes.of(name())[resource_];
    if (size.limit >= no_limit[resource_] && own_.limit < no_limit[resource_] &&
        (stated_.limit.value > 0 || in_.view_.limits->demands_limit(resource_))) {
      size.limit = stated_.limit;
    }
    return size;
  }

  /// Under a formula, a limit that the container needs takes the request that goes with it.
  Allocation with_ruled_request(Allocation least) const {
    if (floors_.ruled.binds_request)
      least.request = std::max(least.request, floors_.ruled.formula->request_for(least.limit));
    return least;
  }

  bool is_ruled_heap() const {
    return rule_.has_floor_rule && resource_ == Resource::memory &&
           heap_of(container_, in_.view_).follows_limit;
  }

  /// Under a rule the proven size does not rise, so it cannot show what a new pod has to keep.
  void keep(const Allocation& least, SizeNote why) {
    const bool is_unbounded = is_new_ && rule_.has_floor_rule && !is_ruled_heap();
    raise_for_usage(is_unbounded ? least : lower_of(least, kept_), why);
  }

  void raise_for_usage(const Allocation& least, SizeNote why) {
    floors_.raise(with_ruled_request(lower_of(least, rule_.most_for_usage.value_or(least))), why);
  }

  /// A template may state nothing at all, but so does one that is not known.
  Allocation stated_with_default() const {
    const auto& [owner, limits] = std::tie(in_.view_.template_owner, *in_.view_.limits);
    const bool is_in_template = owner && owner->sizes.has(name());
    return filled_from(
        stated_, {is_in_template ? kube::amount_in(limits.default_request, resource_) : Amount{},
                  kube::amount_in(limits.default_limit, resource_)});
  }

  void add_ceiling() {
    const auto& previous = in_.previous_size_;
    if (!previous || (!is_new_ && !pod_.pod.node.empty())) return;
    const auto had = previous->requests.find(name());
    if (had == previous->requests.end()) return;
    floors_.ceiling = std::max({kube::amount_in(had->second, resource_), increased_, Amount{1}});
    if (auto& target = floors_.hpa_target) {
      for (auto* amount : {&target->request, &target->lower_bound, &target->upper_bound})
        *amount = std::min(*amount, floors_.ceiling);
    }
  }

  /// A process would outgrow a lower limit than the one that it took its heap from.
  void add_running_heap() {
    const bool has_rule =
        rule_.has_floor_rule || in_.view_.settings->recommender.rule_for(name(), resource_);
    if (is_new_ || pod_.choice.restarts || !has_rule) return;
    if (const auto was_read = limit_read_at_start(pod_.pod, container_, in_.view_))
      floors_.limit.raise(std::min(was_read->most, own_.limit), SizeNote::heap_follows_limit);
  }

  void add_heap() {
    const auto heap = heap_of(container_, in_.view_);
    if (heap == kube::Heap{}) return;
    const auto limit = std::max(settled_.limit, proven_.limit);
    floors_.raise(with_ruled_request(heap_floor(heap, own_.limit.value > 0 ? limit : Amount{},
                                                filled_from(stated_, own_))),
                  SizeNote::kept_for_heap);
    if (!heap.follows_limit || own_.limit.value <= 0) return;
    floors_.limit.raise(limit, SizeNote::heap_follows_limit);
    floors_.limit_follows_up_to = rule_.amount;
    if (rule_.has_floor_rule && in_.record_ && in_.is_stored_) {
      // The proven size will not rise to this limit, so it must not follow usage.
      if (const auto killed = in_.record_->killed_at.of(name()).memory.limit; killed.value > 0)
        floors_.limit.raise(limit_after_kill(killed), SizeNote::heap_follows_limit);
    } else if (was_killed_at(limit)) {
      floors_.limit_follows_up_to = largest_estimate;
    }
  }

  bool was_killed_at(Amount limit) const {
    if (in_.record_ && in_.is_stored_)
      return in_.record_->killed_at.of(name()).memory.limit >= limit;
    if (container_.oom_kill && container_.oom_kill->size.limit >= limit) return true;
    // Usage cannot exceed the limit, so only an OOM kill takes a target this far above it.
    const auto* const entry = kube::find(in_.view_.vpa->recommendation(), name());
    return entry && kube::amount_in(entry->target, resource_) > times(limit, 1.25);
  }

  void add_increases() {
    for (const auto& increase : in_.record_->increases) {
      if (increase.container != name() || !still_wins(increase, in_.pin_, in_.now_)) continue;
      const auto& size = increase.size;
      increased_ = std::max(increased_, size[resource_].request);
      floors_.raise(is_new_ ? size[resource_] : lower_of(size[resource_], own_),
                    SizeNote::kept_for_increase);
    }
  }

  void add_rollback() {
    const auto* const rollback = in_.rollback();
    if (!rollback) return;
    const auto floor = as_stored(rollback->floor);
    floors_.raise(is_new_ || pod_.is_restored ? floor : lower_of(floor, own_),
                  SizeNote::rolled_back);
  }

  void add_usage() {
    const bool is_own = pod_.choice.usage == FloorChoice::Usage::own;
    keep(in_.record_->common_use.of(name())[resource_], SizeNote::kept_for_common_use);
    if (!is_own && !keeps_slot(pod_.pod)) return;
    const auto rescued = in_.rescue_of(pod_.pod, name())[resource_];
    const auto asked = kube::allocations_of(container_.spec)[resource_];
    floors_.raise(is_new_ || pod_.choice.rescues ? rescued : lower_of(rescued, asked),
                  SizeNote::rescued);
    const auto busy = stored_size(in_.record_->busy_pods, pod_.pod, name())[resource_];
    raise_for_usage(is_new_ && !is_ruled_heap() ? busy : lower_of(busy, kept_),
                    SizeNote::kept_for_own_use);
    if (const auto* const use = is_own ? own_use() : nullptr)
      keep(use->floor()[resource_], SizeNote::kept_for_own_use);
  }

  const PodUse* own_use() const {
    const auto* const use =
        in_.use_ ? find_in_slot(in_.use_->pods, slot_of(pod_.pod), name()) : nullptr;
    return use && use->used[resource_] ? use : nullptr;
  }

  void add_windows() {
    if (!in_.is_outside_windows_) return;
    const auto in_use = is_new_ ? in_.size_in_use(name())[resource_] : own_;
    floors_.raise(in_.record_ ? filled_from(in_use, proven_) : own_, SizeNote::outside_window);
  }

  void add_waiting() {
    if (pod_.choice.is_for_scheduling) {
      if (floors_.ruled.binds_request) floors_.limit.raise(proven_.limit, SizeNote::awaits_trial);
      return;
    }
    // After `plumb forget`, the template may be far below what the workload has needed.
    const bool learns_again = is_new_ && in_.view_.forgotten_before(in_.now_) != Time{};
    if (facts_.learning) floors_.raise(learns_again ? kept_ : settled_, SizeNote::learning);
    add_windows();
    if (!in_.record_) return;
    if (!in_.is_stored_) {
      floors_.raise(is_new_ ? proven_ : settled_, SizeNote::awaits_trial);
      return;
    }
    const bool lacks_reading = in_.use_ && !is_new_ && !pod_.pod.node.empty() && !own_use() &&
                               pod_.choice.usage == FloorChoice::Usage::own;
    if (lacks_reading) floors_.raise(settled_, SizeNote::awaits_reading);
    if (in_.view_.settings->decreases.trial_duration <= 0s) return;
    const auto& trial = in_.record_->trial;
    const bool is_tried = trial && pod_.is_on_trial;
    const auto size = is_tried ? filled_from(trial->size.of(name())[resource_], proven_) : proven_;
    floors_.proven = proven_;
    // The trial is of the limit that new pods get, which this pod cannot have.
    if (floors_.ruled.note == SizeNote::limit_awaits_new_pod) floors_.proven.limit = {};
    floors_.instead = lower_of(size, kept_);
    floors_.why_instead = is_tried ? SizeNote::on_trial : SizeNote::awaits_trial;
  }

  const FloorFinder& in_;
  const PodFacts& pod_;
  const kube::Container& container_;
  Resource resource_;
  Facts facts_;
  RuleEffects rule_;
  bool is_new_;
  /// What the container has. For a new pod, that is its template.
  Allocation own_;
  /// The same, without what a proportional rule has added and now gives back.
  Allocation settled_;
  Allocation stated_;
  Allocation proven_;
  /// The most that a floor keeps.
  Allocation kept_;
  /// The request that a person has raised the template to.
  Amount increased_;
  ResourceFloors floors_;
};

kube::Allocations FloorFinder::rescue_of(const kube::Pod& pod, const Name& container) const {
  return stored_size(rescued_pods(), pod, container);
}

PodFloors FloorFinder::floors_of(const kube::Pod& pod, const FloorChoice& choice,
                                 bool is_new) const {
  if (pod.containers.size() > kube::most_containers) return {};
  const bool is_in_trial =
      !is_new && record_ && record_->trial && is_trial_pod(pod, *record_->trial);
  const ContainerFloors::PodFacts facts{pod, choice, is_new, choice.joins_trial || is_in_trial,
                                        !is_new && rollback() && needs_restoring(pod, *rollback())};
  PodFloors floors(pod.containers.size());
  for (std::size_t index = 0; index < floors.size(); ++index) {
    const auto& container = pod.containers[index];
    if (container.role == kube::ContainerRole::init) continue;
    for (const auto resource : all_resources)
      floors[index][resource] = ContainerFloors{*this, facts, container, resource}.find();
  }
  return floors;
}

}  // namespace plumb::sizing

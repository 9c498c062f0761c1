#include "sizing/decrease/templates.hpp"

#include "kube/api/boost_annotation.hpp"
#include "sizing/base/amounts.hpp"
#include "sizing/base/condition_state.hpp"
#include "sizing/pod/floors.hpp"

namespace plumb::sizing {
namespace {

/// Whether the owner's template in the cache is certainly the one that the pod was made from.
bool was_made_from(const kube::Workload& owner, const kube::Pod& pod) {
  const auto& revision = owner.pod_policy.revision;
  if (owner.sizes.empty() || owner.pod_policy.is_unobserved) return false;
  if (owner.kind == &kube::kinds::stateful_set)
    return pod.labels.find("controller-revision-hash") == revision.view();
  if (owner.kind == &kube::kinds::daemon_set)
    return pod.labels.find("pod-template-generation") == revision.view();
  return owner.kind == &kube::kinds::job || owner.controller;
}

/// A StatefulSet or DaemonSet keeps its pods when its template changes.
bool is_of_older_revision(const kube::Workload& owner, const kube::Pod& pod) {
  return (owner.kind == &kube::kinds::stateful_set || owner.kind == &kube::kinds::daemon_set) &&
         !was_made_from(owner, pod);
}

bool may_have_been_sized(const kube::Pod& pod) {
  return pod.resized_at != Time{} || pod.annotations.find(kube::observed_containers_annotation);
}

void follow_container(kube::SizeRecord& record, const Name& container,
                      const kube::Allocations& stated, const kube::Pin* pin, Time now) {
  const auto old = record.stated.of(container);
  auto& proven = record.proven[container];
  kube::Allocations raised;
  for (const auto field : kube::size_fields) {
    if (field(stated) == field(old)) continue;
    if (!field.is_request() && field(proven) == no_limit[field.resource])
      field(proven) = field(stated);
    const auto pinned = pin ? field(pin->sizes().of(container)) : Amount{};
    const auto in_force = pinned.value > 0 ? pinned : field(proven);
    if (field(stated) > field(old) && !is_at_most_rounded_up(field(stated), in_force)) {
      field(raised) = field(stated);
      field(proven) = std::max(field(proven), field(stated));
    } else if (field(stated) < field(old) && field(stated).value > 0 &&
               is_about_within(field(proven), field(old))) {
      field(proven) = std::min(field(proven), field(stated));
    }
    for (auto& earlier : record.increases) {
      if (earlier.container != container) continue;
      field(earlier.size) =
          field(raised).value > 0 ? Amount{} : std::min(field(earlier.size), field(stated));
    }
  }
  record.increases.push_back({container, raised, now, pin != nullptr});
  if (stated.memory.limit != old.memory.limit)
    record.killed_at.erase_if([&](const auto& one) { return one.first == container; });
}

}  // namespace

kube::Allocations size_in_force(const kube::Pod& pod, const kube::Container& container) {
  auto size = kube::allocations_of(container.current());
  if (kube::is_boosted(pod, container.name)) size.cpu = {};
  return size;
}

kube::Allocations template_of(const kube::Pod& pod, const kube::Container& container,
                              const VpaView& view) {
  if (container.original != kube::Allocations{}) return container.original;
  const auto group = std::ranges::find(view.groups, pod.controller, &PodGroup::owner);
  const auto* const owner = group != view.groups.end() ? group->workload.get() : nullptr;
  if (owner && owner->sizes.has(container.name)) {
    const bool shows_own_template = is_of_older_revision(*owner, pod) && pod.resized_at == Time{};
    return shows_own_template ? kube::allocations_of(container.spec)
                              : owner->sizes.of(container.name);
  }
  if (!may_have_been_sized(pod)) return kube::allocations_of(container.spec);
  return view.sizes ? view.sizes->stated.of(container.name) : kube::Allocations{};
}

Amount next_request(const kube::Pod& pod, const kube::Container& container, Resource resource,
                    const VpaView& view) {
  const bool is_in_template = view.template_owner && view.template_owner->sizes.has(container.name);
  const auto stated = is_in_template ? view.template_owner->sizes.of(container.name)
                                     : template_of(pod, container, view);
  if (stated[resource].request.value > 0) return stated[resource].request;
  // A LimitRange or another webhook may have added a request.
  if (container.original != kube::Allocations{}) return container.original[resource].request;
  const auto by_default = kube::amount_in(view.limits->default_request, resource);
  if (is_in_template && may_have_been_sized(pod) && by_default.value > 0) return by_default;
  return kube::amount_in(container.spec.requests, resource);
}

kube::Sizes current_template(const VpaView& view) {
  if (view.template_owner) return view.template_owner->sizes;
  kube::Sizes stated;
  const auto* const pod = view.newest_pod();
  if (!pod || pod->containers.size() > kube::most_containers) return stated;
  for (const auto& container : pod->containers)
    stated.raise(container.name, template_of(*pod, container, view));
  return stated;
}

/// A LimitRange or another webhook may have changed the pod, so its owner is the better source.
kube::Sizes template_of_new_pod(const kube::Pod& pod, const kube::Sizes& known, const VpaView& view,
                                const kube::Workload* owner) {
  if (owner && was_made_from(*owner, pod)) return owner->sizes;
  kube::Sizes stated;
  for (const auto& container : pod.containers) {
    auto& size = stated[container.name] = kube::allocations_of(container.spec);
    if (!view.template_owner) continue;
    for (const auto field : kube::size_fields) {
      // The pod may have this amount from a LimitRange's default.
      if (field(known.of(container.name)).value == 0)
        field(size) = field(view.template_owner->sizes.of(container.name));
    }
  }
  return stated;
}

bool follow_template(kube::SizeRecord& record, const kube::Sizes& stated, const kube::Pin* pin,
                     Time now) {
  if (stated.empty() || stated == record.stated) return false;
  for (const auto& [container, size] : stated) {
    if (record.stated.has(container)) follow_container(record, container, size, pin, now);
  }
  std::erase_if(record.increases, [](const auto& one) { return one.size == kube::Allocations{}; });
  record.stated = stated;
  return true;
}

kube::Sizes under_pin(kube::Sizes sizes, const kube::Pin& pin, const kube::SizeRecord* record,
                      Time now) {
  sizes.overlay(pin.sizes());
  if (!record) return sizes;
  for (const auto& increase : record->increases) {
    if (still_wins(increase, &pin, now)) sizes.raise(increase.container, increase.size);
  }
  return sizes;
}

kube::Sizes largest_sizes(const VpaView& view, bool with_finished) {
  kube::Sizes largest;
  view.for_each_controlled_pod([&](const kube::Pod& pod) {
    if (pod.meta.deleting || pod.node.empty() || (pod.has_finished() && !with_finished)) return;
    for (const auto& container : pod.containers) {
      if (container.role != kube::ContainerRole::init)
        largest.raise(container.name, size_in_force(pod, container));
    }
  });
  return largest;
}

kube::SizeRecord first_record(const VpaView& view) {
  kube::SizeRecord record{.stated = current_template(view), .proven = largest_sizes(view, false)};
  // During a rollout, the oldest pod shows the template from before it.
  auto oldest = Time::max();
  for (const auto& group : view.groups) {
    if (!group.workload || group.workload->sizes.empty()) continue;
    for (const auto& pod : group.pods) {
      if (!pod->is_live() || pod->meta.created >= oldest) continue;
      oldest = pod->meta.created;
      record.stated = group.workload->sizes;
    }
  }
  // What a proportional rule has added has not been proven.
  for (const auto& rule : rule_amounts_in(view.vpa->status)) {
    const auto has = record.proven.of(rule.container)[rule.resource];
    const auto stated = record.stated.of(rule.container)[rule.resource];
    if (has.request > stated.request && is_about_within(has.request, rule.amount))
      record.proven[rule.container][rule.resource] = stated;
  }
  for (const auto& [container, stated] : record.stated) {
    auto missing = stated;
    for (const auto resource : all_resources) {
      if (record.proven.of(container)[resource] != kube::Allocation{}) missing[resource] = {};
    }
    record.proven.raise(container, missing);
  }
  return record;
}

}  // namespace plumb::sizing

#pragma once

#include "sizing/inventory/vpa_view.hpp"

// What the pod template states, and what a person means by changing it.
namespace plumb::sizing {

/// How long new pods get at least what a person has raised the template to.
inline constexpr Duration increase_wins_for = 24h;

/// An increase that came after the pin lasts as long as that does. `pin` may be null.
inline bool still_wins(const kube::TemplateIncrease& increase, const kube::Pin* pin, Time now) {
  return now - increase.at < increase_wins_for ||
         (pin && increase.came_during_pin && increase.at >= pin->asked.at);
}

/// `sizes`, with what is pinned and the increases that go before that. `record` may be null.
kube::Sizes under_pin(kube::Sizes sizes, const kube::Pin& pin, const kube::SizeRecord* record,
                      Time now);

/// Whether `amount` is at most 5% above `size`. `plumb export` rounds up by no more.
constexpr bool is_at_most_rounded_up(Amount amount, Amount size) {
  return 100 * Int128{amount.value} <= 105 * Int128{size.value};
}

/// What the kubelet has applied. The CPU of a boosted container is zero, because it is temporary.
kube::Allocations size_in_force(const kube::Pod& pod, const kube::Container& container);

/// What the container would have without Plumb. An amount that is not known is zero.
kube::Allocations template_of(const kube::Pod& pod, const kube::Container& container,
                              const VpaView& view);

/// What the container would request in the next pod without Plumb, with a LimitRange's default.
/// Zero for nothing. If another webhook gave it and the pod has no record of that, it is the
/// present request.
Amount next_request(const kube::Pod& pod, const kube::Container& container, Resource resource,
                    const VpaView& view);

/// The template of the target's next pod. Empty if it is not known.
kube::Sizes current_template(const VpaView& view);

/// The same, for a pod that is being created. The cache may not have its template yet.
/// `known` is the template as it was last seen.
kube::Sizes template_of_new_pod(const kube::Pod& pod, const kube::Sizes& known, const VpaView& view,
                                const kube::Workload* owner);

/// Records each amount that has risen to over 5% above the size in force as a person's increase. An
/// amount that has fallen also lowers the proven size, unless Plumb has raised that above the
/// template. Returns whether the template has changed.
bool follow_template(kube::SizeRecord& record, const kube::Sizes& stated, const kube::Pin* pin,
                     Time now);

/// The most that the VPA's pods have. Finished pods count only with `with_finished`.
kube::Sizes largest_sizes(const VpaView& view, bool with_finished);

/// For a VPA without a record: the proven size is what its pods have, or else the template's.
kube::SizeRecord first_record(const VpaView& view);

}  // namespace plumb::sizing

#include "cli/export/exported_size.hpp"

#include "sizing/decrease/templates.hpp"
#include "sizing/update/pod_sizer.hpp"

namespace plumb::cli::exporting {
namespace {

/// The request of a pod that is no busier than the others, and the highest limit of any pod.
kube::Sizes sizes_plumb_would_apply(const Subject& subject, Time now) {
  const auto& view = *subject.view;
  const sizing::PodSizer sizer{view, now, subject.use.get()};
  kube::Sizes usual;
  kube::Sizes busiest;
  view.for_each_pod([&](const kube::Pod& pod) {
    if (!pod.is_live() && &pod != view.newest_pod()) return;
    using enum sizing::FloorChoice::Usage;
    for (const auto& [sizes, usage] : {std::pair{&usual, none}, std::pair{&busiest, own}}) {
      for (const auto& one : sizer.size_of(pod, {.skips_waiting = true, .usage = usage}).containers)
        sizes->raise(pod.containers[one.index].name, kube::allocations_of(one.wanted));
    }
  });
  for (const auto& [container, busy] : busiest) {
    for (const auto resource : all_resources) {
      auto& [request, limit] = usual[container][resource];
      if (limit.value > 0 && request == limit) request = std::max(request, busy[resource].limit);
      limit = std::max(limit, busy[resource].limit);
    }
  }
  return usual;
}

kube::Sizes proven_sizes(const Subject& subject, Time now) {
  const auto& view = *subject.view;
  auto record =
      view.sizes && !view.sizes->proven.empty() ? *view.sizes : sizing::first_record(view);
  const auto* const pin = view.pin_at(now);
  sizing::follow_template(record, sizing::current_template(view), pin, now);
  // What a proportional rule gives needs no trial, so the proven size does not follow it.
  for (const auto& rule : sizing::rule_amounts_in(view.vpa->status)) {
    auto& proven = record.proven[rule.container][rule.resource];
    if (rule.is_only_source || rule.amount > proven.request)
      proven = sizes_plumb_would_apply(subject, now).of(rule.container)[rule.resource];
  }
  return pin ? sizing::under_pin(record.proven, *pin, &record, now) : record.proven;
}

}  // namespace

bool is_untried(const Subject& subject) {
  return subject.is_from_prometheus || subject.view->vpa->spec.mode() == kube::UpdateMode::off;
}

kube::Sizes sizes_to_export(const Subject& subject, Time now) {
  return is_untried(subject) ? sizes_plumb_would_apply(subject, now) : proven_sizes(subject, now);
}

}  // namespace plumb::cli::exporting

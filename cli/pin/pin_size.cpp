#include "cli/pin/pin_size.hpp"

#include <ranges>

#include "cli/common/change_output.hpp"
#include "cli/common/model_pod.hpp"
#include "kube/base/readable.hpp"
#include "sizing/decrease/templates.hpp"
#include "sizing/decrease/usual_size.hpp"
#include "sizing/history/evidence.hpp"
#include "sizing/limits/violation.hpp"
#include "sizing/pod/ruled_limit.hpp"

namespace plumb::cli::pin {
namespace {

std::vector<kube::ContainerChange> changes_to(const kube::Pin& pin, const kube::Pod& pod,
                                              const kube::VpaSpec& spec) {
  const auto sizes = pin.sizes();
  std::vector<kube::ContainerChange> changes;
  for (std::size_t index = 0; const auto& container : pod.containers) {
    auto size = sizes.of(container.name);
    for (const auto resource : all_resources) {
      auto& [request, limit] = size[resource];
      const auto own = kube::amount_in(container.spec.limits, resource);
      // Plumb raises a limit that the pin leaves out, if it is in the way.
      const bool is_in_the_way = limit.value <= 0 && own.value > 0 && own < request;
      if (is_in_the_way && !spec.policy_for(container.name).requests_only) limit = request;
    }
    changes.push_back({index++, requirements_of(size)});
  }
  return changes;
}

void add_container_cautions(const Name& name, const kube::Allocations& pinned,
                            const kube::Allocations& present, const sizing::VpaView& view, Time now,
                            std::vector<std::string>& cautions) {
  const auto* const checkpoint = view.checkpoint_of(name);
  const auto peak = checkpoint
                        ? sizing::highest_peak(sizing::evidence_in(checkpoint->history).peaks, now)
                        : Amount{};
  if (pinned.memory.limit.value > 0 && pinned.memory.limit <= peak) {
    cautions.push_back(fmt::format(
        "container {} has used {} in the last 8 days, and a pin gives no more after an OOM kill",
        name, kube::readable(Resource::memory, peak)));
  }
  for (const auto resource : all_resources) {
    const bool is_pinned = view.vpa->spec.policy_for(name).controlled[resource];
    if (!is_pinned || pinned[resource].request.value > 0 || present[resource].request.value <= 0)
      continue;
    cautions.push_back(
        fmt::format("a resize cannot remove the {} request of container {}, so "
                    "restart the pods for that",
                    name_of(resource), name));
  }
}

void add_increase_cautions(const kube::Pin& pin, const sizing::VpaView& view, Time now,
                           std::vector<std::string>& cautions) {
  if (!view.sizes) return;
  const auto pinned = pin.sizes();
  for (const auto& increase : view.sizes->increases) {
    const auto size = pinned.of(increase.container);
    if (!sizing::still_wins(increase, &pin, now) || kube::highest(size, increase.size) == size)
      continue;
    cautions.push_back(fmt::format(
        "the template of container {} was raised ({}), which goes before a pin until {}; lower the "
        "template to end that",
        increase.container, describe_change(increase.size, increase.size),
        kube::format_time(increase.at + sizing::increase_wins_for)));
  }
}

}  // namespace

kube::Sizes present_size(const sizing::VpaView& view) {
  auto size = sizing::usual_size(view, view.sizes.get());
  for (auto [name, largest] : sizing::largest_of(sizing::usual_pods(view, nullptr), size)) {
    auto& usual = size[name];
    for (const auto field : kube::size_fields) {
      const bool has_none = !field.is_request() && field(largest).value <= 0;
      field(usual) = has_none ? Amount{} : std::max(field(usual), field(largest));
    }
  }
  for (const auto& [name, stated] : sizing::current_template(view)) {
    if (!size.has(name)) size[name] = stated;
  }
  return size;
}

kube::Sizes template_size(const sizing::VpaView& view) {
  auto size = sizing::current_template(view);
  const auto pod = model_pod(view);
  for (const auto& container : pod.containers) {
    if (!size.has(container.name)) size.raise(container.name, container.original);
    if (size.has(container.name))
      size[container.name] = with_defaults(size.of(container.name), view);
  }
  return size;
}

Result<kube::Sizes> size_after(std::int64_t number, std::span<const kube::SizeChange> changes) {
  const auto found = std::ranges::find(changes, number, &kube::SizeChange::number);
  if (found != changes.end()) return found->after;
  if (number == changes.front().number - 1) return changes.front().before;
  return fail("there is no change {}; --to takes {} to {}, or template", number,
              changes.front().number - 1, changes.back().number);
}

Result<kube::Pin> pin_of(const kube::Sizes& size, const sizing::VpaView& view) {
  const auto& spec = view.vpa->spec;
  const auto present = present_size(view);
  kube::Pin pin;
  const auto pod = model_pod(view);
  for (const auto& container : pod.containers) {
    const auto& policy = spec.policy_for(container.name);
    if (!spec.sizes(container) || policy.off) continue;
    auto own = (size.has(container.name) ? size : present).of(container.name);
    for (const auto resource : all_resources) {
      auto& [request, limit] = own[resource];
      const bool has_limit = limit.value > 0 && request.value > 0 && !policy.requests_only;
      limit = has_limit ? std::max(limit, request) : Amount{};
      if (policy.controlled[resource]) pin.containers[container.name][resource] = own[resource];
    }
  }
  if (pin.containers.empty()) return fail("{} sizes no known container", vpa_phrase(*view.vpa));
  return pin;
}

Result<> set_requests(kube::Pin& pin, const Name& container, const kube::ResourceList& requests,
                      const sizing::VpaView& view) {
  const auto names = fmt::format("{}", fmt::join(std::views::keys(pin.containers), ", "));
  if (container.empty() && pin.containers.size() > 1)
    return fail("the VPA sizes several containers; choose one of {} with -c", names);
  const auto chosen = container.empty() ? pin.containers.begin() : pin.containers.find(container);
  if (chosen == pin.containers.end())
    return fail("the VPA sizes no container {:?}; it sizes {}", container.view(), names);
  if (model_pod(view).find(chosen->first)->is_injected) {
    return fail("another webhook adds the container {}, so set its size there", chosen->first);
  }
  for (const auto resource : all_resources) {
    if (!requests[resource]) continue;
    auto& size = chosen->second[resource];
    if (!size) {
      return fail("the VPA does not control the {} of container {}; see its controlledResources",
                  name_of(resource), chosen->first);
    }
    const auto request = kube::amount_in(requests, resource);
    size = {request, sizing::limit_for_request(request, *size, view.settings->limits[resource])};
  }
  return {};
}

std::string why_refused(const kube::Pin& pin, const sizing::VpaView& view) {
  const auto pod = model_pod(view);
  const auto violation =
      sizing::find_violation(pod, changes_to(pin, pod, view.vpa->spec), *view.limits);
  if (!violation) return "";
  const bool is_own_limit = violation->rule == sizing::Violation::Rule::above_own_limit;
  return sizing::describe(*violation) +
         (is_own_limit ? "; the VPA leaves that limit alone, so raise it in the template" : "");
}

std::string why_no_node_fits(const kube::Pin& pin, const sizing::VpaView& view) {
  const auto pod = model_pod(view);
  PerResource<Amount> needed;
  for (const auto resource : all_resources)
    needed[resource] = sizing::pod_total(pod, changes_to(pin, pod, view.vpa->spec), resource,
                                         sizing::Side::request);
  std::optional<PerResource<Amount>> largest;
  for (const auto& checkpoint : view.checkpoints) {
    for (const auto& room : checkpoint->history.safeguards.rooms) {
      if (needed.cpu <= room.allocatable.cpu && needed.memory <= room.allocatable.memory) return "";
      if (!largest || room.allocatable.cpu > largest->cpu) largest = room.allocatable;
    }
  }
  if (!largest) return "";
  const auto words = [](const PerResource<Amount>& size) {
    return fmt::format("{} CPU and {} of memory", kube::readable(Resource::cpu, size.cpu),
                       kube::readable(Resource::memory, size.memory));
  };
  return fmt::format("a pod would request {}, and the largest node has {}", words(needed),
                     words(*largest));
}

std::vector<std::string> cautions_on(const kube::Pin& pin, const sizing::VpaView& view, Time now) {
  std::vector<std::string> cautions;
  const auto present = present_size(view);
  const auto pinned = pin.sizes();
  const bool changes_pods = std::ranges::any_of(
      pinned, [&](const kube::Sizes::Entry& one) { return one.second != present.of(one.first); });
  for (const auto& [name, size] : pinned)
    add_container_cautions(name, size, present.of(name), view, now, cautions);
  add_increase_cautions(pin, view, now, cautions);
  if (const auto* const earlier = view.pin_at(now); earlier && earlier->until && !pin.until) {
    cautions.push_back(
        fmt::format("the earlier pin would have ended at {}, and this one has no end",
                    kube::format_time(*earlier->until)));
  }
  if (view.sizes && view.sizes->trial && view.sizes->trial->has_reached_a_pod)
    cautions.emplace_back("the running trial ends, and its pods get the pinned size");
  if (!changes_pods) return cautions;
  const auto& spec = view.vpa->spec;
  if (spec.mode() != kube::UpdateMode::initial && !resizes_pods(spec.mode()) &&
      view.wanted_pods == 1 && spec.min_replicas != 1) {
    cautions.emplace_back("by default Plumb does not evict the only pod, so restart it");
  }
  if (view.vpa->spec.mode() == kube::UpdateMode::initial) {
    cautions.emplace_back("in mode Initial only new pods get the size, so restart the others");
  } else if (view.pause_at(now)) {
    cautions.emplace_back("a pin goes before the pause, so running pods are updated");
  }
  for (const auto& scaling : view.hpas) {
    cautions.push_back(
        fmt::format("the HPA {} may scale differently at this size", scaling.hpa->meta.key.name));
  }
  return cautions;
}

}  // namespace plumb::cli::pin

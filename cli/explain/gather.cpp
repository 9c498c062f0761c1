#include "cli/explain/gather.hpp"

#include "kube/base/json.hpp"

namespace plumb::cli::explain {
namespace {

/// A Role may allow one VPA by name, and no list of them.
Result<> read_lone_vpa(Api& api, const ResourceArg& arg, const Name& ns, Snapshot& snapshot) {
  const auto* const gap = snapshot.gap_in(kube::kinds::vpa);
  if (!gap) return {};
  if (!gap->missing || !arg.kind.empty()) return fail("{}", gap->problem);
  const auto body = api.get(kube::kinds::vpa, {ns, Name{arg.name}});
  if (!body) return fail("{}", body.error().message);
  return kube::parse_object(kube::kinds::vpa, *body).map([&](kube::Object vpa) {
    snapshot.inventory.apply(kube::kinds::vpa, {std::move(vpa)});
    std::ranges::find(snapshot.gaps, &kube::kinds::vpa, &Gap::kind)->loss =
        "another VPA for the same pods is not noticed";
  });
}

void read_events(Api& api, Inputs& inputs) {
  const auto& vpa = inputs.view->vpa->meta;
  // A name orders the events of one second, since it ends in the nanosecond.
  std::map<std::pair<Time, std::string>, VpaEvent> in_order;
  const auto listed = api.list(
      {&kube::kinds::event, vpa.key.ns, fmt::format("involvedObject.uid={}", vpa.uid)},
      [&](const kube::Json& event) {
        const auto meta = kube::decode_metadata(event["metadata"]);
        const auto at = event["lastTimestamp"].time().value_or(meta.created);
        in_order[{at, meta.key.name.str()}] = {at, event["reason"].str(), event["message"].str(),
                                               event["type"].text() == "Warning"};
      });
  if (!listed) {
    inputs.gaps.push_back(Gap::of(kube::kinds::event, listed.error(),
                                  "a hold that is not in the status may be missed"));
  }
  for (auto& [order, event] : in_order) inputs.events.push_back(std::move(event));
}

/// Adds all the objects to the inventory, or none. Many callers may not read them.
bool read_if_allowed(Api& api, const Listing& listing, sizing::Inventory& inventory) {
  const auto& kind = *listing.kind;
  std::vector<kube::Object> objects;
  const auto keep = [&](const kube::Json& item) {
    objects.push_back(kube::decode_object(kind, item));
  };
  if (!api.list(listing, keep)) return false;
  for (auto& object : objects) inventory.apply(kind, {std::move(object)});
  inventory.set_complete(kind, true);
  return true;
}

/// Without these, the hold that the controller reports still tells why a pod is not disrupted.
void read_disruption_limits(Api& api, Inputs& inputs) {
  namespace kinds = kube::kinds;
  auto& inventory = inputs.inventory;
  inputs.knows_budgets =
      read_if_allowed(api, {&kinds::disruption_budget, inputs.view->key().ns}, inventory);
  const Listing autoscaler_status{&kinds::config_map, Name{kube::autoscaler_status_namespace},
                                  fmt::format("metadata.name={}", kube::autoscaler_status_name)};
  inputs.knows_node_autoscaler =
      read_if_allowed(api, {&kinds::node}, inventory) &&
      (inventory.has_node_autoscaler() || read_if_allowed(api, autoscaler_status, inventory));
}

}  // namespace

Result<Inputs> gather(Api& api, Console& console, const ResourceArg& arg, const Name& ns,
                      const sizing::VpaFlags& flags, Time now) {
  Inputs inputs{.now = now};
  if (arg.kind == kube::kinds::pod.name) inputs.asked_pod = Name{arg.name};
  const auto note_workload = [&](const kube::Kind&, const kube::Object& object, const kube::Json&) {
    const auto* const workload = std::get_if<kube::WorkloadPtr>(&object);
    if (workload && !(*workload)->controller) inputs.workloads.push_back((*workload)->ref());
  };
  // The view must be made without nodes: the node cap depends on other namespaces' pods, and the
  // checkpoints have the controller's figures.
  auto snapshot = take_snapshot(api, console,
                                {.ns = ns,
                                 .flags = flags,
                                 .skipped = {&kube::kinds::node, &kube::kinds::disruption_budget},
                                 .on_object = note_workload});
  if (!snapshot) return fail(snapshot.error());
  if (auto read = read_lone_vpa(api, arg, ns, *snapshot); !read) return fail(read.error());
  snapshot->inventory.set_server(api.read_features());
  auto view = find_vpa(arg, ns, snapshot->inventory, inputs.workloads);
  if (!view) {
    const auto gap = std::ranges::find_if(snapshot->gaps, &Gap::hides_pods);
    if (arg.kind.empty() || gap == snapshot->gaps.end()) return fail(view.error());
    return fail("{} ({})", view.error().message, gap->problem);
  }
  inputs.view = std::move(*view);
  inputs.inventory = std::move(snapshot->inventory);
  inputs.gaps = std::move(snapshot->gaps);
  const auto& spec = inputs.view->vpa->spec;
  if (resizes_pods(spec.mode()) || evicts_pods(spec.mode()) || spec.has_boost())
    read_disruption_limits(api, inputs);
  read_events(api, inputs);
  return inputs;
}

}  // namespace plumb::cli::explain

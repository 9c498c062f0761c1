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
  auto snapshot = take_snapshot(
      api, console,
      {.ns = ns, .flags = flags, .skipped = {&kube::kinds::node}, .on_object = note_workload});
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
  inputs.quotas = snapshot->inventory.quotas_in(ns);
  inputs.gaps = std::move(snapshot->gaps);
  read_events(api, inputs);
  return inputs;
}

}  // namespace plumb::cli::explain

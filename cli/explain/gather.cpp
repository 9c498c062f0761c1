#include "cli/explain/gather.hpp"

#include "cli/common/vpa_lookup.hpp"
#include "kube/base/json.hpp"

namespace plumb::cli::explain {
namespace {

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
  auto found = look_up_vpa(api, console, arg, ns, flags);
  if (!found) return fail(found.error());
  Inputs inputs{.view = std::move(found->view),
                .workloads = std::move(found->workloads),
                .gaps = std::move(found->gaps),
                .now = now,
                .quotas = std::move(found->quotas)};
  if (arg.kind == kube::kinds::pod.name) inputs.asked_pod = Name{arg.name};
  read_events(api, inputs);
  return inputs;
}

}  // namespace plumb::cli::explain

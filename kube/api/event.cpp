#include "kube/api/event.hpp"

#include "kube/api/encode.hpp"
#include "kube/base/json.hpp"

namespace plumb::kube {

ObjectKey event_key(const Event& event, Time at) {
  const auto suffix = fmt::format(".{:x}", at.time_since_epoch().count());
  return {event.object.ns, name_with_suffix(event.object.name.view(), suffix)};
}

std::string encode_event(const Event& event, const ObjectKey& key, Time at) {
  auto object = new_object(kinds::event, key);
  object["involvedObject"] = {{"apiVersion", event.kind->api_version()},
                              {"kind", event.kind->name},
                              {"namespace", event.object.ns.view()},
                              {"name", event.object.name.view()},
                              {"uid", event.uid.view()}};
  object["type"] = event.is_warning ? "Warning" : "Normal";
  object["reason"] = event.reason;
  object["message"] = event.message;
  object["source"]["component"] = event.component;
  object["reportingComponent"] = event.component;
  object["firstTimestamp"] = object["lastTimestamp"] = format_time(at);
  object["count"] = 1;
  return to_text(object);
}

std::string encode_event_repeat(std::int64_t count, Time at) {
  return to_text({{"count", count}, {"lastTimestamp", format_time(at)}});
}

PressureEviction decode_pressure_eviction(const Json& event) {
  const auto involved = event["involvedObject"];
  PressureEviction eviction{.meta = decode_metadata(event["metadata"]),
                            .pod = {involved["namespace"].name(), involved["name"].name()},
                            .pod_uid = involved["uid"].name()};
  if (event["reason"].text() != "Evicted" || involved["kind"].text() != "Pod") return eviction;

  const auto annotations = event["metadata"]["annotations"];
  const auto containers = split(annotations["offending_containers"].text(), ",");
  const auto usages = split(annotations["offending_containers_usage"].text(), ",");
  const auto starved = split(annotations["starved_resource"].text(), ",");
  if (usages.size() != containers.size()) return eviction;
  // The kubelet names one resource, however many containers there are.
  const bool is_for_each = starved.size() == containers.size();
  if (!is_for_each && starved.size() != 1) return eviction;
  for (std::size_t i = 0; i < containers.size(); ++i) {
    const auto usage = Quantity::parse(usages[i]);
    if (starved[is_for_each ? i : 0] != "memory" || !usage) continue;
    eviction.offending_containers.push_back(
        {Name{containers[i]}, amount_of(Resource::memory, *usage)});
  }
  return eviction;
}

}  // namespace plumb::kube

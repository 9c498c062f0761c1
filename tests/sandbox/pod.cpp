#include "tests/sandbox/pod.hpp"

#include "kube/base/json.hpp"
#include "kube/base/scanner.hpp"

namespace plumb::sandbox {
namespace {

template <class T>
T read_annotation(const kube::Json& annotation, Result<T> (*parse)(std::string_view), Pod& pod) {
  if (!annotation) return {};
  const auto parsed = parse(annotation.text());
  if (!parsed) pod.complaint = fmt::format("{}: {}", annotation.key(), parsed.error().message);
  return parsed.value_or(T{});
}

void decode_behaviours(const kube::Json& containers, const kube::Json& annotations, Pod& pod) {
  for (const auto container : containers.items()) {
    auto& behaviour = pod.behaviours[container["name"].name()];
    const auto key = fmt::format("{}.{}", usage_annotation, container["name"].text());
    const auto usage = annotations[key] ? annotations[key] : annotations[usage_annotation];
    behaviour.usage = read_annotation(usage, parse_usage, pod);
    if (const auto probe = container["startupProbe"]) {
      behaviour.startup = probe["initialDelaySeconds"].seconds().value_or(0s);
    }
  }
}

}  // namespace

Result<Usage> parse_usage(std::string_view text) {
  Usage usage;
  for (const auto item : kube::split(text, ",")) {
    const auto sides = kube::split(item, "=");
    const auto key = sides.size() == 2 ? kube::trim(sides[0]) : "";
    const auto resource = resource_named(key);
    if (!resource && key != "cache" && key != "demand")
      return fail("{:?} is not like cpu=500m,memory=50Mi", text);
    const auto quantity = kube::Quantity::parse(kube::trim(sides[1]));
    if (!quantity) return fail(quantity.error());
    if (resource) {
      usage.measured[*resource] = *quantity;
    } else if (key == "demand") {
      usage.shared_cpu = kube::amount_of(Resource::cpu, *quantity);
    } else {
      usage.cache = kube::amount_of(Resource::memory, *quantity);
    }
  }
  return usage;
}

Pod decode_sandbox_pod(const kube::Json& object) {
  const auto metadata = object["metadata"];
  const auto annotations = metadata["annotations"];
  const auto spec = object["spec"];
  Pod pod{kube::decode_pod(object)};
  decode_behaviours(spec["containers"], annotations, pod);
  decode_behaviours(spec["initContainers"], annotations, pod);
  pod.ready_after = read_annotation(annotations[ready_after_annotation], kube::parse_duration, pod);
  pod.killed_after =
      read_annotation(annotations[killed_after_annotation], kube::parse_duration, pod);
  pod.clock_ahead = read_annotation(annotations[clock_ahead_annotation], kube::parse_duration, pod);
  pod.status = object["status"].dump();
  pod.restarts_containers = spec["restartPolicy"].text() != "Never";
  pod.released = metadata["deletionGracePeriodSeconds"].integer() == 0;
  for (const auto condition : object["status"]["conditions"].items()) {
    pod.unschedulable |= condition["reason"].text() == "Unschedulable";
  }
  return pod;
}

}  // namespace plumb::sandbox

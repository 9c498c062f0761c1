#include "tests/sandbox/pod.hpp"

#include "kube/api/json.hpp"
#include "kube/api/scanner.hpp"

namespace plumb::sandbox {
namespace {

template <class T>
T read_annotation(const kube::Json& annotation, Result<T> (*parse)(std::string_view), Pod& pod) {
  if (!annotation) return {};
  const auto parsed = parse(annotation.text());
  if (!parsed) pod.complaint = fmt::format("{}: {}", annotation.key(), parsed.error().message);
  return parsed.value_or(T{});
}

void decode_annotations(const kube::Json& annotations, Pod& pod) {
  pod.ready_after = read_annotation(annotations[ready_after_annotation], kube::parse_duration, pod);
  for (const auto& container : pod.containers) {
    if (container.role == kube::ContainerRole::init) continue;
    const auto key = fmt::format("{}.{}", usage_annotation, container.name);
    const auto usage = annotations[key] ? annotations[key] : annotations[usage_annotation];
    pod.runs[container.name].usage = read_annotation(usage, parse_usage, pod);
  }
}

void decode_runs(const kube::Json& statuses, Pod& pod) {
  for (const auto status : statuses.items()) {
    const auto run = pod.runs.find(status["name"].name());
    if (run == pod.runs.end()) continue;
    run->second.started = status["state"]["running"]["startedAt"].time().value_or(Time{});
    run->second.restarts = status["restartCount"].integer().value_or(0);
  }
}

}  // namespace

Result<kube::ResourceList> parse_usage(std::string_view text) {
  kube::ResourceList usage;
  for (const auto item : kube::split(text, ",")) {
    const auto sides = kube::split(item, "=");
    const auto resource = sides.size() == 2 ? resource_named(kube::trim(sides[0])) : std::nullopt;
    if (!resource) return fail("{:?} is not like cpu=500m,memory=50Mi", text);
    const auto quantity = kube::Quantity::parse(kube::trim(sides[1]));
    if (!quantity) return fail(quantity.error());
    usage[*resource] = *quantity;
  }
  return usage;
}

Pod decode_sandbox_pod(const kube::Json& object) {
  const auto metadata = object["metadata"];
  const auto status = object["status"];
  Pod pod{kube::decode_pod(object)};
  decode_annotations(metadata["annotations"], pod);
  decode_runs(status["containerStatuses"], pod);
  decode_runs(status["initContainerStatuses"], pod);
  pod.observed_generation = status["observedGeneration"].integer().value_or(0);
  pod.restarts_containers = object["spec"]["restartPolicy"].text() != "Never";
  pod.released = metadata["deletionGracePeriodSeconds"].integer() == 0;
  for (const auto condition : status["conditions"].items()) {
    pod.unschedulable |= condition["reason"].text() == "Unschedulable";
  }
  return pod;
}

}  // namespace plumb::sandbox

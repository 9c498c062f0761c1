#include "kube/api/pod_policy.hpp"

#include <algorithm>

#include "kube/api/selector.hpp"
#include "kube/base/json.hpp"

namespace plumb::kube {
namespace {

std::int64_t count_in(const Json& number) {
  return std::clamp<std::int64_t>(number.integer().value_or(0), 0,
                                  std::numeric_limits<std::int32_t>::max());
}

Ordinals decode_ordinals(const Json& spec, const Json& status) {
  const auto first = count_in(spec["ordinals"]["start"]);
  return {.first = first,
          .is_ordered_ready = spec["podManagementPolicy"].text() != "Parallel",
          .partition = first + count_in(spec["updateStrategy"]["rollingUpdate"]["partition"]),
          .current_revision = status["currentRevision"].name()};
}

Name decode_revision(const Kind& kind, const Json& object) {
  if (&kind == &kinds::stateful_set) return object["status"]["updateRevision"].name();
  const auto annotations = object["metadata"]["annotations"];
  if (&kind == &kinds::daemon_set)
    return annotations["deprecated.daemonset.template.generation"].name();
  if (&kind != &kinds::replica_set) return {};
  const auto of_deployment = annotations["deployment.kubernetes.io/revision"];
  return (of_deployment ? of_deployment : annotations["rollout.argoproj.io/revision"]).name();
}

Json required_terms(const Json& pod_spec, std::string_view affinity) {
  return pod_spec["affinity"][affinity]["requiredDuringSchedulingIgnoredDuringExecution"];
}

bool selects_own_pods(const Json& term, const Json& pod_template) {
  try {
    return decode_selector(term["labelSelector"])
        .matches(pod_template["metadata"]["labels"].string_map());
  } catch (const DecodeError&) {
    // The API server keeps some selectors here that it would refuse anywhere else.
    return true;
  }
}

bool exclude_each_other(const Json& pod_template) {
  const auto spec = pod_template["spec"];
  for (const auto term : required_terms(spec, "podAntiAffinity").items()) {
    if (selects_own_pods(term, pod_template)) return true;
  }
  for (const auto container : spec["containers"].items()) {
    for (const auto port : container["ports"].items()) {
      if (port["hostPort"].integer() > 0 || spec["hostNetwork"].flag()) return true;
    }
  }
  return false;
}

bool depends_on_node(const Json& spec) {
  const auto pod_spec = spec["template"]["spec"];
  bool depends = spec["volumeClaimTemplates"].items().size() > 0 ||
                 required_terms(pod_spec, "podAffinity").items().size() > 0;
  for (const auto volume : pod_spec["volumes"].items())
    depends |= volume["persistentVolumeClaim"].exists();
  for (const auto spread : pod_spec["topologySpreadConstraints"].items())
    depends |= spread["whenUnsatisfiable"].text() == "DoNotSchedule";
  for (const auto term : required_terms(pod_spec, "podAntiAffinity").items()) {
    depends |= term["topologyKey"].text() != "kubernetes.io/hostname" ||
               !selects_own_pods(term, spec["template"]);
  }
  return depends;
}

}  // namespace

PodPolicy decode_pod_policy(const Kind& kind, const Json& object) {
  const auto spec = object["spec"];
  const auto status = object["status"];
  PodPolicy policy{.min_ready = std::chrono::seconds{count_in(spec["minReadySeconds"])},
                   .revision = decode_revision(kind, object),
                   .pods_exclude_each_other = exclude_each_other(spec["template"]),
                   .may_need_same_node = depends_on_node(spec)};
  if (&kind == &kinds::stateful_set) {
    policy.ordinals = Boxed{decode_ordinals(spec, status)};
  } else if (&kind == &kinds::daemon_set) {
    policy.misscheduled_pods = count_in(status["numberMisscheduled"]);
    // A misscheduled pod counts neither as current nor as updated, whatever its revision.
    const auto pods = count_in(status["currentNumberScheduled"]) + policy.misscheduled_pods;
    const auto updated = count_in(status["updatedNumberScheduled"]);
    policy.is_fully_updated = updated > 0 && updated >= pods;
  } else {
    return policy;
  }
  const auto observed = status["observedGeneration"].integer();
  policy.is_unobserved = observed && observed < object["metadata"]["generation"].integer();
  return policy;
}

}  // namespace plumb::kube

#include "sizing/update/hold.hpp"

#include "kube/api/namespace.hpp"

namespace plumb::sizing {
namespace {

std::string object_named(std::string_view kind, const Name& name) {
  return name.empty() ? "" : fmt::format("{}/{}", kind, name);
}

/// `the pod web-1`, or `a pod` if none is singled out.
std::string pod_phrase(const Name& pod) { return pod.empty() ? "a pod" : "the pod " + pod.str(); }

std::string look_at(const Name& pod) {
  return pod.empty() ? "" : "see kubectl describe pod " + pod.str();
}

HoldText words_for(const holds::ConfigUnsupported& hold) {
  if (!hold.target) return {.cause = hold.problem.str(), .remedy = "correct the VPA's spec"};
  return {fmt::format("{}", *hold.target), hold.problem.str(),
          "correct spec.targetRef, or create the target"};
}

HoldText words_for(const holds::Paused& hold) {
  return {object_named("Namespace", hold.by_namespace),
          fmt::format("the {} has the annotation {}",
                      hold.by_namespace.empty() ? "VPA" : "namespace", kube::paused_annotation),
          "remove it to resume"};
}

HoldText words_for(const holds::MemoryCapReached& hold) {
  return {object_named("container", hold.container),
          fmt::format("container {} was OOM-killed, but its memory is capped by {}", hold.container,
                      hold.cap),
          std::string{hold.remedy}};
}

HoldText words_for(const holds::EvictionsPaused& hold) {
  return {.cause = fmt::format("replacements in three namespaces came back without the new size, "
                               "so all evictions wait for {}",
                               hold.awaits_canary ? "the replacement of a canary"
                                                  : "a canary at " + kube::format_time(hold.until)),
          .remedy = "look for a later webhook that resets resources"};
}

HoldText words_for(const holds::QuotaExceeded& hold) {
  return {object_named("ResourceQuota", hold.excess.quota), describe(hold.excess),
          std::string{remedy_for(hold.excess)}};
}

HoldText words_for(const holds::MemoryInUse& hold) {
  return {object_named("container", hold.container),
          fmt::format("container {} uses more memory than its new limit would be", hold.container),
          "wait for it to use less, or raise minAllowed or maxAllowed"};
}

HoldText words_for(const holds::FeatureGateOff&) {
  return {.cause = "mode InPlace is switched off",
          .remedy = "start Plumb with --feature-gates=InPlace=true, or use mode InPlaceOrRecreate"};
}

HoldText words_for(const holds::WebhookUnavailable& hold) {
  return {hold.object.str(), fmt::format("a replacement would not be sized: {}", hold.evidence),
          std::string{hold.remedy}};
}

HoldText words_for(const holds::SizeWouldBeRefused& hold) {
  return {object_named("container", hold.violation.container), describe(hold.violation),
          "widen that bound, or keep the VPA's resourcePolicy within it"};
}

HoldText words_for(const holds::NodeTooSmall& hold) {
  return {object_named("Node", hold.shortage.node), describe(hold.shortage),
          std::string{shortage_remedy}};
}

HoldText words_for(const holds::PodUnschedulable& hold) {
  return {object_named("Pod", hold.pod),
          fmt::format("the pod {} has found no node: it is capped to the largest one, and so fits "
                      "only if that runs nothing but DaemonSets",
                      hold.pod),
          "add or free such a node, or lower maxAllowed"};
}

HoldText words_for(const holds::TooFewReplicas& hold) {
  return {fmt::format("{}", hold.owner),
          fmt::format("{} replica{}, but minReplicas is {}", hold.replicas,
                      hold.replicas == 1 ? "" : "s", hold.required),
          fmt::format("set spec.updatePolicy.minReplicas: {}", hold.replicas)};
}

HoldText words_for(const holds::EvictionRequirementsUnmet&) {
  return {.cause = "the change is not one that spec.updatePolicy.evictionRequirements allows",
          .remedy = "loosen them, or restart the pods yourself"};
}

HoldText words_for(const holds::ReplacementUnchanged& hold) {
  return {.cause = fmt::format("the last replacement came back without the new size, so evictions "
                               "wait until {}",
                               kube::format_time(hold.until)),
          .remedy =
              "check that the API server reaches the webhook and that no later webhook "
              "resets resources"};
}

HoldText words_for(const holds::DisruptionBudget& hold) {
  if (hold.budget.empty()) {
    return {.cause = "more than one PodDisruptionBudget selects the pod, so none lets it go",
            .remedy = "keep one of them, or use mode InPlaceOrRecreate"};
  }
  return {object_named("PodDisruptionBudget", hold.budget),
          fmt::format("the PodDisruptionBudget {} allows no eviction{}", hold.budget,
                      hold.pod_is_unready ? ", even of a pod that is not Ready" : ""),
          hold.pod_is_unready
              ? "set unhealthyPodEvictionPolicy: AlwaysAllow on it, or use mode InPlaceOrRecreate"
              : "loosen it, add a replica, or use mode InPlaceOrRecreate"};
}

HoldText words_for(const holds::ResizeRefused& hold) {
  return {.cause = fmt::format("the API server refused the resize ({})", hold.explanation),
          .remedy = "use mode InPlaceOrRecreate, which evicts instead"};
}

HoldText words_for(const holds::ResizeInfeasible& hold) {
  return {object_named("Node", hold.node),
          fmt::format("node {} cannot apply the new size", hold.node),
          "lower maxAllowed, or use mode InPlaceOrRecreate"};
}

HoldText words_for(const holds::RequestFailed& hold) {
  return {
      .cause = fmt::format("the last request failed and will be repeated ({})", hold.explanation),
      .remedy = "if this lasts, run plumb doctor"};
}

HoldText words_for(const holds::JobWouldFail& hold) {
  return {
      fmt::format("{}", hold.job),
      fmt::format("{} counts an evicted pod as failed, and can afford no more failures", hold.job),
      "use an in-place mode, raise its backoffLimit, or have its podFailurePolicy ignore "
      "DisruptionTarget"};
}

HoldText words_for(const holds::OwnerNotReplacing& hold) {
  return {fmt::format("{}", hold.owner),
          fmt::format("{} is gone or wants no pods, so nothing would replace them", hold.owner),
          "wait for them to end, or delete them"};
}

HoldText words_for(const holds::ToleranceUsed& hold) {
  const auto bound = fmt::format("at most {} of the {} pods of {} may be unavailable",
                                 hold.allowed_down, hold.size, hold.owner);
  if (hold.stuck.pod.empty()) {
    return {fmt::format("{}", hold.owner), bound,
            "wait for pods to become Ready, or raise --eviction-tolerance"};
  }
  return {object_named("Pod", hold.stuck.pod),
          fmt::format("{}, and the pod {} {}", bound, hold.stuck.pod, hold.stuck.state),
          look_at(hold.stuck.pod)};
}

HoldText words_for(const holds::ResizePending& hold) {
  return {object_named("Node", hold.node),
          hold.node.empty() ? "the kubelet has yet to apply a resize"
                            : fmt::format("node {} has no room for a resize just now", hold.node),
          hold.node.empty() ? "wait for it" : "free some room there, or lower maxAllowed"};
}

HoldText words_for(const holds::PodPending& hold) {
  return {object_named("Pod", hold.stuck.pod), pod_phrase(hold.stuck.pod) + " has not started",
          hold.stuck.pod.empty() ? "wait for it" : look_at(hold.stuck.pod)};
}

HoldText words_for(const holds::RateLimited&) {
  return {.cause = "waiting for its turn", .remedy = "raise --eviction-rate-limit to go faster"};
}

}  // namespace

Hold unusable(const kube::Vpa& vpa, const Name& problem) {
  return holds::ConfigUnsupported{problem, vpa.defect.empty() ? vpa.spec.target : std::nullopt};
}

Hold unreachable_webhook(const Name& evidence, const Name& configuration) {
  return holds::WebhookUnavailable{
      evidence, Name{object_named("MutatingWebhookConfiguration", configuration)},
      "check its registration, its certificate, and the network from "
      "the API server to its port, as plumb doctor does"};
}

std::string_view reason_of(const Hold& hold) {
  return std::visit([]<class Cause>(const Cause&) { return Cause::reason; }, hold);
}

bool passes_by_itself(const Hold& hold) {
  return hold.index() >= Hold{holds::OwnerNotReplacing{}}.index();
}

HoldText text_of(const Hold& hold) {
  return std::visit([](const auto& cause) { return words_for(cause); }, hold);
}

std::string describe(const Hold& hold) {
  const auto text = text_of(hold);
  return fmt::format("{}; {}", text.cause, text.remedy);
}

}  // namespace plumb::sizing

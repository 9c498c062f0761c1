#include "sizing/update/hold.hpp"

#include "kube/api/namespace.hpp"

namespace plumb::sizing {
namespace {

std::string text_of(const holds::ConfigUnsupported& hold) { return hold.problem.str(); }

std::string text_of(const holds::Paused& hold) {
  return fmt::format("the {} has the annotation {}; remove it to resume",
                     hold.by_namespace ? "namespace" : "VPA", kube::paused_annotation);
}

std::string text_of(const holds::MemoryCapReached& hold) {
  return fmt::format("container {} was OOM-killed, but its memory is capped by {}; raise that",
                     hold.container, hold.cap);
}

std::string text_of(const holds::EvictionsPaused& hold) {
  return fmt::format(
      "replacements in three namespaces came back without the new size, so all evictions wait for "
      "{}; look for a later webhook that resets resources",
      hold.awaits_canary ? "the replacement of a canary"
                         : "a canary at " + kube::format_time(hold.until));
}

std::string text_of(const holds::QuotaExceeded& hold) {
  return fmt::format("{} for the new size; raise the quota, or lower maxAllowed",
                     describe(hold.excess));
}

std::string text_of(const holds::MemoryInUse& hold) {
  return fmt::format(
      "container {} uses more memory than its new limit would be; waiting for it to use less",
      hold.container);
}

std::string text_of(const holds::FeatureGateOff&) {
  return "mode InPlace is switched off; start Plumb with --feature-gates=InPlace=true";
}

std::string text_of(const holds::WebhookUnavailable& hold) {
  return fmt::format("a replacement would not be sized: {}", hold.evidence);
}

std::string text_of(const holds::SizeWouldBeRefused& hold) {
  return fmt::format("{}; widen that bound, or keep the VPA's resourcePolicy within it",
                     describe(hold.violation));
}

std::string text_of(const holds::TooFewReplicas& hold) {
  return fmt::format("{} replica{}, but minReplicas is {}; set spec.updatePolicy.minReplicas: {}",
                     hold.replicas, hold.replicas == 1 ? "" : "s", hold.required, hold.replicas);
}

std::string text_of(const holds::EvictionRequirementsUnmet&) {
  return "the change is not one that spec.updatePolicy.evictionRequirements allows";
}

std::string text_of(const holds::ReplacementUnchanged& hold) {
  return fmt::format(
      "the last replacement came back without the new size, so evictions wait until {}; check that "
      "the API server reaches the webhook and that no later webhook resets resources",
      kube::format_time(hold.until));
}

std::string text_of(const holds::DisruptionBudget& hold) {
  return fmt::format(
      "{}; {}", hold.explanation,
      hold.pod_is_unready
          ? "the pod is not Ready, so set unhealthyPodEvictionPolicy: AlwaysAllow on "
            "the budget, or use mode InPlaceOrRecreate"
          : "loosen the budget, add a replica, or use mode InPlaceOrRecreate");
}

std::string text_of(const holds::ResizeRefused& hold) {
  return fmt::format(
      "the API server refused the resize ({}); only mode InPlaceOrRecreate evicts instead",
      hold.explanation);
}

std::string text_of(const holds::ResizeInfeasible& hold) {
  return fmt::format(
      "node {} cannot apply the new size; lower maxAllowed, or use mode InPlaceOrRecreate",
      hold.node);
}

std::string text_of(const holds::RequestFailed& hold) {
  return fmt::format("the last request failed and will be repeated: {}", hold.explanation);
}

std::string text_of(const holds::OwnerNotReplacing& hold) {
  return fmt::format("{} is gone or wants no pods, so nothing would replace them", hold.owner);
}

std::string text_of(const holds::ToleranceUsed& hold) {
  return fmt::format(
      "at most {} of the {} pods of {} may be unavailable; waiting for pods to become Ready, so "
      "look for one that is Pending or failing",
      hold.allowed_down, hold.size, hold.owner);
}

std::string text_of(const holds::ResizePending&) {
  return "waiting for the kubelet to apply a resize; the pod's conditions say if its node lacks "
         "room";
}

std::string text_of(const holds::PodPending&) { return "waiting for a Pending pod to start"; }

std::string text_of(const holds::RateLimited&) {
  return "waiting for its turn; raise --eviction-rate-limit to go faster";
}

}  // namespace

std::string_view reason_of(const Hold& hold) {
  return std::visit([]<class Cause>(const Cause&) { return Cause::reason; }, hold);
}

bool passes_by_itself(const Hold& hold) {
  return hold.index() >= Hold{holds::OwnerNotReplacing{}}.index();
}

std::string describe(const Hold& hold) {
  return std::visit([](const auto& cause) { return text_of(cause); }, hold);
}

}  // namespace plumb::sizing

// The wording of every hold.

#include "kube/api/webhook_configuration.hpp"
#include "kube/base/readable.hpp"
#include "sizing/update/hold.hpp"
#include "sizing/update/pause_text.hpp"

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

/// A remedy names another mode only if that would help.
std::string or_other_mode(std::string_view remedy, bool would_help) {
  return fmt::format("{}{}", remedy, would_help ? ", or use mode InPlaceOrRecreate" : "");
}

/// Less memory is no remedy for a pod that is OOM-killed.
std::string or_lower_cap(std::string_view remedy, bool is_oom_victim) {
  return fmt::format("{}{}", remedy, is_oom_victim ? "" : ", or lower maxAllowed");
}

std::string and_stuck(std::string_view rule, const StuckPod& stuck) {
  constexpr std::array states{"is still terminating", "has not been scheduled", "is not Ready",
                              "is still being resized"};
  return fmt::format("{}, and the pod {} {}", rule, stuck.pod,
                     states.at(static_cast<std::size_t>(stuck.state)));
}

std::string kubelet_says(const Name& message) {
  return message.empty() ? "" : fmt::format(" (the kubelet says: {})", message);
}

HoldText words_for(const holds::ConfigUnsupported& hold) {
  if (!hold.target) return {.cause = hold.problem.str(), .remedy = "correct the VPA's spec"};
  return {fmt::format("{}", *hold.target), hold.problem.str(),
          "correct spec.targetRef, or create the target"};
}

HoldText words_for(const holds::Paused& hold) { return text_of(*hold.pause, hold.ns); }

HoldText words_for(const holds::MemoryCapReached& hold) {
  const auto capped_by = [&](std::string_view cap, std::string remedy) {
    return HoldText{object_named("container", hold.container),
                    fmt::format("container {} was OOM-killed, but its memory is capped by {}",
                                hold.container, cap),
                    std::move(remedy)};
  };
  using enum holds::MemoryCapReached::Cap;
  if (hold.cap == own_limit) {
    return capped_by("its own limit, which controlledValues: RequestsOnly keeps",
                     "raise the limit, or use RequestsAndLimits");
  }
  if (hold.cap == limit_range) return capped_by("the LimitRange's max", "raise that max");
  if (hold.cap == max_allowed) return capped_by("the VPA's maxAllowed", "raise maxAllowed");
  if (hold.cap == largest_node) {
    return capped_by("the size of the largest node",
                     "add a larger node, or name one that could be added with --largest-node");
  }
  return capped_by("the recommender's --container-recommendation-max-allowed-memory",
                   "raise that flag");
}

HoldText words_for(const holds::InjectedContainer& hold) {
  return {object_named("container", hold.container),
          fmt::format("container {} was OOM-killed, but is not sized, because a webhook injects it "
                      "after the VPA's webhook has run",
                      hold.container),
          "raise its memory in the injector's settings, or have the VPA's webhook run after it"};
}

HoldText words_for(const holds::EvictionsPaused& hold) {
  return {.cause = fmt::format("replacement pods in three namespaces lacked the new size, so all "
                               "evictions are paused until {}",
                               hold.awaits_canary
                                   ? "a canary pod has been replaced"
                                   : "a canary eviction at " + kube::format_time(hold.until)),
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
  return {.cause = "the feature gate for mode InPlace is off",
          .remedy = "start Plumb with --feature-gates=InPlace=true, or use mode InPlaceOrRecreate"};
}

HoldText words_for(const holds::WebhookUnavailable& hold) {
  using enum holds::WebhookUnavailable::Cause;
  const std::string effect = "a replacement would not be sized: ";
  if (hold.cause == lease_expired) {
    return {object_named("Lease", hold.object.name),
            fmt::format("{}no webhook has renewed the Lease {} in the last {}", effect, hold.object,
                        hold.detail),
            "start the admission controller, with the same $NAMESPACE and status Lease"};
  }
  if (hold.cause == lease_unreadable) {
    return {object_named("Lease", hold.object.name),
            fmt::format("{}the Lease {} cannot be read ({})", effect, hold.object, hold.detail),
            "if this lasts, run plumb doctor"};
  }
  return {object_named("MutatingWebhookConfiguration", hold.object.name),
          effect + (hold.cause == not_called
                        ? "the API server does not reach the webhook in this namespace"
                        : "a dry run through the webhook fails or does not finish"),
          "run plumb doctor to check the MutatingWebhookConfiguration, the webhook's certificate "
          "and the network from the API server to the webhook"};
}

HoldText words_for(const holds::WebhookSkipped& hold) {
  if (!hold.has_skip_label) {
    return {
        .cause =
            "a replacement would not be sized, because the webhook is not called for an "
            "object with the pod's labels",
        .remedy = or_other_mode("change the webhook's objectSelector or the pod template's labels",
                                hold.other_mode_would_help)};
  }
  return {.cause = fmt::format("a replacement would not be sized, because the pod has the label {}",
                               kube::skip_webhook_label),
          .remedy = or_other_mode("remove that label from the pod and its template",
                                  hold.other_mode_would_help)};
}

HoldText words_for(const holds::SizeWouldBeRefused& hold) {
  return {object_named("container", hold.violation.container), describe(hold.violation),
          "widen that limit, or set minAllowed and maxAllowed within it"};
}

HoldText words_for(const holds::NodeTooSmall& hold) {
  return {object_named("Node", hold.shortage.node), describe(hold.shortage),
          std::string{shortage_remedy}};
}

HoldText words_for(const holds::PodUnschedulable& hold) {
  if (!hold.is_capped) {
    return {object_named("Pod", hold.pod),
            fmt::format("the pod {} has not been scheduled", hold.pod), look_at(hold.pod)};
  }
  return {object_named("Pod", hold.pod),
          fmt::format("the pod {} has not been scheduled: it is capped to the largest node, and "
                      "fits only if that node runs nothing but DaemonSets",
                      hold.pod),
          "add or free such a node, or lower maxAllowed"};
}

HoldText words_for(const holds::NoNodeHasRoom& hold) {
  const auto size =
      fmt::format("{} of cpu and {} of memory", kube::readable(Resource::cpu, hold.size.cpu),
                  kube::readable(Resource::memory, hold.size.memory));
  if (!hold.own_node.empty()) {
    return {object_named("Node", hold.own_node),
            fmt::format("node {} has no room for a replacement with {}", hold.own_node, size),
            or_lower_cap("free some room there", hold.is_oom_victim)};
  }
  return {.cause = fmt::format("no node has room for a replacement with {}", size),
          .remedy = fmt::format(
              "add a node{}{}",
              hold.is_oom_victim ? " or free some room" : ", free some room or lower maxAllowed",
              hold.on_demand_would_help
                  ? ", or set --nodes-on-demand=true if Pending pods get new nodes"
                  : "")};
}

HoldText words_for(const holds::NodeUnschedulable& hold) {
  if (hold.node.empty()) {
    return {
        fmt::format("{}", hold.daemon_set),
        fmt::format("{} has pods on nodes where it would not create them again", hold.daemon_set),
        "remove the NoSchedule taints there, tolerate them, or delete those pods"};
  }
  return {object_named("Node", hold.node),
          fmt::format("a replacement cannot be scheduled on node {} because of a cordon, a taint "
                      "or its labels, and {}",
                      hold.node,
                      hold.is_only_node ? "the pod may be tied to that node"
                                        : "no other suitable node has room"),
          fmt::format("uncordon the node, or remove or tolerate the taint{}",
                      hold.is_only_node ? "" : ", or add a node")};
}

HoldText words_for(const holds::RevisionDiffers& hold) {
  return {
      fmt::format("{}", hold.owner),
      fmt::format("{} would create the pod {} again with another revision", hold.owner, hold.pod),
      or_other_mode("finish or undo the rollout, or delete the pod if it should get that revision",
                    hold.other_mode_would_help)};
}

HoldText words_for(const holds::RolloutInProgress& hold) {
  return {fmt::format("{}", hold.workload), fmt::format("{} is being rolled out", hold.workload),
          "wait until the rollout ends, or has made no progress for 10 minutes"};
}

HoldText words_for(const holds::StatefulSetOrder& hold) {
  const auto rule =
      fmt::format("{} creates a pod only while those before it are available", hold.owner);
  if (hold.stuck.pod.empty()) {
    return {fmt::format("{}", hold.owner),
            rule + ", and one of its pods is missing or not available",
            "wait for it, or see kubectl describe statefulset " + hold.owner.name.str()};
  }
  return {object_named("Pod", hold.stuck.pod), and_stuck(rule, hold.stuck),
          or_other_mode(look_at(hold.stuck.pod), hold.other_mode_would_help)};
}

HoldText words_for(const holds::PodNotReady& hold) {
  return {
      object_named("Pod", hold.pod),
      fmt::format("the pod {} is not Ready, and such pods are {}", hold.pod,
                  hold.awaits_another ? "disrupted one at a time"
                                      : "given 10 minutes to recover before they are disrupted"),
      "wait, or delete the pod to have it created again at the new size"};
}

HoldText words_for(const holds::ReplacementUnschedulable& hold) {
  return {.cause = fmt::format(
              "a pod at the new size could not be scheduled, so evictions wait until {}",
              hold.until ? kube::format_time(*hold.until) : "a trial pod has been scheduled"),
          .remedy = "add a node that the new size fits, or lower maxAllowed"};
}

HoldText words_for(const holds::CannotResizeInPlace& hold) {
  return {.cause = std::string{hold.why},
          .remedy = "use mode InPlaceOrRecreate, which evicts instead"};
}

HoldText words_for(const holds::LimitNotInForce& hold) {
  return {object_named("Pod", hold.pod),
          fmt::format("the pod {} is still OOM-killed, and may still have its old memory limit, "
                      "because no resize has reached it while a container was running",
                      hold.pod),
          "delete the pod, so that it is created again at the new size"};
}

HoldText words_for(const holds::AwaitingRestart& hold) {
  return {object_named("Pod", hold.pod),
          fmt::format("container {} of the pod {} awaits a restart: it took its heap from a memory "
                      "limit of {}, and would now start with {}",
                      hold.container, hold.pod, kube::readable(Resource::memory, hold.was_read),
                      kube::readable(Resource::memory, hold.next)),
          or_other_mode("delete the pod", true)};
}

HoldText words_for(const holds::TooFewReplicas& hold) {
  return {fmt::format("{}", hold.owner),
          fmt::format("{} replica{}, but minReplicas is {}", hold.replicas,
                      hold.replicas == 1 ? "" : "s", hold.required),
          fmt::format("set spec.updatePolicy.minReplicas: {}", hold.replicas)};
}

HoldText words_for(const holds::EvictionRequirementsUnmet&) {
  return {.cause = "the change is not one that spec.updatePolicy.evictionRequirements allows",
          .remedy = "loosen evictionRequirements, or restart the pods yourself"};
}

HoldText words_for(const holds::ReplacementUnchanged& hold) {
  return {.cause = fmt::format("the last replacement pod lacked the new size, so evictions "
                               "wait until {}",
                               kube::format_time(hold.until)),
          .remedy =
              "check that the API server reaches the webhook and that no later webhook "
              "resets resources"};
}

HoldText words_for(const holds::SizeUndone& hold) {
  return {.cause = fmt::format(
              "something else resizes the pods and undoes their new size, so updates wait until {}",
              hold.until ? kube::format_time(*hold.until) : "a trial pod has kept its size"),
          .remedy =
              "find the other controller with kubectl get pod -o yaml --show-managed-fields and "
              "stop it, or use mode Off"};
}

HoldText words_for(const holds::DisruptionBudget& hold) {
  if (hold.budget.empty()) {
    return {
        .cause = "more than one PodDisruptionBudget selects the pod, which blocks every disruption",
        .remedy = or_other_mode("delete all but one of them", hold.other_mode_would_help)};
  }
  if (hold.is_about_restart) {
    return {object_named("PodDisruptionBudget", hold.budget),
            fmt::format("the resize restarts a container, and the PodDisruptionBudget {} allows no "
                        "disruption",
                        hold.budget),
            "loosen the budget, add a replica, or set the container's resizePolicy to NotRequired"};
  }
  return {object_named("PodDisruptionBudget", hold.budget),
          fmt::format("the PodDisruptionBudget {} allows no eviction{}", hold.budget,
                      hold.pod_is_unready ? ", even of a pod that is not Ready" : ""),
          or_other_mode(hold.pod_is_unready ? "set unhealthyPodEvictionPolicy: AlwaysAllow on it"
                                            : "loosen the budget or add a replica",
                        hold.other_mode_would_help)};
}

HoldText words_for(const holds::ResizeRefused& hold) {
  return {
      .cause = fmt::format("the API server {} the resize ({})",
                           hold.is_foreseen ? "would refuse" : "refused", hold.explanation),
      .remedy = or_other_mode("remove that cause or delete the pod", hold.other_mode_would_help)};
}

/// Swap and the static CPU and memory managers make every size infeasible.
HoldText words_for(const holds::ResizeInfeasible& hold) {
  const bool is_too_large =
      hold.message.empty() || hold.message.view().find("enough") != std::string_view::npos;
  return {object_named("Node", hold.node),
          fmt::format("node {} cannot apply the new size{}", hold.node, kubelet_says(hold.message)),
          or_other_mode(
              is_too_large ? "lower maxAllowed" : "delete the pod, so that it is created again",
              hold.other_mode_would_help)};
}

HoldText words_for(const holds::ResizeFailing& hold) {
  if (!hold.awaits_lower_limit) {
    return {object_named("Node", hold.node),
            fmt::format("node {} has failed to apply a resize, and will try again{}", hold.node,
                        kubelet_says(hold.message)),
            "if this lasts, see the kubelet's log"};
  }
  return {object_named("Node", hold.node),
          fmt::format("node {} cannot lower a memory limit yet, since page cache counts too{}",
                      hold.node, kubelet_says(hold.message)),
          "wait until the cache shrinks or the container restarts, or keep the limit with "
          "controlledValues: RequestsOnly"};
}

HoldText words_for(const holds::RequestFailed& hold) {
  return {
      .cause = fmt::format("the last request failed and will be repeated ({})", hold.explanation),
      .remedy = "if this lasts, run plumb doctor"};
}

HoldText words_for(const holds::JobWouldFail& hold) {
  return {fmt::format("{}", hold.job),
          fmt::format("one more eviction could fail {} or use its last retry, because of its "
                      "backoffLimit or podFailurePolicy",
                      hold.job),
          or_other_mode("make the first rule of its podFailurePolicy ignore DisruptionTarget, or "
                        "raise its backoffLimit if no rule fails the Job",
                        hold.other_mode_would_help)};
}

HoldText words_for(const holds::OwnerNotReplacing& hold) {
  return {
      fmt::format("{}", hold.owner),
      fmt::format("{} is deleted or scaled to zero, so its pods would not be replaced", hold.owner),
      "wait for the pods to end, or delete them"};
}

HoldText words_for(const holds::ToleranceUsed& hold) {
  const auto bound = fmt::format("at most {} of the {} pods of {} may be unavailable",
                                 hold.allowed_down, hold.size, hold.owner);
  if (hold.stuck.pod.empty()) {
    return {fmt::format("{}", hold.owner), bound,
            "wait for pods to become available, or raise --eviction-tolerance"};
  }
  return {object_named("Pod", hold.stuck.pod), and_stuck(bound, hold.stuck),
          look_at(hold.stuck.pod)};
}

HoldText words_for(const holds::ResizePending& hold) {
  return {
      object_named("Node", hold.node),
      hold.node.empty() ? "the kubelet has yet to apply a resize"
                        : fmt::format("node {} has no room for a resize just now", hold.node),
      hold.node.empty() ? "wait for it" : or_lower_cap("free some room there", hold.is_oom_victim)};
}

HoldText words_for(const holds::PodPending& hold) {
  return {object_named("Pod", hold.stuck.pod), pod_phrase(hold.stuck.pod) + " has not started",
          hold.stuck.pod.empty() ? "wait for it" : look_at(hold.stuck.pod)};
}

HoldText words_for(const holds::WatchFailing& hold) {
  return {
      .cause = fmt::format("Plumb cannot watch {} just now, so it changes no pod", hold.resource),
      .remedy = "if that lasts, look for watch_failed in Plumb's log, and check its RBAC"};
}

HoldText words_for(const holds::DecreasesPaused& hold) {
  return {.cause = hold.message.str(),
          .remedy = hold.is_about_checkpoint
                        ? "run plumb doctor, and check the namespace's quota on objects"
                        : "look for a common cause in the events DecreaseRolledBack"};
}

HoldText words_for(const holds::NotSafeToEvict& hold) {
  if (hold.is_running_job) {
    return {.cause = "the pod of a running Job is not evicted, because it would lose its work",
            .remedy = or_other_mode(
                fmt::format(R"(wait for the next run, or annotate the pod {}: "true")",
                            kube::safe_to_evict_annotation),
                hold.other_mode_would_help)};
  }
  return {.cause = fmt::format(R"(the pod has the annotation {}: "false" or {})",
                               kube::safe_to_evict_annotation, kube::do_not_disrupt_annotation),
          .remedy = or_other_mode("remove the annotation, or delete the pod",
                                  hold.other_mode_would_help)};
}

HoldText words_for(const holds::PodUsesMore& hold) {
  return {object_named("Pod", hold.pod),
          fmt::format("container {} of the pod {} used more in the last hour than its replacement "
                      "would get",
                      hold.container, hold.pod),
          or_other_mode(hold.awaits_checkpoint ? "wait until its usage is in the checkpoint"
                                               : "wait until it uses less",
                        hold.other_mode_would_help)};
}

/// It is rounded up, so that the status does not change with every sample.
std::string time_left(Duration left, bool may_end_sooner) {
  const auto rounded = left > 1h ? Duration{std::chrono::ceil<std::chrono::hours>(left)}
                                 : Duration{std::chrono::ceil<std::chrono::minutes>(left)};
  return fmt::format("{} {} left", may_end_sooner ? "up to" : "about", kube::readable(rounded));
}

HoldText words_for(const holds::Learning& hold) {
  const auto [left, runs, may_end_sooner] = hold.missing;
  std::vector<std::string> missing;
  if (left > 0s) missing.push_back(time_left(left, may_end_sooner));
  if (runs > 0)
    missing.push_back(fmt::format("{} more successful run{}", runs, runs > 1 ? "s" : ""));
  if (missing.empty()) missing.emplace_back("until the condition LowConfidence is false");
  return {object_named("container", hold.container),
          fmt::format("container {} has not been watched for long enough to be lowered ({})",
                      hold.container, fmt::join(missing, ", and ")),
          "wait, or shorten the wait with the annotation plumb.vpa/min-history"};
}

HoldText words_for(const holds::OutsideDecreaseWindow& hold) {
  if (!hold.opens) {
    return {.cause = "nothing is lowered while the decrease windows cannot be read",
            .remedy = "correct the annotation plumb.vpa/decrease-windows"};
  }
  return {.cause = fmt::format("nothing is lowered until the next decrease window opens at {}",
                               kube::format_time(*hold.opens)),
          .remedy = "wait, or change the annotation plumb.vpa/decrease-windows"};
}

HoldText words_for(const holds::AwaitingTrial& hold) {
  if (!hold.is_stored) {
    return {.cause = "no decrease starts before the proven size is in the checkpoint",
            .remedy = "wait for it"};
  }
  return {.cause = fmt::format("a smaller size is first tried on one pod in ten, for {}",
                               kube::readable(hold.lasts)),
          .remedy = "wait, or shorten the trial with the annotation plumb.vpa/trial-duration"};
}

HoldText words_for(const holds::NoUsageReading& hold) {
  return {object_named("container", hold.container),
          fmt::format("container {} is not lowered in a pod whose usage has not been read",
                      hold.container),
          "if this lasts, check that kubectl top pod shows the pod"};
}

HoldText words_for(const holds::NodeBusy& hold) {
  return {object_named("Node", hold.node),
          fmt::format("node {} is still applying other resizes", hold.node),
          "wait for them, or check the node's kubelet"};
}

HoldText words_for(const holds::RateLimited&) {
  return {.cause = "the update is waiting for the rate limit",
          .remedy = "wait, or set a higher --eviction-rate-limit"};
}

}  // namespace

HoldText text_of(const Hold& hold, SizedBy sized_by) {
  auto text = std::visit([](const auto& cause) { return words_for(cause); }, hold);
  text.remedy = remedy_when(sized_by, text.remedy);
  return text;
}

std::string describe(const HoldText& text) {
  return fmt::format("{}; {}", text.cause, text.remedy);
}

std::string describe(const Hold& hold) { return describe(text_of(hold)); }

HoldText split_description(std::string_view description) {
  const auto cut = std::min(description.rfind("; "), description.size());
  return {.cause = std::string{description.substr(0, cut)},
          .remedy = std::string{description.substr(std::min(cut + 2, description.size()))}};
}

}  // namespace plumb::sizing

#pragma once

#include <string>
#include <variant>

#include "kube/api/pause.hpp"
#include "kube/api/vpa.hpp"
#include "sizing/decrease/learning.hpp"
#include "sizing/limits/own_node.hpp"
#include "sizing/pod/quota.hpp"
#include "sizing/pod/remedy.hpp"
#include "sizing/update/stuck_pod.hpp"

namespace plumb::sizing {

/// The reasons for which a pod that needs a new size does not get it now. Each has the name that
/// conditions, events and metrics show.
namespace holds {

struct ConfigUnsupported {
  static constexpr std::string_view reason = "ConfigUnsupported";
  Name problem;
  /// Set if the problem is with this target.
  std::optional<kube::ObjectRef> target;
};

struct Paused {
  static constexpr std::string_view reason = "Paused";
  Name ns;
  kube::PausePtr pause = std::make_shared<const kube::Pause>();
};

struct MemoryCapReached {
  static constexpr std::string_view reason = "MemoryCapReached";
  Name container;
  enum class Cap : std::uint8_t { own_limit, limit_range, max_allowed, largest_node, flag } cap{};
};

/// An injected container is OOM-killed, and a replacement would get the same container.
struct InjectedContainer {
  static constexpr std::string_view reason = "InjectedContainer";
  Name container;
};

struct EvictionsPaused {
  static constexpr std::string_view reason = "EvictionsPaused";
  Time until;
  bool awaits_canary = false;
};

struct QuotaExceeded {
  static constexpr std::string_view reason = "ResourceQuota";
  QuotaExcess excess;
};

struct MemoryInUse {
  static constexpr std::string_view reason = "MemoryInUse";
  Name container;
};

struct FeatureGateOff {
  static constexpr std::string_view reason = "FeatureGateOff";
};

struct WebhookUnavailable {
  static constexpr std::string_view reason = "WebhookUnavailable";
  enum class Cause : std::uint8_t { not_called, dry_run_failed, lease_expired, lease_unreadable };
  Cause cause = Cause::not_called;
  /// The Lease, or else the MutatingWebhookConfiguration if Plumb manages it.
  kube::ObjectKey object;
  /// The Lease's timeout, or the error from reading it.
  Name detail;

  bool operator==(const WebhookUnavailable&) const = default;
};

/// The webhook works, but would not be called for this pod's replacement.
struct WebhookSkipped {
  static constexpr std::string_view reason = "WebhookSkipped";
  /// If false, a dry run showed that the webhook is not called.
  bool has_skip_label = false;
  bool other_mode_would_help = false;
};

struct SizeWouldBeRefused {
  static constexpr std::string_view reason = "SizeWouldBeRefused";
  Violation violation;
};

struct NodeTooSmall {
  static constexpr std::string_view reason = "NodeTooSmall";
  NodeShortage shortage;
};

/// The pod has its size, but cannot be scheduled.
struct PodUnschedulable {
  static constexpr std::string_view reason = "PodUnschedulable";
  Name pod;
  /// The size is capped to the largest node, so the pod needs an empty one.
  bool is_capped = false;
};

struct NoNodeHasRoom {
  static constexpr std::string_view reason = "NoNodeHasRoom";
  PerResource<Amount> size;
  /// Set for a DaemonSet's pod, which can run on no other node.
  Name own_node;
  /// Whether it is held only because no node autoscaler is known.
  bool on_demand_would_help = false;
  bool is_oom_victim = false;
};

/// A replacement could not be scheduled on the pod's node.
struct NodeUnschedulable {
  static constexpr std::string_view reason = "NodeUnschedulable";
  /// Empty if nodes cannot be read. Then only the status of `daemon_set` shows the problem.
  Name node;
  kube::ObjectRef daemon_set;
  /// If false, the other nodes are cordoned, tainted or full too.
  bool is_only_node = false;
};

struct RevisionDiffers {
  static constexpr std::string_view reason = "RevisionDiffers";
  kube::ObjectRef owner;
  Name pod;
  bool other_mode_would_help = false;
};

struct ReplacementUnschedulable {
  static constexpr std::string_view reason = "ReplacementUnschedulable";
  /// Unset while one pod is trying the new size again.
  std::optional<Time> until;
};

struct CannotResizeInPlace {
  static constexpr std::string_view reason = "CannotResizeInPlace";
  /// Static text.
  std::string_view why;
};

struct LimitNotInForce {
  static constexpr std::string_view reason = "LimitNotInForce";
  Name pod;
};

/// A process took its heap from a memory limit that a proportional rule has moved since.
struct AwaitingRestart {
  static constexpr std::string_view reason = "AwaitingRestart";
  Name pod;
  Name container;
  Amount was_read;
  /// The limit that a new process would read.
  Amount next;
};

struct TooFewReplicas {
  static constexpr std::string_view reason = "TooFewReplicas";
  std::int64_t replicas = 0;
  std::int64_t required = 0;
  kube::ObjectRef owner;
};

struct JobWouldFail {
  static constexpr std::string_view reason = "JobWouldFail";
  kube::ObjectRef job;
  bool other_mode_would_help = false;
};

struct EvictionRequirementsUnmet {
  static constexpr std::string_view reason = "EvictionRequirementsUnmet";
};

struct ReplacementUnchanged {
  static constexpr std::string_view reason = "ReplacementUnchanged";
  Time until;
};

struct SizeUndone {
  static constexpr std::string_view reason = "SizeUndone";
  /// Unset while one pod is trying the new size again.
  std::optional<Time> until;
};

struct DisruptionBudget {
  static constexpr std::string_view reason = "PodDisruptionBudget";
  /// Empty if several select the pod.
  Name budget;
  bool pod_is_unready = false;
  bool other_mode_would_help = false;
  /// If false, an eviction is held.
  bool is_about_restart = false;
};

struct ResizeRefused {
  static constexpr std::string_view reason = "ResizeRefused";
  Name explanation;
  bool other_mode_would_help = false;
  /// The resize has not been sent.
  bool is_foreseen = false;
};

struct ResizeInfeasible {
  static constexpr std::string_view reason = "ResizeInfeasible";
  Name node;
  /// From the kubelet.
  Name message;
  bool other_mode_would_help = false;
};

/// The kubelet has failed to apply a resize, and goes on trying.
struct ResizeFailing {
  static constexpr std::string_view reason = "ResizeFailing";
  Name node;
  /// From the kubelet.
  Name message;
  bool awaits_lower_limit = false;
};

struct RequestFailed {
  static constexpr std::string_view reason = "RequestFailed";
  Name explanation;
};

/// The cache of that resource may be out of date.
struct WatchFailing {
  static constexpr std::string_view reason = "WatchFailing";
  /// As RBAC names it.
  Name resource;
};

struct OwnerNotReplacing {
  static constexpr std::string_view reason = "OwnerNotReplacing";
  kube::ObjectRef owner;
};

struct RolloutInProgress {
  static constexpr std::string_view reason = "RolloutInProgress";
  kube::ObjectRef workload;
};

struct StatefulSetOrder {
  static constexpr std::string_view reason = "StatefulSetOrder";
  kube::ObjectRef owner;
  StuckPod stuck;
  bool other_mode_would_help = false;
};

struct PodNotReady {
  static constexpr std::string_view reason = "PodNotReady";
  Name pod;
  /// It has waited long enough, but another pod has yet to recover from its disruption.
  bool awaits_another = false;
};

struct ToleranceUsed {
  static constexpr std::string_view reason = "ToleranceUsed";
  kube::ObjectRef owner;
  std::int64_t size = 0;
  std::int64_t allowed_down = 0;
  StuckPod stuck;
};

struct ResizePending {
  static constexpr std::string_view reason = "ResizePending";
  /// Set if this node's kubelet has deferred the resize.
  Name node;
  bool is_oom_victim = false;
};

struct PodPending {
  static constexpr std::string_view reason = "PodPending";
  StuckPod stuck;
};

struct DecreasesPaused {
  static constexpr std::string_view reason = "DecreasesPaused";
  /// From the condition of that name.
  Name message;
  bool is_about_checkpoint = false;
};

struct NotSafeToEvict {
  static constexpr std::string_view reason = "NotSafeToEvict";
  /// If false, an annotation forbids it.
  bool is_running_job = false;
  bool other_mode_would_help = false;
};

struct PodUsesMore {
  static constexpr std::string_view reason = "PodUsesMore";
  Name pod;
  Name container;
  /// The replacement will get what the pod uses, once that is stored.
  bool awaits_checkpoint = false;
  bool other_mode_would_help = false;
};

struct Learning {
  static constexpr std::string_view reason = "Learning";
  Name container;
  sizing::Learning missing;
};

struct OutsideDecreaseWindow {
  static constexpr std::string_view reason = "OutsideDecreaseWindow";
  /// Unset if the annotation cannot be read.
  std::optional<Time> opens;
};

struct AwaitingTrial {
  static constexpr std::string_view reason = "AwaitingTrial";
  Duration lasts{};
  /// If false, the proven size has not reached the checkpoint yet.
  bool is_stored = true;
};

struct NoUsageReading {
  static constexpr std::string_view reason = "NoUsageReading";
  Name container;
};

struct NodeBusy {
  static constexpr std::string_view reason = "NodeBusy";
  Name node;
};

struct RateLimited {
  static constexpr std::string_view reason = "RateLimited";
};

}  // namespace holds

/// Holds that a person must fix come first, and temporary ones last.
using Hold = std::variant<
    holds::Paused, holds::ConfigUnsupported, holds::FeatureGateOff, holds::CannotResizeInPlace,
    holds::WebhookUnavailable, holds::WebhookSkipped, holds::EvictionsPaused,
    holds::MemoryCapReached, holds::InjectedContainer, holds::LimitNotInForce, holds::QuotaExceeded,
    holds::SizeWouldBeRefused, holds::NodeTooSmall, holds::PodUnschedulable,
    holds::ReplacementUnschedulable, holds::NoNodeHasRoom, holds::NodeUnschedulable,
    holds::RevisionDiffers, holds::TooFewReplicas, holds::JobWouldFail,
    holds::EvictionRequirementsUnmet, holds::ReplacementUnchanged, holds::SizeUndone,
    holds::DisruptionBudget, holds::ResizeRefused, holds::ResizeInfeasible, holds::ResizeFailing,
    holds::MemoryInUse, holds::RequestFailed, holds::AwaitingRestart, holds::DecreasesPaused,
    holds::OwnerNotReplacing, holds::WatchFailing, holds::StatefulSetOrder, holds::ToleranceUsed,
    holds::RolloutInProgress, holds::PodNotReady, holds::ResizePending, holds::PodPending,
    holds::NotSafeToEvict, holds::NodeBusy, holds::RateLimited, holds::Learning,
    holds::OutsideDecreaseWindow, holds::AwaitingTrial, holds::PodUsesMore, holds::NoUsageReading>;

/// For the `problem` in a view of the VPA.
Hold unusable(const kube::Vpa& vpa, const Name& problem);

std::string_view reason_of(const Hold& hold);

/// Whether the hold is part of an ordinary update, and ends without anyone's help.
bool passes_by_itself(const Hold& hold);

/// Whether the hold is a wait for history, a window, a first reading or a trial.
bool only_delays_decrease(const Hold& hold);

struct HoldText {
  /// As `Kind/name` or `container/name`. Empty if it is the VPA itself, or no one object.
  std::string object;
  std::string cause;
  /// Never empty.
  std::string remedy;
};

HoldText text_of(const Hold& hold, SizedBy sized_by = SizedBy::recommendation);

/// `cause; remedy`, as in the VPA's status.
std::string describe(const HoldText& text);
std::string describe(const Hold& hold);

/// The reverse of `describe`, for display only. Any other text is all cause.
HoldText split_description(std::string_view description);

}  // namespace plumb::sizing

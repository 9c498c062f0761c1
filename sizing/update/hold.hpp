#pragma once

#include <string>
#include <variant>

#include "kube/api/metadata.hpp"
#include "sizing/pod/quota.hpp"

namespace plumb::sizing {

/// The reasons for which a pod that needs a new size does not get it now. Each has the name that
/// conditions, events and metrics show.
namespace holds {

struct ConfigUnsupported {
  static constexpr std::string_view reason = "ConfigUnsupported";
  Name problem;
};

struct Paused {
  static constexpr std::string_view reason = "Paused";
  bool by_namespace = false;
};

struct MemoryCapReached {
  static constexpr std::string_view reason = "MemoryCapReached";
  Name container;
  /// Static text.
  std::string_view cap;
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
  Name evidence;
};

struct SizeWouldBeRefused {
  static constexpr std::string_view reason = "SizeWouldBeRefused";
  Violation violation;
};

struct TooFewReplicas {
  static constexpr std::string_view reason = "TooFewReplicas";
  std::int64_t replicas = 0;
  std::int64_t required = 0;
};

struct EvictionRequirementsUnmet {
  static constexpr std::string_view reason = "EvictionRequirementsUnmet";
};

struct ReplacementUnchanged {
  static constexpr std::string_view reason = "ReplacementUnchanged";
  Time until;
};

struct DisruptionBudget {
  static constexpr std::string_view reason = "PodDisruptionBudget";
  /// The API server's words, which name the budget.
  Name explanation;
  bool pod_is_unready = false;
};

struct ResizeRefused {
  static constexpr std::string_view reason = "ResizeRefused";
  Name explanation;
};

struct ResizeInfeasible {
  static constexpr std::string_view reason = "ResizeInfeasible";
  Name node;
};

struct RequestFailed {
  static constexpr std::string_view reason = "RequestFailed";
  Name explanation;
};

struct OwnerNotReplacing {
  static constexpr std::string_view reason = "OwnerNotReplacing";
  kube::ObjectRef owner;
};

struct ToleranceUsed {
  static constexpr std::string_view reason = "ToleranceUsed";
  kube::ObjectRef owner;
  std::int64_t size = 0;
  std::int64_t allowed_down = 0;
};

struct ResizePending {
  static constexpr std::string_view reason = "ResizePending";
};

struct PodPending {
  static constexpr std::string_view reason = "PodPending";
};

struct RateLimited {
  static constexpr std::string_view reason = "RateLimited";
};

}  // namespace holds

/// Those that a person must mend come first, and those that pass by themselves last.
using Hold =
    std::variant<holds::Paused, holds::ConfigUnsupported, holds::FeatureGateOff,
                 holds::WebhookUnavailable, holds::EvictionsPaused, holds::MemoryCapReached,
                 holds::QuotaExceeded, holds::SizeWouldBeRefused, holds::TooFewReplicas,
                 holds::EvictionRequirementsUnmet, holds::ReplacementUnchanged,
                 holds::DisruptionBudget, holds::ResizeRefused, holds::ResizeInfeasible,
                 holds::MemoryInUse, holds::RequestFailed, holds::OwnerNotReplacing,
                 holds::ToleranceUsed, holds::ResizePending, holds::PodPending, holds::RateLimited>;

std::string_view reason_of(const Hold& hold);

/// Whether it is part of any ordinary update, and needs nobody to mend it.
bool passes_by_itself(const Hold& hold);

/// The cause, the object concerned and the remedy, in one line.
std::string describe(const Hold& hold);

}  // namespace plumb::sizing

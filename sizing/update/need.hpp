#pragma once

#include "sizing/pod/pod_size.hpp"
#include "sizing/settings/update_rules.hpp"

namespace plumb::sizing {

/// A crash loop repeats within five minutes, so a kill older than this has not recurred.
inline constexpr Duration oom_stays_urgent = 30min;

/// How far a pod is from its size, over the containers that the webhook would size.
struct Need {
  /// A container was just OOM-killed, and would get more memory.
  bool after_oom = false;
  bool is_outside_bounds = false;
  bool raises = false;
  bool lowers = false;
  /// No request or limit of any container differs by more than rounding.
  bool has_its_size = false;
  /// The relative changes of the pod's CPU and memory, added up.
  double change = 0;
  /// The pod has the size of a trial that failed.
  bool ends_failed_trial = false;
  /// The pod is about to reach a limit.
  bool is_rescue = false;
  /// An HPA takes the boosted request for low utilization, and ending the boost restarts nothing.
  bool misleads_hpa = false;
  /// A limit must change to follow its rule.
  bool is_for_limit_rule = false;
  /// A person has pinned another size.
  bool is_for_pin = false;
  /// An add-on gets more without a restart, and may need it within seconds.
  bool is_for_surge = false;

  /// A pod of a failed trial counts like an OOM victim.
  bool is_victim() const { return after_oom || ends_failed_trial; }
  bool is_urgent() const { return is_victim() || is_rescue; }
  bool goes_first() const { return is_urgent() || is_for_pin; }
  bool skips_rate_limit() const {
    return ends_failed_trial || is_rescue || misleads_hpa || is_for_surge;
  }

  /// Whether there is more than rounding to gain.
  bool is_any() const { return raises || lowers; }

  /// Urgent pods first, then pods that are short of something, then the larger change.
  bool outranks(const Need& other) const;
};

Need need_of(const kube::Pod& pod, const PodSize& size, const kube::VpaSpec& spec,
             const UpdateRules& rules, Time now);

/// From when the need justifies an update; nothing if it never will.
std::optional<Time> due_from(const Need& need, const kube::Pod& pod, const UpdateRules& rules);

/// Whether some container would change in every way that the VPA's `evictionRequirements` ask.
bool meets_requirements(const kube::Pod& pod, const PodSize& size, const kube::VpaSpec& spec);

}  // namespace plumb::sizing

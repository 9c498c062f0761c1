#pragma once

#include <memory>

#include "kube/api/command_record.hpp"
#include "kube/base/string_map.hpp"

namespace plumb::kube {

/// The annotation that pauses, and the one with the `CommandRecord` of `plumb pause`.
struct PauseKeys {
  std::string_view paused;
  std::string_view record;
};

/// On a VPA or a namespace.
inline constexpr PauseKeys pause_keys{"plumb.vpa/paused", "plumb.vpa/paused-by"};
/// On the namespace `system_namespace`.
inline constexpr PauseKeys cluster_pause_keys{"plumb.vpa/cluster-paused",
                                              "plumb.vpa/cluster-paused-by"};
inline constexpr std::string_view system_namespace = "kube-system";

/// Running pods are left alone, and new pods get the size that is in force.
struct Pause {
  enum class Cause : std::uint8_t { vpa, name_space, cluster, unreadable_pin };

  Cause cause = Cause::vpa;
  std::optional<Time> until;
  CommandRecord asked;

  bool lasts_at(Time now) const { return !until || now < *until; }

  bool operator==(const Pause&) const = default;
};

using PausePtr = std::shared_ptr<const Pause>;

inline bool are_equal(const PausePtr& a, const PausePtr& b) { return a && b ? *a == *b : a == b; }

/// `true`, or `until=2026-01-02T03:04:05Z`. The end is in this value and not in the record, so that
/// a record that is left behind cannot end a later pause.
std::string encode_pause_value(std::optional<Time> until);

/// Any value but false pauses, so that `yes` works too. An unreadable record counts as none.
std::optional<Pause> decode_pause(const StringMap& annotations, Pause::Cause cause);

}  // namespace plumb::kube

#pragma once

#include "kube/api/sizes.hpp"
#include "kube/base/time.hpp"

namespace plumb::kube {

/// A new size that has reached a workload's pods.
struct SizeChange {
  enum class Cause : std::uint8_t {
    usage,
    oom_kill,
    rollback,
    rescue,
    pod_template,
    pin,
    undo,
    cluster_size,
    hpa,
    no_node,
  };
  enum class Trial : std::uint8_t { none, running, passed, failed, withdrawn };

  /// Counts from 1, and stays the same when older changes are dropped.
  std::int64_t number = 0;
  /// When it reached the first pod.
  Time at;
  Sizes before;
  Sizes after;
  Cause cause = Cause::usage;
  Trial trial = Trial::none;
  /// Who asked, or what the evidence was. It may be empty.
  std::string detail;

  bool operator==(const SizeChange&) const = default;
};

std::string_view name_of(SizeChange::Cause cause);
/// Empty for `none`.
std::string_view name_of(SizeChange::Trial trial);

/// A workload's last changes. They are rarely read, so they stay in their stored form, which the
/// cache and the VPA's actor share.
class ChangeLog {
 public:
  static constexpr std::size_t most_changes = 32;

  ChangeLog() = default;
  /// Keeps the last `most_changes`, or fewer if they take over 32 KiB.
  explicit ChangeLog(const std::vector<SizeChange>& changes);
  static ChangeLog from_stored(std::string_view json);

  /// The oldest first. A change that cannot be read is left out.
  std::vector<SizeChange> changes() const;

  bool empty() const { return json_.empty(); }
  std::string_view stored() const { return json_.view(); }

  bool operator==(const ChangeLog&) const = default;

 private:
  Name json_;
};

}  // namespace plumb::kube

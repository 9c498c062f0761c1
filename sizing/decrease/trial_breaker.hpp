#pragma once

#include <unordered_map>

#include "kube/api/metadata.hpp"
#include "kube/api/size_record.hpp"

namespace plumb::sizing {

/// Stops new trials for an hour when over 20% of the last hour's trials have failed, in at least
/// three namespaces. The cause is then probably not in the workloads.
class TrialBreaker {
 public:
  /// Takes a VPA's running trial and its last finished one. A repeat changes nothing.
  void note(const kube::ObjectKey& vpa, const kube::SizeRecord& record, Time now);

  /// Judges the trials as of the latest failure. A new leader first notes every stored record.
  void judge();

  /// Nothing while trials may start.
  std::optional<Time> paused_until(Time now) const {
    return now < paused_until_ ? std::optional{paused_until_} : std::nullopt;
  }

 private:
  struct Trials {
    Time last_ran;
    Time last_failed;
  };

  std::unordered_map<kube::ObjectKey, Trials> by_vpa_;
  Time last_failure_;
  bool has_new_failure_ = false;
  Time paused_until_;
  Time pruned_at_;
};

}  // namespace plumb::sizing

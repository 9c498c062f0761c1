#pragma once

#include "kube/api/size_record.hpp"

namespace plumb::sizing {

/// How the pods of a trial compare with the others.
struct TrialVerdict {
  enum class Type : std::uint8_t {
    fine,
    /// They do worse, but the workload has such trouble anyway, and it could be chance.
    unsure,
    worse,
  };

  Type type = Type::fine;
  /// For `worse`: the reason of the condition `DecreaseRolledBack`, and a sentence.
  std::string_view reason;
  std::string evidence;
};

/// Compares restarts, time not Ready, and CPU at a lowered limit. The record must have a trial.
TrialVerdict judge_trial(const kube::SizeRecord& record);

}  // namespace plumb::sizing

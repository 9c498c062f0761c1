#pragma once

#include "sizing/past/past_workload.hpp"

// When a VPA's history is read from Prometheus, and what its status then says.
namespace plumb::sizing {

/// For `--seed-from-prometheus`: the time that the VPA's checkpoints lack. Nothing if they have
/// their history, and no earlier import has failed.
std::optional<TimeSpan> span_to_seed(const VpaView& view);

/// `HistoryImported`, for a VPA whose history no checkpoint shows. Nothing for an empty history.
std::optional<kube::Condition> history_imported(const WorkloadHistory& history);

}  // namespace plumb::sizing

#pragma once

#include "actors/tracing/instrumentation.hpp"
#include "sizing/inventory/inventory.hpp"

// For the cluster index. Both queue the causes until the views are published.
namespace plumb::tracing {

/// The change starts a trace for each VPA that it affects, or continues the trace of the write that
/// caused it.
void trace_change(Instrumentation& index, Tracer& tracer, const kube::Kind& kind,
                  const kube::Change& change, const sizing::Inventory::Changed& touched);

/// Starts a trace if the VPA has a rule on a count that is no longer as `before`.
void trace_counts(Instrumentation& index, const sizing::VpaView& view, const ClusterSize& before);

}  // namespace plumb::tracing

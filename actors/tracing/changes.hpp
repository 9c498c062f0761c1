#pragma once

#include "actors/tracing/instrumentation.hpp"
#include "sizing/inventory/inventory.hpp"

namespace plumb::tracing {

/// For the cluster index. The change starts a trace for each VPA that it affects, or continues the
/// trace of the write that caused it. The causes are queued until the views are published.
void trace_change(Instrumentation& index, Tracer& tracer, const kube::Kind& kind,
                  const kube::Change& change, const sizing::Inventory::Changed& touched);

}  // namespace plumb::tracing

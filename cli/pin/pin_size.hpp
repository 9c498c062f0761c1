#pragma once

#include "cli/common/vpa_lookup.hpp"

// Works out what `plumb pin` and `plumb undo` pin, and what stands in the way.
namespace plumb::cli::pin {

/// The most that any pod has, or without pods the last known size.
kube::Sizes present_size(const sizing::VpaView& view);

/// The size in the pod template. An injected container has what it had before Plumb sized it.
kube::Sizes template_size(const sizing::VpaView& view);

/// The size that change `number` gave. The number before the oldest is the size before that change.
Result<kube::Sizes> size_after(std::int64_t number, std::span<const kube::SizeChange> changes);

/// The amounts of `size` that the VPA controls. A container that `size` lacks keeps its present
/// size.
Result<kube::Pin> pin_of(const kube::Sizes& size, const sizing::VpaView& view);

/// Sets one container's requests. Its limits follow their rule, or keep their ratio. An empty
/// `container` means the only one.
Result<> set_requests(kube::Pin& pin, const Name& container, const kube::ResourceList& requests,
                      const sizing::VpaView& view);

/// Why the API server would refuse a pod of that size. Empty if it would not.
std::string why_refused(const kube::Pin& pin, const sizing::VpaView& view);

/// Empty unless the pod fits none of the largest nodes that the controller has seen in the last
/// day.
std::string why_no_node_fits(const kube::Pin& pin, const sizing::VpaView& view);

/// A sentence for each way in which the pin may not do what the person expects.
std::vector<std::string> cautions_on(const kube::Pin& pin, const sizing::VpaView& view, Time now);

}  // namespace plumb::cli::pin

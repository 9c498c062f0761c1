#include "tests/sandbox/simulated/pressure.hpp"

#include <algorithm>

#include "tests/sandbox/simulated/cgroups.hpp"
#include "tests/sandbox/simulated/pod_status.hpp"

namespace plumb::sandbox {
namespace {

Amount memory_request(const ContainerState& container) {
  return kube::amount_in(container.allocated.requests, Resource::memory);
}

std::int64_t memory_above_request(const PodState* state) {
  std::int64_t excess = 0;
  for (const auto& container : state->containers) {
    excess += working_set(*state, container).value - memory_request(container).value;
  }
  return excess;
}

}  // namespace

PodState* choose_pressure_victim(const SimulatedNode& node, const Residents& residents) {
  constexpr Amount used_by_the_system{std::int64_t{200} << 20};
  auto used = used_by_the_system;
  for (const auto* state : residents) {
    // One at a time: that one may free enough.
    if (!state->eviction.empty()) return nullptr;
    for (const auto& container : state->containers) {
      used.value += working_set(*state, container).value;
    }
  }
  if (used <= node.allocatable.memory) return nullptr;
  return *std::ranges::max_element(residents, {}, memory_above_request);
}

Document evict_for_memory(PodState& state, Time now) {
  state.eviction = "The node was low on resource: memory. ";
  std::vector<std::string_view> offending_containers;
  std::vector<std::string> usages;
  for (const auto& container : state.containers) {
    const auto used = working_set(state, container);
    if (used <= memory_request(container)) continue;
    offending_containers.push_back(container.name.view());
    usages.push_back(kube::quantity_of(Resource::memory, used).str());
    state.eviction +=
        fmt::format("Container {} was using {}, request is {}, has larger consumption of memory. ",
                    container.name, usages.back(),
                    kube::quantity_of(Resource::memory, memory_request(container)));
  }
  auto event = encode_pod_event(*state.pod, "Warning", "Evicted", state.eviction, now);
  event["metadata"]["annotations"] = {
      {"offending_containers", fmt::to_string(fmt::join(offending_containers, ","))},
      {"offending_containers_usage", fmt::to_string(fmt::join(usages, ","))},
      {"starved_resource", "memory"}};
  return event;
}

}  // namespace plumb::sandbox

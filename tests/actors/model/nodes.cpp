#include "tests/actors/model/nodes.hpp"

namespace plumb::model {
namespace {

constexpr auto shared_node = "node";

Document roomy(Document node) {
  node["status"]["allocatable"] = {{"cpu", "100000"}, {"memory", "1000Ti"}};
  return node;
}

}  // namespace

std::string Nodes::name_of(const Workload& workload, int index) {
  return fmt::format("node-of-{}-{}", workload.name, index);
}

void Nodes::add_for(const Workload& workload) {
  if (workload.own_nodes == 0) return;
  store_.put(address_of(kube::kinds::node, shared_node, ""), roomy({}));
  for (int index = 0; index < workload.own_nodes; ++index) set(workload, index, State::open);
}

void Nodes::set(const Workload& workload, int index, State state) {
  const auto name = name_of(workload, index);
  states_[name] = state;
  auto node = roomy(labelled(workload));
  node["spec"]["unschedulable"] = state == State::cordoned;
  if (state == State::tainted)
    node["spec"]["taints"][0] = {{"key", "repair"}, {"effect", "NoSchedule"}};
  store_.put(address_of(kube::kinds::node, name, ""), std::move(node));
}

std::optional<std::string> Nodes::find_for(const Workload& workload, int replica) const {
  if (workload.own_nodes == 0) return shared_node;
  if (workload.kind == &kube::kinds::daemon_set) {
    const auto own = name_of(workload, replica);
    return states_.at(own) == State::tainted ? std::nullopt : std::optional{own};
  }
  for (int step = 0; step < workload.own_nodes; ++step) {
    auto name = name_of(workload, (replica + step) % workload.own_nodes);
    if (states_.at(name) == State::open) return name;
  }
  return std::nullopt;
}

Document Nodes::placement_of(const Workload& workload, int replica) {
  auto spec = Document::object();
  if (workload.own_nodes > 0) spec["nodeSelector"]["app"] = workload.name;
  if (workload.kind != &kube::kinds::daemon_set) return spec;
  spec["tolerations"][0] = {{"key", "node.kubernetes.io/unschedulable"},
                            {"operator", "Exists"},
                            {"effect", "NoSchedule"}};
  auto& required =
      spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
  required["nodeSelectorTerms"][0]["matchFields"][0] = {
      {"key", "metadata.name"},
      {"operator", "In"},
      {"values", Document::array({name_of(workload, replica)})}};
  return spec;
}

}  // namespace plumb::model

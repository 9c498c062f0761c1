#include "cli/trace/target.hpp"

#include "cli/common/snapshot.hpp"

namespace plumb::cli {
namespace {

/// A controller starts the names of its pods with its own. Empty if no VPA has such a target.
Name vpa_of_deleted_pod(std::string_view pod, const sizing::Inventory& inventory) {
  std::pair<std::size_t, Name> longest;
  for (const auto& key : inventory.vpa_keys()) {
    const auto view = inventory.view(key);
    const auto& target = view->vpa->spec.target;
    if (target && pod.starts_with(target->name.str() + '-'))
      longest = std::max(longest, {target->name.view().size(), key.name});
  }
  return longest.second;
}

}  // namespace

Result<tracing::Target> find_target(Cluster& cluster, const ResourceArg& arg, Console& console) {
  std::vector<kube::ObjectRef> workloads;
  bool pod_exists = false;
  const auto note = [&](const kube::Kind& kind, const kube::Object& object, const kube::Json&) {
    const auto* const workload = std::get_if<kube::WorkloadPtr>(&object);
    if (workload && !(*workload)->controller) workloads.push_back((*workload)->ref());
    pod_exists |= &kind == &kube::kinds::pod && kube::metadata_of(object).key.name == arg.name;
  };
  const auto snapshot = take_snapshot(cluster.api, console,
                                      {.ns = cluster.ns,
                                       .skipped = {&kube::kinds::node, &kube::kinds::checkpoint},
                                       .on_object = note});
  if (!snapshot) return fail(snapshot.error());
  const auto view = find_vpa(arg, cluster.ns, snapshot->inventory, workloads);
  if (view) return tracing::Target{cluster.ns, (*view)->key().name};

  if (!pod_exists && (arg.kind.empty() || arg.kind == kube::kinds::pod.name)) {
    if (const auto vpa = vpa_of_deleted_pod(arg.name, snapshot->inventory); !vpa.empty()) {
      console.complain(
          fmt::format("there is no pod {} now; by its name, its VPA is {}", arg.name, vpa));
      return tracing::Target{cluster.ns, vpa};
    }
  }
  const auto* const gap = snapshot->gap_in(kube::kinds::vpa);
  const auto problem = gap ? gap->problem : view.error().message;
  if (!arg.kind.empty()) return fail("{}", problem);
  console.complain(problem);
  return tracing::Target{cluster.ns, Name{arg.name}};
}

}  // namespace plumb::cli

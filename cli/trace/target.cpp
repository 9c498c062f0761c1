#include "cli/trace/target.hpp"

#include "cli/common/snapshot.hpp"

namespace plumb::cli {
namespace {

/// A controller names a pod after itself, and ends the name with an ordinal or five characters.
const kube::ObjectRef* owner_by_name(std::string_view pod,
                                     std::span<const kube::ObjectRef> workloads) {
  const auto end = pod.substr(pod.rfind('-') + 1);
  if (end.size() != 5 && !kube::parse_integer<std::uint32_t>(end)) return nullptr;
  const kube::ObjectRef* longest = nullptr;
  for (const auto& one : workloads) {
    if (one.name == pod) return nullptr;
    if (pod.starts_with(one.name.str() + '-') &&
        (!longest || one.name.view().size() > longest->name.view().size()))
      longest = &one;
  }
  return longest;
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

  const bool may_be_gone = !pod_exists && (arg.kind.empty() || arg.kind == kube::kinds::pod.name);
  if (const auto* const owner = may_be_gone ? owner_by_name(arg.name, workloads) : nullptr) {
    console.complain(
        fmt::format("there is no pod {} now; by its name, it belonged to {}", arg.name, *owner));
    return find_vpa({owner->kind.str(), owner->name.str()}, cluster.ns, snapshot->inventory,
                    workloads)
        .map([&](const auto& found) { return tracing::Target{cluster.ns, found->key().name}; });
  }
  const auto* const gap = snapshot->gap_in(kube::kinds::vpa);
  const auto problem = gap ? gap->problem : view.error().message;
  if (!arg.kind.empty()) return fail("{}", problem);
  console.complain(problem);
  return tracing::Target{cluster.ns, Name{arg.name}};
}

}  // namespace plumb::cli

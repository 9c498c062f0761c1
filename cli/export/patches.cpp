#include "cli/export/patches.hpp"

#include "cli/common/size_patch.hpp"
#include "cli/export/manifest.hpp"

namespace plumb::cli::exporting {
namespace {

Tree empty_patch(const kube::Kind& kind, const kube::ObjectKey& key, const PatchOptions& options) {
  Tree patch{{"apiVersion", kind.api_version()},
             {"kind", kind.name},
             {"metadata", {{"name", key.name.view()}}}};
  if (!options.omits_namespace) patch["metadata"]["namespace"] = key.ns.view();
  return patch;
}

/// Kustomize moves the containers that a patch names to the front, so a list names all of them.
Tree pod_spec_with(const QuantityChanges& changes, const kube::Pod& pod) {
  Tree spec;
  std::set<std::string> changed_lists;
  for (const auto& container : pod.containers) {
    Tree entry{{"name", container.name.view()}};
    for (const auto& change : changes) {
      if (change.container != container.name) continue;
      entry["resources"][pointer_to(path_of(change.field))] = change.to.str();
      changed_lists.insert(list_of(container.role));
    }
    spec[list_of(container.role)].push_back(std::move(entry));
  }
  Tree changed;
  for (const auto& list : changed_lists) changed[list] = spec[list];
  return changed;
}

/// A patch replaces an HPA's whole list of metrics.
std::map<kube::ObjectKey, Tree> edited_metrics(const Workload& workload, const LiveObjects& live) {
  std::map<kube::ObjectKey, Tree> edited;
  for (const auto& edit : workload.hpa_edits) {
    const auto& key = edit.hpa->meta.key;
    auto& metrics = edited.try_emplace(key, live.hpa_metrics.at(key)).first->second;
    metrics[edit.metric.index][edit.source_field()]["target"] = {{"type", "AverageValue"},
                                                                 {"averageValue", edit.value()}};
  }
  return edited;
}

}  // namespace

std::vector<Tree> patches_for(std::span<const Workload> workloads, const LiveObjects& live,
                              const PatchOptions& options, Outcome& outcome) {
  std::vector<Tree> patches;
  for (const auto& workload : workloads) {
    const auto changes = changes_to(stated_in(workload.live.pod), workload, options.least_share);
    if (!changes) {
      outcome.refuse(workload.title(), changes.error().message);
    } else if (!changes->empty()) {
      auto& patch = patches.emplace_back(empty_patch(workload.kind(), workload.key(), options));
      patch[template_pointer(workload.kind()) / "spec"] =
          pod_spec_with(*changes, workload.live.pod);
      outcome.note_cautions(*changes, workload);
    }
    for (const auto& [key, metrics] : edited_metrics(workload, live))
      patches.emplace_back(empty_patch(kube::kinds::hpa, key, options))["spec"]["metrics"] =
          metrics;
  }
  return patches;
}

}  // namespace plumb::cli::exporting

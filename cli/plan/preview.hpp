#pragma once

#include "cli/common/snapshot.hpp"
#include "config/settings.hpp"
#include "sizing/policy/enrolment.hpp"

// What the cluster would be like with some policies applied. The controller's own functions compute
// it, and the text and JSON formats only print it.
namespace plumb::cli::plan {

struct ContainerPreview {
  Name name;
  bool has_history = false;
  /// Of the newest pod. Empty if there is none.
  kube::Requirements current;
  /// What a new pod gets once no decrease has to wait. In mode `Off`, what it would get.
  kube::Requirements wanted;
};

struct WorkloadPreview {
  sizing::Enrolment enrolment;
  /// Empty unless it is covered.
  std::vector<ContainerPreview> containers;
  /// Why the recommended size cannot be applied.
  std::string problem;

  const kube::Workload& workload() const { return *enrolment.entry.workload; }
};

struct PolicyPreview {
  kube::SizingPolicyPtr policy;
  bool is_from_file = false;
  kube::PolicyCounts counts;
};

struct Preview {
  /// Those of the files and of the cluster, the winner first.
  std::vector<PolicyPreview> policies;
  /// Those that a policy from a file selects, or would lose. By namespace, kind and name.
  std::vector<WorkloadPreview> workloads;
  std::vector<std::string> notes;
  std::vector<Gap> gaps;
};

struct PreviewInputs {
  Snapshot snapshot;
  std::vector<kube::SizingPolicyPtr> from_files;
  /// A policy from a file replaces the one with its name.
  std::vector<kube::SizingPolicyPtr> from_cluster;
  /// Those that apply policies. Each decides which namespaces count, and which policies are valid.
  std::vector<Settings> installations;
  Time now;
};

/// Fails if an installation would refuse a policy from a file.
Result<Preview> preview(PreviewInputs inputs, const sizing::RecommenderRules& rules);

/// `inventory` gets the VPA that the workload would have.
void preview_sizes(WorkloadPreview& workload, sizing::Inventory& inventory,
                   const sizing::RecommenderRules& rules, Time now);

void print_text(const Preview& preview, Console& console);
nlohmann::ordered_json as_json(const Preview& preview);

}  // namespace plumb::cli::plan

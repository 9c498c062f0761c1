#pragma once

#include "cli/common/api.hpp"
#include "cli/common/console.hpp"
#include "sizing/inventory/inventory.hpp"

namespace plumb::cli {

/// Something that could not be read, and that a command went on without.
struct Gap {
  /// Null if only one object is missing.
  const kube::Kind* kind = nullptr;
  std::string problem;
  /// What the output lacks as a result.
  std::string loss;
  std::optional<Permission> missing;
  /// The output is complete without it. Either no object that was read depends on it, or the table
  /// of kinds marks it as optional.
  bool is_dispensable = false;

  static Gap of(const kube::Kind& kind, const ApiError& error, std::string_view loss);

  std::string str() const { return fmt::format("{}, so {}", problem, loss); }

  bool is_in_workloads() const;
  /// A VPA may then seem to have no pods, or no target.
  bool hides_pods() const { return kind == &kube::kinds::pod || is_in_workloads(); }
};

/// If this is false, the command must say so in its output, and fail.
bool is_complete_despite(std::span<const Gap> gaps);

/// Prints the last line of an incomplete text output.
void print_incompleteness(Console& console);

/// One sentence for each gap. Forbidden workload kinds share one sentence.
std::vector<std::string> sentences_on(std::span<const Gap> gaps);

/// An array of `{problem, loss, missingRight: {verb, resource, namespace}}`.
nlohmann::ordered_json json_of(std::span<const Gap> gaps);

struct SnapshotRequest {
  /// Empty for the whole cluster.
  Name ns;
  sizing::Scope scope;
  sizing::VpaFlags flags;
  /// Kinds that the command has no use for.
  std::vector<const kube::Kind*> skipped;
  /// If set, sees each object too, with the JSON that it was read from.
  std::function<void(const kube::Kind&, const kube::Object&, const kube::Json&)> on_object;
};

/// The cluster as the controller's caches would hold it, as far as the caller may read it.
struct Snapshot {
  sizing::Inventory inventory;
  std::vector<Gap> gaps;

  /// Why the kind could not be listed. Null if it was listed.
  const Gap* gap_in(const kube::Kind& kind) const;
};

/// Prints progress. Fails only on a fatal error, or if a list stops partway.
Result<Snapshot> take_snapshot(Api& api, Console& console, const SnapshotRequest& request);

}  // namespace plumb::cli

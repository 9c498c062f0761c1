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
  /// What the output lacks for it.
  std::string loss;
  std::optional<Right> missing;
  /// The output is complete without it: nothing that was read depends on it, or it is an extra that
  /// a namespace's viewers may never read.
  bool is_dispensable = false;

  static Gap of(const kube::Kind& kind, const ApiError& error, std::string_view loss);

  std::string str() const { return fmt::format("{}, so {}", problem, loss); }

  bool is_in_workloads() const;
  /// A VPA may then seem to have no pods, or no target.
  bool hides_pods() const { return kind == &kube::kinds::pod || is_in_workloads(); }
};

/// If not, a command must say so in its output, and fail.
bool is_complete_despite(std::span<const Gap> gaps);

/// The last line of such output, if it is text.
void print_incompleteness(Console& console);

/// A sentence for each gap, but one for all the kinds of workload that are forbidden.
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

  /// Why there is nothing of that kind; null if it was read.
  const Gap* gap_in(const kube::Kind& kind) const;
};

/// Shows its progress. It fails only after a fatal error, or if a list breaks off.
Result<Snapshot> take_snapshot(Api& api, Console& console, const SnapshotRequest& request);

}  // namespace plumb::cli

#pragma once

#include <filesystem>

#include "cli/export/size_change.hpp"
#include "cli/export/yaml_editor.hpp"

namespace plumb::cli::exporting {

struct WriteOptions {
  /// See `changes_to`.
  double least_share = 0;
  bool is_dry_run = false;
  /// Empty under `-A`.
  Name ns;
  /// The user has named each workload, so one that is not found is a refusal.
  bool needs_every_workload = false;
};

/// What an export has to tell, a line each.
struct Outcome {
  /// By file.
  std::map<std::string, std::vector<std::string>> changes;
  std::vector<std::string> notes;
  /// Changes that were due and have not been made.
  std::vector<std::string> refusals;
  /// How many of the changes lower an amount that no trial has shown to be enough.
  std::size_t untried_decreases = 0;

  void note_cautions(const QuantityChanges& made, const Workload& workload);
  void refuse(std::string_view what, std::string_view why);
  /// For the containers of a workload that `place` lacks. It says nothing if none needs a change.
  void note_missing(const Workload& workload, const StatedResources& containers,
                    std::string_view place, const WriteOptions& options);
  /// Writes the editor's edits, which `lines` describe, or says why not.
  void save(const std::filesystem::path& file, const YamlEditor& editor,
            const std::vector<std::string>& lines, const WriteOptions& options);
};

/// `Deployment shop/web, container app: cpu request 100m → 600m`, a line for each container.
std::vector<std::string> lines_on(const QuantityChanges& changes, const Workload& workload);

}  // namespace plumb::cli::exporting

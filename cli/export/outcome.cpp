#include "cli/export/outcome.hpp"

#include "cli/export/files.hpp"

namespace plumb::cli::exporting {

void Outcome::note_cautions(const QuantityChanges& made, const Workload& workload) {
  for (const auto& caution : cautions_on(made, workload))
    notes.push_back(fmt::format("{}: {}", workload.title(), caution));
  if (!workload.is_untried) return;
  for (const auto& change : made) untried_decreases += change.from > change.to ? 1U : 0U;
}

void Outcome::refuse(std::string_view what, std::string_view why) {
  refusals.push_back(fmt::format("{} is left alone: {}", what, why));
}

void Outcome::note_missing(const Workload& workload, const StatedResources& containers,
                           std::string_view place, const WriteOptions& options) {
  const auto due = changes_to(containers, workload, options.least_share);
  if (due && due->empty()) return;
  const bool is_whole = containers.size() == workload.live.pod.containers.size();
  const auto what = is_whole || !due
                        ? workload.title()
                        : fmt::format("{}, container {}", workload.title(), due->front().container);
  (options.needs_every_workload || !is_whole ? refusals : notes)
      .push_back(fmt::format("{} is not in {}", what, place));
}

void Outcome::save(const std::filesystem::path& file, const YamlEditor& editor,
                   const std::vector<std::string>& lines, const WriteOptions& options) {
  const auto saved = editor.edited().and_then([&](const YamlEditor& result) {
    return options.is_dry_run ? Result<>{}
                              : replace_file(file, editor.original(), result.original());
  });
  if (saved) {
    changes[file.string()] = lines;
  } else {
    refuse(file.string(), saved.error().message);
  }
}

std::vector<std::string> lines_on(const QuantityChanges& changes, const Workload& workload) {
  std::vector<std::string> lines;
  for (Name last; const auto& change : changes) {
    if (std::exchange(last, change.container) == change.container) {
      lines.back() += ", " + change.str();
    } else {
      lines.push_back(fmt::format("{}, container {}: {}", workload.title(), last, change.str()));
    }
  }
  return lines;
}

}  // namespace plumb::cli::exporting

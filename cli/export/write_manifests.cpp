#include "cli/export/write_manifests.hpp"

#include <deque>

#include "cli/export/files.hpp"
#include "cli/export/manifest.hpp"
#include "kube/base/text.hpp"

namespace plumb::cli::exporting {
namespace {

namespace fs = std::filesystem;

bool may_hold_manifests(const fs::directory_entry& entry) {
  const auto& path = entry.path();
  std::error_code ignored;
  if (!entry.is_directory(ignored)) {
    const auto extension = kube::lower_case(path.extension().string());
    return extension == ".yaml" || extension == ".yml" || extension == ".json";
  }
  const bool is_in_chart =
      path.filename() == "templates" && fs::exists(path.parent_path() / "Chart.yaml", ignored);
  return !is_in_chart && !entry.is_symlink(ignored) && !path.filename().string().starts_with('.');
}

/// In the order of their names. A file with several names is there once.
Result<std::vector<fs::path>> files_below(const fs::path& root, Outcome& outcome) {
  std::error_code error;
  if (!fs::is_directory(root, error) && !error) return std::vector{root};
  std::vector<fs::path> files;
  for (std::deque folders{root}; !folders.empty(); folders.pop_front()) {
    const auto& folder = folders.front();
    for (fs::directory_iterator at{folder, error}; at != end(at); at.increment(error)) {
      std::error_code ignored;
      if (may_hold_manifests(*at)) {
        at->is_directory(ignored) ? folders.push_back(at->path()) : files.push_back(at->path());
      }
    }
    if (!error) continue;
    if (folder == root) return fail("cannot read {}: {}", root.string(), error.message());
    outcome.notes.push_back(fmt::format("{} is skipped: {}", folder.string(), error.message()));
  }
  std::ranges::sort(files);
  std::set<fs::path> targets;
  std::erase_if(files, [&](const fs::path& file) {
    const auto target = fs::canonical(file, error);
    return !error && !targets.insert(target).second;
  });
  return files;
}

struct ManifestFile {
  fs::path path;
  YamlEditor editor;
  std::vector<std::string> changes;
};

/// Where an object is written.
struct Occurrence {
  std::shared_ptr<ManifestFile> file;
  std::size_t document = 0;
  YamlPath path;

  const Tree& object() const { return tree_at(file->editor.documents()[document], path); }
  std::string ns() const { return text_at(object(), {"metadata", "namespace"}); }
};

/// What one manifest needs.
struct Revision {
  std::vector<YamlEdit> edits;
  std::vector<std::string> lines;
};

kube::ObjectRef ref_to(const kube::Hpa& hpa) {
  return {Name{kube::kinds::hpa.group}, Name{kube::kinds::hpa.name}, hpa.meta.key.name};
}

Result<Revision> revise_hpa(const Tree& object, const HpaChange::Edit& edit,
                            std::string_view title) {
  const auto& metrics = tree_at(object, {"spec", "metrics"});
  for (std::size_t index = 0; metrics.is_array() && index < metrics.size(); ++index) {
    const YamlPath source{"spec", "metrics", fmt::to_string(index), edit.source_field()};
    const auto& metric = tree_at(object, source);
    if (text_at(metric, {"name"}) != name_of(edit.metric.resource) ||
        text_at(metric, {"container"}) != edit.metric.container.view()) {
      continue;
    }
    if (text_at(metric, {"target", "type"}) == "AverageValue") return Revision{};
    if (text_at(metric, {"target", "averageUtilization"}).empty()) break;
    return Revision{
        {{source + YamlPath{"target", "type"}, "AverageValue"},
         {source + YamlPath{"target", "averageUtilization"}, edit.value(), "averageValue"}},
        {fmt::format("{}: cpu target {}% → {}", title, edit.metric.utilization_percent,
                     edit.value())}};
  }
  return fail("its manifest does not have the metric; {}", edit.instruction());
}

class ManifestWriter {
 public:
  ManifestWriter(const fs::path& root, const WriteOptions& options, Outcome& outcome)
      : root_(root), options_(options), outcome_(outcome) {}

  Result<> run(std::span<const Workload> workloads) {
    for (const auto& workload : workloads) {
      occurrences_.try_emplace(workload.view->template_owner->ref());
      for (const auto& edit : workload.hpa_edits) occurrences_.try_emplace(ref_to(*edit.hpa));
    }
    const auto paths = files_below(root_, outcome_);
    if (!paths) return fail(paths.error());
    for (const auto& path : *paths) read(path);
    if (files_.empty() && !workloads.empty())
      return fail("{} has no manifest of any of the workloads", root_.string());
    for (const auto& workload : workloads) {
      edit_workload(workload);
      for (const auto& edit : workload.hpa_edits) edit_hpa(edit);
    }
    for (const auto& file : files_) {
      if (!file->changes.empty()) outcome_.save(file->path, file->editor, file->changes, options_);
    }
    return {};
  }

 private:
  void read(const fs::path& path) {
    auto editor = read_bytes(path).and_then(YamlEditor::parse);
    if (!editor) {
      outcome_.notes.push_back(
          fmt::format("{} is skipped: {}", path.string(), editor.error().message));
      return;
    }
    const auto file = std::make_shared<ManifestFile>(ManifestFile{path, std::move(*editor)});
    const auto& documents = file->editor.documents();
    for (std::size_t index = 0; index < documents.size(); ++index) {
      for (const auto& place : objects_in(documents[index])) {
        const auto wanted = occurrences_.find(ref_of(tree_at(documents[index], place)));
        if (wanted != occurrences_.end()) wanted->second.push_back({file, index, place});
      }
    }
    if (file.use_count() > 1) files_.push_back(file);
  }

  std::vector<Occurrence> find(const kube::ObjectRef& ref, const Name& ns) const {
    auto found = occurrences_.at(ref);
    std::erase_if(found,
                  [&](const auto& one) { return !one.ns().empty() && one.ns() != ns.view(); });
    return found;
  }

  Result<> check_is_unambiguous(std::span<const Occurrence> found) const {
    std::vector<std::string> names;
    for (const auto& one : found) names.push_back(one.file->path.string());
    if (found.size() > 1) {
      return fail("it has {} manifests, in {}; give --write the one to change", found.size(),
                  fmt::join(names, " and "));
    }
    if (found.front().ns().empty() && options_.ns.empty())
      return fail("the manifest in {} has no namespace; use -n in place of -A", names.front());
    return {};
  }

  /// Returns whether the manifest has changed. `found` is not empty.
  bool revise(std::string_view title, std::span<const Occurrence> found,
              const std::function<Result<Revision>(const Tree&)>& revision_of) {
    const auto is_up_to_date = [&](const Occurrence& one) {
      const auto revision = revision_of(one.object());
      return revision && revision->edits.empty();
    };
    if (std::ranges::all_of(found, is_up_to_date)) return false;
    if (const auto checked = check_is_unambiguous(found); !checked) {
      outcome_.refuse(title, checked.error().message);
      return false;
    }
    const auto& one = found.front();
    const auto done = revision_of(one.object()).and_then([&](Revision revision) {
      for (auto& edit : revision.edits) edit.path = one.path + edit.path;
      return one.file->editor.edit(one.document, revision.edits).map([&] {
        std::ranges::move(revision.lines, std::back_inserter(one.file->changes));
      });
    });
    if (!done)
      outcome_.refuse(fmt::format("{} in {}", title, one.file->path.string()),
                      done.error().message);
    return done.has_value();
  }

  void edit_workload(const Workload& workload) {
    auto found = find(workload.view->template_owner->ref(), workload.key().ns);
    auto elsewhere = stated_in(workload.live.pod);
    // A patch that sets only the replicas, say, is no second manifest.
    std::erase_if(found, [&](const Occurrence& one) {
      bool has_size = false;
      for (const auto& [container, path] : resources_paths(one.object(), workload.kind())) {
        has_size |= workload.sizes.has(container);
        elsewhere.erase(container);
      }
      return !has_size;
    });
    outcome_.note_missing(workload, elsewhere, root_.string(), options_);
    QuantityChanges made;
    const auto revision_of = [&](const Tree& object) -> Result<Revision> {
      const auto changes = changes_in(object, workload, options_.least_share);
      if (!changes) return fail(changes.error());
      made = *changes;
      Revision revision{.lines = lines_on(made, workload)};
      const auto paths = resources_paths(object, workload.kind());
      for (const auto& change : made)
        revision.edits.push_back(
            {paths.at(change.container) + path_of(change.field), change.to.str()});
      return revision;
    };
    if (revise(workload.title(), found, revision_of)) outcome_.note_cautions(made, workload);
  }

  void edit_hpa(const HpaChange::Edit& edit) {
    const auto& key = edit.hpa->meta.key;
    const auto title = fmt::format("{} {}", kube::kinds::hpa.name, key);
    const auto found = find(ref_to(*edit.hpa), key.ns);
    if (found.empty())
      outcome_.refuse(title,
                      fmt::format("it is not in {}; {}", root_.string(), edit.instruction()));
    revise(title, found, [&](const Tree& object) { return revise_hpa(object, edit, title); });
  }

  const fs::path& root_;
  const WriteOptions& options_;
  Outcome& outcome_;
  /// Has a key for each object that is looked for.
  std::map<kube::ObjectRef, std::vector<Occurrence>> occurrences_;
  /// Only those that have such an object.
  std::vector<std::shared_ptr<ManifestFile>> files_;
};

}  // namespace

Result<> write_manifests(const std::filesystem::path& root, std::span<const Workload> workloads,
                         const WriteOptions& options, Outcome& outcome) {
  return ManifestWriter{root, options, outcome}.run(workloads);
}

}  // namespace plumb::cli::exporting

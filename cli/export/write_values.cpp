#include "cli/export/write_values.hpp"

#include "cli/export/manifest.hpp"
#include "cli/export/values_probe.hpp"
#include "kube/base/valid_names.hpp"

namespace plumb::cli::exporting {
namespace {

/// A path into it starts with the position of an object.
using Rendered = std::vector<Tree>;
using Leaves = std::map<YamlPath, std::string>;

std::optional<YamlPath> place_of(const Workload& workload, const Rendered& objects) {
  for (std::size_t index = 0; index < objects.size(); ++index) {
    for (const auto& path : objects_in(objects[index])) {
      const auto& object = tree_at(objects[index], path);
      const auto ns = text_at(object, {"metadata", "namespace"});
      if (ref_of(object) == workload.view->template_owner->ref() &&
          (ns.empty() || ns == workload.key().ns.view())) {
        return YamlPath{fmt::to_string(index)} + path;
      }
    }
  }
  return std::nullopt;
}

const Tree& part_of(const Rendered& objects, const YamlPath& path) {
  static const Tree missing;
  const auto index = std::stoul(path.front());
  return index < objects.size() ? tree_at(objects[index], {path.begin() + 1, path.end()}) : missing;
}

std::vector<YamlPath> leaves_of(const Tree& tree) {
  std::vector<YamlPath> paths;
  for (const auto flat = nlohmann::json(tree).flatten();
       const auto& [pointer, value] : flat.items())
    paths.push_back(path_of(Tree::json_pointer{pointer}));
  return paths;
}

std::set<YamlPath> differences_between(const Rendered& before, const Rendered& after) {
  std::set<YamlPath> different;
  for (std::size_t index = 0; index < std::max(before.size(), after.size()); ++index) {
    const YamlPath object{fmt::to_string(index)};
    const auto& [old, fresh] = std::tie(part_of(before, object), part_of(after, object));
    if (old == fresh) continue;
    for (const auto& one : {&old, &fresh}) {
      for (const auto& path : leaves_of(*one)) {
        const auto& value = tree_at(*one, path);
        const bool is_unset_size = value.empty() && std::ranges::count(path, "resources") > 0;
        if (!is_unset_size && tree_at(old, path) != tree_at(fresh, path))
          different.insert(object + path);
      }
    }
  }
  return different;
}

bool is_same_quantity(const Tree& value, const std::string& wanted) {
  const auto quantity = kube::Quantity::parse(text_at(value, {}));
  return quantity && quantity == kube::Quantity::parse(wanted);
}

/// The changes to one container.
struct ContainerGoal {
  const Workload* workload = nullptr;
  Name container;
  /// Of its `resources` in the rendering.
  YamlPath place;
  QuantityChanges changes;
};

class ValuesWriter {
 public:
  ValuesWriter(const HelmRelease& helm, const WriteOptions& options, Outcome& outcome)
      : helm_(helm), options_(options), outcome_(outcome), rendering_{.ns = options.ns} {}

  Result<> run(std::span<const Workload> workloads) {
    auto ready = read_values().and_then([&] { return chart_.load(helm_.chart, helm_.version); });
    if (!ready || workloads.empty()) return ready;
    if (auto found = find_release(workloads); !found) return found;
    for (const auto& workload : workloads) add_goals(workload);
    if (goals_.empty()) return {};
    auto probe = probe_values(chart_, rendering_, file_.documents().front());
    if (!probe) return fail(probe.error());
    probe_ = std::move(*probe);

    std::vector<std::string> lines;
    for (const auto& goal : goals_) {
      if (const auto reached = reach(goal); !reached) {
        outcome_.refuse(fmt::format("{}, container {}", goal.workload->title(), goal.container),
                        reached.error().message);
        continue;
      }
      lines = lines + lines_on(goal.changes, *goal.workload);
      outcome_.note_cautions(goal.changes, *goal.workload);
    }
    if (lines.empty()) return {};
    return with(accepted_).map(
        [&](const YamlEditor& editor) { outcome_.save(file_name(), editor, lines, options_); });
  }

 private:
  const std::string& file_name() const { return helm_.values.back(); }

  Result<> read_values() {
    for (const auto& name : helm_.values) {
      auto file = read_bytes(name).and_then(YamlEditor::parse);
      if (!file) return fail("{}: {}", name, file.error().message);
      file_ = std::move(*file);
      rendering_.values.push_back(file_.original());
      const auto& documents = file_.documents();
      const auto is_null = [](const Tree& document) { return document.is_null(); };
      if (!(documents.front().is_object() || documents.front().is_null()) ||
          !std::all_of(documents.begin() + 1, documents.end(), is_null)) {
        return fail("{}: values must be one mapping, in the file's first document", name);
      }
    }
    return {};
  }

  bool is_of_release(const Workload& workload, const std::string& release) const {
    return !helm_.release.empty() || workload.live.release == release;
  }

  /// Sets the release and its rendering.
  Result<> find_release(std::span<const Workload> workloads) {
    std::set<std::string> names;
    for (const auto& workload : workloads) {
      constexpr std::size_t longest_name = 53;
      const auto& own = workload.live.release;
      if (kube::is_object_name(own) && own.size() <= longest_name) names.insert(own);
    }
    if (!helm_.release.empty()) names = {helm_.release};
    std::map<std::string, Rendered> matches;
    for (const auto& name : names) {
      rendering_.release = name;
      auto objects = chart_.render(rendering_);
      if (!objects) return fail("cannot render {}: {}", helm_.chart, objects.error().message);
      const auto is_in_it = [&](const Workload& one) {
        return is_of_release(one, name) && place_of(one, *objects);
      };
      if (std::ranges::any_of(workloads, is_in_it)) matches[name] = std::move(*objects);
    }
    if (matches.empty())
      return fail("{} renders none of the workloads; check --release and --values", helm_.chart);
    if (matches.size() > 1) {
      return fail("{} fits the releases {} and {}; choose one with --release", helm_.chart,
                  matches.begin()->first, matches.rbegin()->first);
    }
    std::tie(rendering_.release, before_) = std::move(*matches.begin());
    return {};
  }

  void add_goals(const Workload& workload) {
    const auto place = place_of(workload, before_);
    auto elsewhere = stated_in(workload.live.pod);
    const auto chart = fmt::format("the release {}", rendering_.release);
    if (!place || !is_of_release(workload, rendering_.release)) {
      outcome_.note_missing(workload, elsewhere, chart, options_);
      return;
    }
    for (const auto& edit : workload.hpa_edits) {
      outcome_.refuse(fmt::format("{} {}", kube::kinds::hpa.name, edit.hpa->meta.key),
                      "--helm edits only sizes; " + edit.instruction());
    }
    const auto& object = part_of(before_, *place);
    const auto changes = changes_in(object, workload, options_.least_share);
    if (!changes) {
      outcome_.refuse(workload.title(), changes.error().message);
      return;
    }
    for (const auto& [container, path] : resources_paths(object, workload.kind())) {
      elsewhere.erase(container);
      ContainerGoal goal{&workload, container, *place + path};
      for (const auto& change : *changes) {
        if (change.container != container) continue;
        goal.changes.push_back(change);
        wanted_[goal.place + path_of(change.field)] = change.to.str();
      }
      if (!goal.changes.empty()) goals_.push_back(std::move(goal));
    }
    outcome_.note_missing(workload, elsewhere, chart, options_);
  }

  /// Null if no value sets that field of the container.
  const YamlPath* source_of(const ContainerGoal& goal, kube::SizeField field) const {
    const auto place = place_of(*goal.workload, probe_.objects);
    if (!place) return nullptr;
    const auto& object = part_of(probe_.objects, *place);
    const auto paths = resources_paths(object, goal.workload->kind());
    if (!paths.contains(goal.container)) return nullptr;
    const auto found =
        probe_.markers.find(text_at(object, paths.at(goal.container) + path_of(field)));
    return found == probe_.markers.end() ? nullptr : &found->second;
  }

  Result<YamlEditor> with(const Leaves& values) const {
    std::vector<YamlEdit> edits;
    for (const auto& [path, value] : values) edits.push_back({path, value, {}, true});
    // Requests come before limits.
    std::ranges::stable_partition(
        edits, [](const YamlEdit& edit) { return std::ranges::count(edit.path, "limits") == 0; });
    auto editor = file_;
    if (const auto edited = editor.edit(0, edits); !edited)
      return fail("in {}, {}", file_name(), edited.error().message);
    return editor;
  }

  Result<Rendered> render_with(const Leaves& values) const {
    const auto edited = with(values).and_then(&YamlEditor::edited);
    if (!edited) return fail(edited.error());
    auto rendering = rendering_;
    rendering.values.back() = edited->original();
    return chart_.render(rendering);
  }

  /// A preset, or a default that the value replaces, may have given the container more. Returns
  /// whether there is any such thing to keep.
  bool keep_what_is_lost(const ContainerGoal& goal, const YamlPath& source, const Rendered& after,
                         Leaves& values) const {
    const auto field = path_of(goal.changes.back().field);
    if (source.size() < field.size() || !std::equal(field.rbegin(), field.rend(), source.rbegin()))
      return false;
    const YamlPath block{source.begin(), source.end() - std::ssize(field)};
    const auto& had = part_of(before_, goal.place);
    bool has_added = false;
    for (const auto& path : leaves_of(had)) {
      const auto text = text_at(had, path);
      if (path.size() == field.size() && !text.empty() &&
          tree_at(had, path) != part_of(after, goal.place + path)) {
        has_added |= values.emplace(block + path, text).second;
      }
    }
    return has_added;
  }

  /// Nothing if only wanted sizes differ, and what differs each time, such as a random password.
  Result<std::optional<YamlPath>> side_effect_in(const Rendered& after) {
    auto others = differences_between(before_, after);
    const auto is_expected = [&](const YamlPath& path) {
      const auto wanted = wanted_.find(path);
      const auto same =
          wanted == wanted_.end() ? text_at(part_of(before_, path), {}) : wanted->second;
      const bool is_size = std::ranges::count(path, "resources") > 0;
      return random_.contains(path) || (is_size && is_same_quantity(part_of(after, path), same));
    };
    std::erase_if(others, is_expected);
    if (!others.empty()) {
      // This comes last, so that it also shows what depends on the time.
      const auto again = chart_.render(rendering_);
      if (!again) return fail(again.error());
      random_.merge(differences_between(before_, *again));
      std::erase_if(others, is_expected);
    }
    return others.empty() ? std::nullopt : std::optional{*others.begin()};
  }

  std::string name_of_field(const YamlPath& path, const Rendered& after) const {
    if (after.size() != before_.size()) return "which objects the chart makes";
    const auto& object = part_of(before_, {path.front()});
    YamlPath field;
    YamlPath readable;
    for (const auto& key : std::span{path}.subspan(1)) {
      const bool is_item = tree_at(object, field).is_array();
      field.push_back(key);
      const auto name = is_item ? text_at(object, field + YamlPath{"name"}) : "";
      readable.push_back(name.empty() ? key : name);
    }
    return fmt::format("{} in {}", dotted(readable), ref_of(object));
  }

  /// Adds the container's values to those accepted, unless they change anything else.
  Result<> reach(const ContainerGoal& goal) {
    auto values = accepted_;
    const YamlPath* source = nullptr;
    for (const auto& change : goal.changes) {
      source = source_of(goal, change.field);
      if (!source) return fail("no value of the chart sets its {}", dotted(path_of(change.field)));
      if (values.emplace(*source, change.to.str()).first->second != change.to.str())
        return fail("{} also sets an amount that needs another size", dotted(*source));
    }
    auto after = render_with(values);
    if (after && keep_what_is_lost(goal, *source, *after, values)) after = render_with(values);
    if (!after) return fail(after.error());
    const auto other = side_effect_in(*after);
    if (!other) return fail(other.error());
    if (*other) return fail("its values would also change {}", name_of_field(**other, *after));
    for (const auto& change : goal.changes) {
      if (!is_same_quantity(part_of(*after, goal.place + path_of(change.field)), change.to.str()))
        return fail("the chart does not pass on {}", dotted(*source_of(goal, change.field)));
    }
    accepted_ = std::move(values);
    return {};
  }

  const HelmRelease& helm_;
  const WriteOptions& options_;
  Outcome& outcome_;
  HelmChart chart_{helm_.program};
  /// With the values as they are.
  HelmChart::Rendering rendering_;
  Rendered before_;
  YamlEditor file_;
  ValuesProbe probe_;
  std::vector<ContainerGoal> goals_;
  /// The goals' quantities, by their place in the rendering.
  Leaves wanted_;
  std::set<YamlPath> random_;
  /// By their place in the values.
  Leaves accepted_;
};

}  // namespace

Result<> write_values(const HelmRelease& helm, std::span<const Workload> workloads,
                      const WriteOptions& options, Outcome& outcome) try {
  return ValuesWriter{helm, options, outcome}.run(workloads);
} catch (const std::system_error& error) {
  return fail("{}", error.what());
}

}  // namespace plumb::cli::exporting

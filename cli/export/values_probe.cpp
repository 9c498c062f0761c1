#include "cli/export/values_probe.hpp"

#include "cli/export/manifest.hpp"
#include "kube/base/text.hpp"

namespace plumb::cli::exporting {
namespace {

/// Values that get their markers together.
using MarkerGroup = std::vector<std::pair<YamlPath, Resource>>;

bool mentions(const std::string& key, std::string_view word) {
  return kube::lower_case(key).find(word) != std::string::npos;
}

bool has_requirements(const Tree& value) {
  return tree_at(value, {"requests"}).is_object() || tree_at(value, {"limits"}).is_object();
}

/// A chart often has its `resources` only in a comment.
bool describes_a_container(const Tree& value) {
  return value.contains("image") || value.contains("resourcesPreset") || value.contains("global");
}

class CandidateFinder {
 public:
  explicit CandidateFinder(const Tree& own) : own_(own) {}

  std::vector<MarkerGroup> find(const Tree& values) && {
    for (pending_ = {{{}, &values}}; !pending_.empty();) {
      const auto [path, value] = std::move(pending_.back());
      pending_.pop_back();
      if (value->is_object() && !value->contains("resources") && describes_a_container(*value))
        add_requirements(path + YamlPath{"resources"});
      for (const auto& [key, child] : value->items()) look_at(path + YamlPath{key}, child);
    }
    return std::move(groups_);
  }

 private:
  void look_at(const YamlPath& path, const Tree& value) {
    const auto& key = path.back();
    const bool is_unset = value.is_null() || value == Tree::object();
    if (has_requirements(value) || (is_unset && mentions(key, "resources"))) {
      add_requirements(path);
    } else if (value.is_object() || (value.is_array() && tree_at(own_, path).is_array())) {
      // Helm replaces a list as a whole, so only the edited file's own lists can be changed.
      pending_.emplace_back(path, &value);
      if (key == "resources" && value.is_object()) add_requirements(path);
    } else if (kube::Quantity::parse(text_at(value, {}))) {
      if (mentions(key, "cpu")) groups_.push_back({{path, Resource::cpu}});
      if (mentions(key, "mem")) groups_.push_back({{path, Resource::memory}});
    }
  }

  void add_requirements(const YamlPath& path) {
    auto& group = groups_.emplace_back();
    for (const auto field : kube::size_fields)
      group.emplace_back(path + path_of(field), field.resource);
  }

  const Tree& own_;
  std::vector<std::pair<YamlPath, const Tree*>> pending_;
  std::vector<MarkerGroup> groups_;
};

void set_at(Tree& tree, const YamlPath& path, const std::string& text) {
  auto* place = &tree;
  for (const auto& key : path) {
    const auto index = kube::parse_integer<std::size_t>(key);
    if (place->is_array() && index) {
      place = &(*place)[*index];
      continue;
    }
    if (!place->is_object()) *place = Tree::object();
    place = &(*place)[key];
  }
  *place = text;
}

}  // namespace

Result<ValuesProbe> probe_values(const HelmChart& chart, HelmChart::Rendering rendering,
                                 const Tree& own) {
  const auto values = chart.merged_values(rendering);
  if (!values) return fail(values.error());
  const auto groups = CandidateFinder{own}.find(*values);
  rendering.checks_schema = false;

  // A marker in the wrong place can make a template fail. Halving finds the others.
  constexpr int most_failures = 30;
  constexpr std::size_t first_marker = 731'001;
  ValuesProbe probe;
  auto marked = own;
  std::vector<std::span<const MarkerGroup>> untried{groups};
  for (int failures = 0; !untried.empty() && failures < most_failures;) {
    const auto some = untried.back();
    untried.pop_back();
    auto more = marked;
    auto markers = probe.markers;
    for (const auto& group : some) {
      for (const auto& [path, resource] : group) {
        const auto marker = fmt::format("{}{}", first_marker + 2 * markers.size(),
                                        resource == Resource::cpu ? "m" : "Mi");
        set_at(more, markers[marker] = path, marker);
      }
    }
    rendering.values.back() = more.dump();
    if (auto objects = chart.render(rendering)) {
      probe = {std::move(*objects), std::move(markers)};
      marked = std::move(more);
      continue;
    }
    ++failures;
    if (some.size() > 1)
      untried.insert(untried.end(), {some.subspan(some.size() / 2), some.first(some.size() / 2)});
  }
  return probe;
}

}  // namespace plumb::cli::exporting

#include "cli/common/container_spec.hpp"

#include "kube/base/json.hpp"

namespace plumb::cli {
namespace {

/// `/a/b` for `a/./b/`, and empty for the root.
std::string rooted(std::string_view path) {
  std::string clean;
  for (const auto part : kube::split(path, "/")) {
    if (part == "..") {
      clean.erase(std::min(clean.rfind('/'), clean.size()));
    } else if (!part.empty() && part != ".") {
      clean.append("/").append(part);
    }
  }
  return clean;
}

void add_volume_source(const kube::Json& field, PodVolume& volume) {
  const bool is_secret = field.key() == "secret";
  if (!is_secret && field.key() != "configMap") {
    volume.other_type = field.key();
    return;
  }
  const auto name = field["secretName"] ? field["secretName"] : field["name"];
  auto& source = volume.sources.emplace_back(
      PodVolume::Source{is_secret ? DataKind::secret : DataKind::config_map, name.name()});
  for (const auto item : field["items"].items())
    source.keys[rooted(item["path"].text())] = item["key"].str();
}

PodVolume decode_volume(const kube::Json& json) {
  PodVolume volume;
  for (const auto field : json.fields()) {
    if (field && field.key() != "name" && field.key() != "projected")
      add_volume_source(field, volume);
  }
  for (const auto source : json["projected"]["sources"].items()) {
    for (const auto field : source.fields()) add_volume_source(field, volume);
  }
  if (volume.sources.empty() && volume.other_type.empty()) volume.other_type = "emptyDir";
  return volume;
}

std::vector<DataEntry> entries_at(const std::string& path, const PodVolume& volume) {
  std::vector<DataEntry> entries;
  for (const auto& [kind, object, keys] : volume.sources) {
    if (const auto item = keys.find(path); item != keys.end()) {
      entries.push_back({kind, object, item->second});
    } else if (keys.empty() && !path.empty()) {
      entries.push_back({kind, object, path.substr(1)});
    }
  }
  return entries;
}

}  // namespace

std::string with_variables(std::string_view text, const TextByName& variables) {
  constexpr std::size_t longest = std::size_t{128} * 1024;
  std::string filled;
  for (auto at = text.find('$'); at != std::string_view::npos && filled.size() < longest;
       at = text.find('$')) {
    filled += text.substr(0, at);
    text.remove_prefix(at);
    if (!text.starts_with("$(")) {
      filled += '$';
      text.remove_prefix(text.starts_with("$$") ? 2 : 1);
      continue;
    }
    const auto end = text.find(')');
    if (end == std::string_view::npos) break;
    const auto value = variables.find(text.substr(2, end - 2));
    filled += value == variables.end() ? text.substr(0, end + 1) : std::string_view{value->second};
    text.remove_prefix(end + 1);
  }
  return filled.append(text);
}

PodVolumes decode_volumes(const kube::Json& pod_spec) {
  PodVolumes volumes;
  for (const auto volume : pod_spec["volumes"].items())
    volumes[volume["name"].str()] = decode_volume(volume);
  return volumes;
}

std::vector<VolumeMount> decode_mounts(const kube::Json& container) {
  std::vector<VolumeMount> mounts;
  for (const auto mount : container["volumeMounts"].items()) {
    const auto expression = mount["subPathExpr"].text();
    mounts.push_back({mount["name"].str(), rooted(mount["mountPath"].text()),
                      std::string{expression.empty() ? mount["subPath"].text() : expression},
                      !expression.empty()});
  }
  return mounts;
}

FileOrigin origin_of(std::string_view file, const std::vector<VolumeMount>& mounts,
                     const PodVolumes& volumes, const TextByName& variables) {
  const auto path = rooted(file) + '/';
  const VolumeMount* deepest = nullptr;
  for (const auto& mount : mounts) {
    const bool holds_it = path.starts_with(mount.path + '/');
    if (holds_it && (!deepest || mount.path.size() > deepest->path.size())) deepest = &mount;
  }
  if (!deepest) return {};
  const auto volume = volumes.find(deepest->volume);
  if (volume == volumes.end())
    return {.unknown = fmt::format("the volume {}, which is not under volumes", deepest->volume)};
  const auto sub_path =
      deepest->has_variables ? with_variables(deepest->sub_path, variables) : deepest->sub_path;
  if (sub_path.find("$(") != std::string::npos)
    return {.unknown = fmt::format("the subPathExpr {}", sub_path)};
  FileOrigin origin{
      entries_at(rooted(sub_path + path.substr(deepest->path.size())), volume->second)};
  if (const auto& type = volume->second.other_type; origin.entries.empty() && !type.empty())
    origin.unknown = fmt::format("the {} volume {}", type, deepest->volume);
  return origin;
}

}  // namespace plumb::cli

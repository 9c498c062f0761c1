#include "cli/convert/installation.hpp"

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "kube/client/read_file.hpp"

namespace plumb::cli::convert {
namespace {

constexpr std::size_t most_bytes_filled_in = std::size_t{16} << 20;
constexpr std::size_t largest_configuration = std::size_t{1} << 20;
/// What a variable or a source costs besides its text.
constexpr std::size_t bytes_for_an_entry = 64;

constexpr std::string_view absent_configuration =
    "Its configuration was not among the files, so only its flags were converted.";

template <class T>
T value_or_refuse(Result<T> result) {
  if (!result) throw Unconvertible("{}", result.error().message);
  return std::move(*result);
}

std::string within_limit(const std::string& configuration) {
  if (configuration.size() <= largest_configuration) return configuration;
  throw Unconvertible("its configuration is larger than {} KiB", largest_configuration / 1024);
}

std::string unknown_variable(std::string_view name) { return fmt::format("$({})", name); }

bool is_shell(std::string_view program) {
  const auto name = program.substr(program.rfind('/') + 1);
  return name == "sh" || name == "bash" || name == "ash" || name == "dash";
}

void refuse_unknown_variables(const OldTool& tool, const TextByName& flags) {
  for (const auto& [name, value] : flags) {
    const bool matters = name == "namespace" ||
                         std::ranges::count(tool.sizing_flags, name, &OldTool::Flag::name) > 0;
    const auto start = value.find("$(");
    if (!matters || start == std::string::npos) continue;
    throw Unconvertible(
        "--{0} depends on {1:.80}, whose value is not in the files; add the ConfigMap or Secret "
        "that sets it, or give --{0}",
        name, value.substr(start, value.find(')', start) + 1 - start));
  }
}

}  // namespace

bool InstallationFinder::runs_tool(const ManifestContainer& container) const {
  const auto& words = container.words;
  const auto has_program_name = [&](std::string_view mark) {
    return container.image.find(mark) != std::string::npos ||
           (!words.empty() && words[0].find(mark) != std::string::npos);
  };
  // Its image may have been copied under another name.
  const auto has_own_flag = [&](std::string_view flag) {
    return std::ranges::any_of(
        words, [&](const std::string& word) { return word.find(flag) != std::string::npos; });
  };
  return std::ranges::any_of(tool_.program_names, has_program_name) ||
         std::ranges::all_of(tool_.identifying_flags, has_own_flag);
}

Installation InstallationFinder::in_container(const ManifestWorkload& host,
                                              const ManifestContainer& container) {
  if (!container.words.empty() &&
      (is_shell(container.words[0]) || std::ranges::count(container.words, "-c") > 0)) {
    throw Unconvertible("it is started by a shell, so give its flags on the command line");
  }
  const auto stated = given_.find("namespace");
  const auto ns =
      host.key.ns.empty() && stated != given_.end() ? Name{stated->second} : host.key.ns;
  const auto [variables, is_partial] = environment_of(container, ns);
  std::vector<std::string> words;
  words.reserve(container.words.size());
  for (const auto& word : container.words)
    words.push_back(charged(with_variables(word, variables)));

  Installation found{given_, container.image};
  found.flags.merge(value_or_refuse(read_flags(tool_, words)));
  if (const auto set = variables.find(tool_.namespace_variable); set != variables.end())
    found.flags.emplace("namespace", set->second);
  found.flags.emplace("namespace",
                      is_partial ? unknown_variable(tool_.namespace_variable) : ns.str());
  refuse_unknown_variables(tool_, found.flags);

  found.configuration = given_configuration();
  const auto path = configuration_path(found.flags);
  const auto named = found.get<std::string>(tool_.config_map_flag);
  if (!found.configuration && !named.empty()) {
    const DataEntry entry{DataKind::config_map, Name{named}, std::string{tool_.configuration_file}};
    read_mounted(found, {{entry}}, ns);
  } else if (!found.configuration && !path.empty()) {
    const auto file = path.starts_with('/') ? path : fmt::format("{}/{}", container.folder, path);
    read_mounted(found, origin_of(file, container.mounts, host.volumes, variables), ns);
  }
  if (found.configuration) charge(found.configuration->size());
  return found;
}

Installation InstallationFinder::from_flags() const {
  Installation found{.flags = given_};
  if (manifests_.configurations().empty()) read_unmounted(found);
  if (!found.configuration) found.configuration = given_configuration();
  if (!found.configuration && !found.get<std::string>(tool_.config_map_flag).empty()) {
    found.remark =
        fmt::format("{} Add its ConfigMap, which may override them.", absent_configuration);
    found.is_incomplete = true;
  }
  return found;
}

InstallationFinder::Environment InstallationFinder::environment_of(
    const ManifestContainer& container, const Name& ns) {
  Environment environment;
  auto& variables = environment.variables;
  for (const auto& source : container.variable_sources) {
    const auto* const data = data_named(source.kind, {ns, source.object});
    if (!data) {
      // It may override any that came before.
      variables.clear();
      environment.is_partial = true;
      continue;
    }
    for (const auto& [key, value] : data->entries)
      variables[charged(source.prefix + key)] = charged(value);
  }
  for (const auto& variable : container.variables) {
    auto value = charged(value_of(variable, variables, ns));
    variables[variable.name] = std::move(value);
  }
  return environment;
}

std::string InstallationFinder::value_of(const ManifestVariable& variable,
                                         const TextByName& earlier, const Name& ns) const {
  if (const auto* const text = std::get_if<std::string>(&variable.value))
    return with_variables(*text, earlier);
  if (std::holds_alternative<ManifestVariable::OwnNamespace>(variable.value)) return ns.str();
  const auto* const entry = std::get_if<DataEntry>(&variable.value);
  const auto* const data = entry ? data_named(entry->kind, {ns, entry->object}) : nullptr;
  return data && data->entries.contains(entry->key) ? data->entries.at(entry->key)
                                                    : unknown_variable(variable.name);
}

void InstallationFinder::read_mounted(Installation& found, const FileOrigin& origin,
                                      const Name& ns) {
  if (!origin.unknown.empty()) {
    throw Unconvertible("its configuration comes from {}; add that file to those given",
                        origin.unknown);
  }
  charge(origin.entries.size() * bytes_for_an_entry);
  found.remark = fmt::format("No volume has {}, so only its flags were converted.",
                             configuration_path(found.flags));
  for (const auto& entry : std::views::reverse(origin.entries)) {
    const auto* const data = data_named(entry.kind, {ns, entry.object});
    const auto object = fmt::format("the {} {}", name_of(entry.kind), entry.object);
    if (!data && !manifests_.errors().empty())
      throw Unconvertible("{} may be in the input that could not be read", object);
    if (!data) {
      found.remark =
          fmt::format("{} Add {}, which may override them.", absent_configuration, object);
      found.is_incomplete = true;
    } else if (const auto text = data->entries.find(entry.key); text != data->entries.end()) {
      if (found.is_incomplete)
        throw Unconvertible("a later source of its projected volume is not among the files");
      found.configuration = within_limit(text->second);
      found.remark.clear();
      return;
    } else if (!found.is_incomplete) {
      found.remark =
          fmt::format("Only its flags were converted, since {} has no key {}.", object, entry.key);
    }
  }
}

/// Without a pod spec, the tool's ConfigMap is identified by its name or its key.
void InstallationFinder::read_unmounted(Installation& found) const {
  const Name name{found.get<std::string>(tool_.config_map_flag)};
  const auto key = tool_.configuration_file.empty()
                       ? std::filesystem::path{configuration_path(found.flags)}.filename().string()
                       : std::string{tool_.configuration_file};
  auto maps = manifests_.config_maps();
  if (!name.empty()) {
    maps = {data_named(DataKind::config_map, {Name{found.get<std::string>("namespace")}, name})};
    std::erase(maps, nullptr);
  } else if (maps.size() > 1 && !key.empty()) {
    const auto has_key = [&](const ManifestData* map) { return map->entries.contains(key); };
    if (std::ranges::any_of(maps, has_key)) std::erase_if(maps, std::not_fn(has_key));
  }
  if (maps.size() > 1)
    throw Unconvertible("{} ConfigMaps could be its configuration; give only one", maps.size());
  if (maps.empty() || maps.front()->entries.empty()) return;
  // A volume may give a ConfigMap's only key another name.
  const auto& entries = maps.front()->entries;
  const auto entry = entries.size() == 1 ? entries.begin() : entries.find(key);
  if (entry == entries.end()) {
    throw Unconvertible(
        "cannot tell which key of the ConfigMap {} is its configuration; give the configuration as "
        "a file, or add the manifest that mounts it",
        maps.front()->key.name);
  }
  found.configuration = within_limit(entry->second);
}

/// A path in a manifest is one inside a container, so only one from the command line is opened.
std::optional<std::string> InstallationFinder::given_configuration() const {
  const auto& all = manifests_.configurations();
  if (all.size() > 1)
    throw Unconvertible("several documents have no kind, and only one can be the configuration");
  if (!all.empty()) return within_limit(all.front());
  const auto path = configuration_path(given_);
  if (path.empty()) return std::nullopt;
  return value_or_refuse(kube::read_file(path, largest_configuration));
}

std::string InstallationFinder::configuration_path(const TextByName& flags) const {
  const auto given = flags.find(tool_.configuration_flag);
  if (given == flags.end() || given->second.empty() || given->second == "MISSING") return {};
  if (tool_.configuration_file.empty()) return given->second;
  return (std::filesystem::path{given->second} / tool_.configuration_file).string();
}

const ManifestData* InstallationFinder::data_named(DataKind kind,
                                                   const kube::ObjectKey& key) const {
  const auto* const data = manifests_.data(kind, key);
  if (data && data->key.ns != key.ns && key.ns.empty() &&
      manifests_.count_namespaces_with(kind, key.name) > 1) {
    throw Unconvertible("several namespaces have the {} {}; choose one with -n", name_of(kind),
                        key.name);
  }
  return data;
}

std::string InstallationFinder::charged(std::string text) {
  charge(text.size() + bytes_for_an_entry);
  return text;
}

void InstallationFinder::charge(std::size_t bytes) {
  spent_ += bytes;
  if (spent_ <= most_bytes_filled_in) return;
  throw Unconvertible("the variables and configurations of all copies come to over {} MiB",
                      most_bytes_filled_in >> 20);
}

}  // namespace plumb::cli::convert

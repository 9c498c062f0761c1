// Finds each copy of an old tool, with its flags and its configuration.

#include "bootstrap/commands/convert/old_tool.hpp"

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "kube/client/read_file.hpp"
#include "sizing/proportional/rule_text.hpp"

namespace plumb::cli::convert {
namespace {

using Path = std::filesystem::path;

template <class T>
T value_or_refuse(Result<T> result) {
  if (!result) throw Unconvertible("{}", result.error().message);
  return std::move(*result);
}

bool is_object_name(std::string_view text) {
  const auto is_allowed = [](char c) {
    return kube::is_digit(c) || (c >= 'a' && c <= 'z') || c == '-' || c == '.';
  };
  return !text.empty() && text.size() <= 253 && std::ranges::all_of(text, is_allowed);
}

class Converter {
 public:
  Converter(const OldTool& tool, const Manifests& manifests, const TextByName& given)
      : tool_(tool), manifests_(manifests), given_(given) {}

  bool runs_tool(const ManifestContainer& container) const {
    return std::ranges::any_of(tool_.marks, [&](std::string_view mark) {
      const auto has_mark = [&](const std::string& text) { return text.find(mark) < text.size(); };
      return has_mark(container.image) ||
             (!container.words.empty() && has_mark(container.words[0]));
    });
  }

  Conversion convert(const ManifestWorkload& host, const ManifestContainer& container) const {
    if (std::ranges::count(container.words, "-c") > 0)
      throw Unconvertible("it is started by a shell, so give its flags on the command line");
    Installation found{given_, container.image};
    found.flags.merge(value_or_refuse(read_flags(tool_, container.words)));
    const auto variable = container.environment.find(tool_.namespace_variable);
    found.flags.emplace("namespace", variable == container.environment.end() ? host.key.ns.str()
                                                                             : variable->second);
    found.configuration = given_configuration();
    if (!found.configuration) found.configuration = mounted_configuration(found, host, container);
    auto conversion = finish(found);
    conversion.note("Remove the container {} from the {} {}, or it will go on rewriting {}.",
                    container.name, host.kind, host.key.name, conversion.target.name);
    return conversion;
  }

  Conversion convert_flags() const {
    Installation found{.flags = given_, .configuration = given_configuration()};
    const auto& maps = manifests_.config_maps;
    if (!found.configuration && maps.size() == 1)
      found.configuration = entry_of(maps.front(), tool_.configuration_file);
    auto conversion = finish(found);
    conversion.note("Stop {}, or it will go on rewriting {}.", tool_.name, conversion.target.name);
    return conversion;
  }

 private:
  Path configuration_path(const TextByName& flags) const {
    const auto given = flags.find(tool_.configuration_flag);
    if (given == flags.end() || given->second.empty() || given->second == "MISSING") return {};
    const Path path{given->second};
    return (tool_.configuration_file.empty() ? path : path / tool_.configuration_file)
        .lexically_normal();
  }

  /// A path in a manifest is one inside a container, so only one from the command line is opened.
  std::optional<std::string> given_configuration() const {
    const auto& all = manifests_.configurations;
    if (all.size() > 1)
      throw Unconvertible("{} documents have no kind, and only one can be the configuration",
                          all.size());
    if (!all.empty()) return all.front();
    const auto path = configuration_path(given_);
    if (path.empty()) return std::nullopt;
    return value_or_refuse(kube::read_file(path.string()));
  }

  /// A volume may give a ConfigMap's only key another name.
  static std::optional<std::string> entry_of(const ManifestConfigMap& map, std::string_view key) {
    const auto entry = map.data.size() == 1 ? map.data.begin() : map.data.find(key);
    return entry == map.data.end() ? std::nullopt : std::optional{entry->second};
  }

  std::optional<std::string> mounted_configuration(const Installation& found,
                                                   const ManifestWorkload& host,
                                                   const ManifestContainer& container) const {
    const auto path = configuration_path(found.flags);
    auto name = found.get<std::string>(tool_.config_map_flag);
    const auto key =
        name.empty() ? path.filename().string() : std::string{tool_.configuration_file};
    for (const auto& [mount, map] : container.mounted) {
      const auto folder = (Path{mount} / "").lexically_normal().parent_path();
      if (name.empty() && (folder == path || folder == path.parent_path())) name = map;
    }
    for (const auto& map : manifests_.config_maps) {
      if (may_be(map.key, host.key.ns, name)) return entry_of(map, key);
    }
    return std::nullopt;
  }

  Conversion finish(const Installation& found) const {
    auto conversion = tool_.convert(found, manifests_);
    const auto& [ns, name] = conversion.target;
    if (!is_object_name(name.view())) throw Unconvertible("{:?} is not a name", name.view());
    if (!ns.empty() && !is_object_name(ns.view()))
      throw Unconvertible("--namespace: {:?} is not a name", ns.view());
    if (!found.configuration && (!configuration_path(found.flags).empty() ||
                                 !found.get<std::string>(tool_.config_map_flag).empty())) {
      conversion.note(
          "Its configuration was not among the files, so only its flags were converted. Add its "
          "ConfigMap, which may override them.");
    }
    if (conversion.rules.empty()) {
      throw Unconvertible("it sets neither cpu nor memory{}{}",
                          conversion.notes.empty() ? "" : ". ", fmt::join(conversion.notes, " "));
    }
    check_rules(conversion);
    note_running_flags(found, conversion);
    return conversion;
  }

  /// What is printed must be what the webhook accepts.
  void check_rules(Conversion& conversion) const {
    std::ranges::sort(conversion.rules, {}, [](const sizing::ContainerRule& one) {
      return std::tie(one.container, one.resource);
    });
    const auto* const target = target_in(manifests_, conversion);
    std::vector<std::string_view> real;
    for (const auto& one : target ? target->containers : no_containers_) real.push_back(one.name);
    for (const auto& rule : conversion.rules) {
      const auto name = rule.container.view();
      if (!is_object_name(name)) throw Unconvertible("{:?} is not the name of a container", name);
      if (target && std::ranges::count(real, name) == 0) {
        throw Unconvertible("{} has no container {}, only {}", target->key.name, name,
                            fmt::join(real, ", "));
      }
    }
    if (const auto read = sizing::parse_rules(print_rules(conversion.rules)); !read)
      throw Unconvertible("its rule would be refused: {}", read.error().message);
  }

  void note_running_flags(const Installation& found, Conversion& conversion) const {
    std::vector<std::string> dropped;
    for (const auto& [name, value] : found.flags) {
      if (name != "namespace" &&
          std::ranges::count(tool_.sizing_flags, name, &OldTool::Flag::name) == 0)
        dropped.push_back("--" + name);
    }
    if (!dropped.empty()) conversion.note("No longer needed: {}.", fmt::join(dropped, ", "));
  }

  const OldTool& tool_;
  const Manifests& manifests_;
  const TextByName& given_;
  std::vector<ManifestContainer> no_containers_;
};

template <class Convert>
Result<Conversion> attempt(std::string_view what, const Convert& convert) try {
  return convert();
} catch (const Unconvertible& refusal) {
  return fail("cannot convert {}: {}", what, refusal.what());
}

}  // namespace

std::vector<Result<Conversion>> convert_all(const OldTool& tool, const Manifests& manifests,
                                            const TextByName& given) {
  const Converter converter{tool, manifests, given};
  std::vector<Result<Conversion>> all;
  for (const auto& host : manifests.workloads) {
    for (const auto& container : host.containers) {
      if (!converter.runs_tool(container)) continue;
      all.push_back(attempt(
          fmt::format("the container {} of the {} {}", container.name, host.kind, host.key.name),
          [&] { return converter.convert(host, container); }));
    }
  }
  if (!all.empty()) return all;
  // The file that could not be read may be the configuration that overrides the flags.
  if (!manifests.errors.empty()) return {};
  if (given.size() == given.count("namespace") && manifests.configurations.empty()) {
    return {fail("no container in the input runs {}, and none of its flags is given", tool.name)};
  }
  return {attempt(tool.name, [&] { return converter.convert_flags(); })};
}

const ManifestWorkload* target_in(const Manifests& manifests, const Conversion& conversion) {
  const auto found = std::ranges::find_if(manifests.workloads, [&](const ManifestWorkload& one) {
    return one.kind == conversion.kind &&
           may_be(one.key, conversion.target.ns, conversion.target.name.view());
  });
  return found == manifests.workloads.end() ? nullptr : &*found;
}

}  // namespace plumb::cli::convert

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

/// What is printed must be what the webhook accepts.
void put_in_order(sizing::RuleSet& rules) {
  std::ranges::sort(rules, {}, [](const sizing::ContainerRule& one) {
    return std::tie(one.container, one.resource);
  });
  if (const auto read = sizing::parse_rules(print_rules(rules)); !read)
    throw Unconvertible("its rule would be refused: {}", read.error().message);
}

sizing::RuleSet rules_for(const Name& container, sizing::RuleSet rules) {
  std::erase_if(rules, [&](const auto& rule) { return rule.container != container; });
  return rules;
}

/// A VPA has the name of its workload, so a second one for it would replace the first.
Conversion joined(Conversion first, const Conversion& second) {
  if (first.kind != second.kind) {
    throw Unconvertible("the VPA for the {} {} has that name; convert the two apart", first.kind,
                        first.target.name);
  }
  if (first.is_dry_run != second.is_dry_run)
    throw Unconvertible("another copy sizes {}, and only one has --dry-run", first.target.name);
  const auto earlier = first.rules;
  for (const auto& rule : second.rules) {
    const auto rivals = rules_for(rule.container, earlier);
    if (rivals.empty()) {
      first.rules.push_back(rule);
    } else if (rivals != rules_for(rule.container, second.rules)) {
      throw Unconvertible("an earlier copy gives the container {} of {} other amounts",
                          rule.container, first.target.name);
    }
  }
  put_in_order(first.rules);
  std::ranges::copy(second.keep_limits, std::back_inserter(first.keep_limits));
  for (const auto& note : second.notes) {
    if (std::ranges::count(first.notes, note) == 0) first.notes.push_back(note);
  }
  return first;
}

void add_conversion(Conversion conversion, std::vector<Result<Conversion>>& all) {
  const auto same = std::ranges::find_if(
      all, [&](const Result<Conversion>& one) { return one && one->target == conversion.target; });
  if (same == all.end()) {
    all.emplace_back(std::move(conversion));
  } else {
    *same = joined(**same, conversion);
  }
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
    Installation found{.flags = given_};
    if (manifests_.configurations.empty()) found.configuration = unmounted_configuration(found);
    if (!found.configuration) found.configuration = given_configuration();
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

  std::string configuration_key(const Installation& found) const {
    return tool_.configuration_file.empty() ? configuration_path(found.flags).filename().string()
                                            : std::string{tool_.configuration_file};
  }

  /// With no pod to say which ConfigMap is the tool's, its name or its key must.
  std::optional<std::string> unmounted_configuration(const Installation& found) const {
    const auto name = found.get<std::string>(tool_.config_map_flag);
    const Name ns{found.get<std::string>("namespace")};
    const auto key = configuration_key(found);
    auto maps = manifests_.config_maps;
    const bool is_told_by_key = maps.size() > 1 && !key.empty();
    std::erase_if(maps, [&](const ManifestConfigMap& map) {
      return name.empty() ? is_told_by_key && !map.data.contains(key) : !may_be(map.key, ns, name);
    });
    if (maps.size() > 1)
      throw Unconvertible("{} ConfigMaps could be its configuration; give only one", maps.size());
    return maps.empty() ? std::nullopt : entry_of(maps.front(), key);
  }

  std::optional<std::string> mounted_configuration(const Installation& found,
                                                   const ManifestWorkload& host,
                                                   const ManifestContainer& container) const {
    const auto path = configuration_path(found.flags);
    auto name = found.get<std::string>(tool_.config_map_flag);
    for (const auto& [mount, map] : container.mounted) {
      const auto folder = (Path{mount} / "").lexically_normal().parent_path();
      if (name.empty() && (folder == path || folder == path.parent_path())) name = map;
    }
    for (const auto& map : manifests_.config_maps) {
      if (may_be(map.key, host.key.ns, name)) return entry_of(map, configuration_key(found));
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

  void check_rules(Conversion& conversion) const {
    const auto* const target = manifests_.workload(conversion.kind, conversion.target);
    std::vector<std::string_view> real;
    if (target) {
      for (const auto& one : target->containers) real.push_back(one.name);
    }
    for (const auto& rule : conversion.rules) {
      const auto name = rule.container.view();
      if (!is_object_name(name)) throw Unconvertible("{:?} is not the name of a container", name);
      if (target && std::ranges::count(real, name) == 0) {
        throw Unconvertible("{} has no container {}, only {}", target->key.name, name,
                            fmt::join(real, ", "));
      }
    }
    put_in_order(conversion.rules);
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
};

template <class Convert>
void attempt(std::string_view what, const Convert& convert,
             std::vector<Result<Conversion>>& all) try {
  add_conversion(convert(), all);
} catch (const Unconvertible& refusal) {
  all.emplace_back(fail("cannot convert {}: {}", what, refusal.what()));
}

}  // namespace

std::vector<Result<Conversion>> convert_all(const OldTool& tool, const Manifests& manifests,
                                            const TextByName& given) {
  const Converter converter{tool, manifests, given};
  std::vector<Result<Conversion>> all;
  for (const auto& host : manifests.workloads) {
    // Its controller has the settings of today, where an old ReplicaSet has those of its time.
    const auto& owner = host.controller;
    if (owner && manifests.workload(owner->kind.view(), {host.key.ns, owner->name})) continue;
    for (const auto& container : host.containers) {
      if (!converter.runs_tool(container)) continue;
      attempt(
          fmt::format("the container {} of the {} {}", container.name, host.kind, host.key.name),
          [&] { return converter.convert(host, container); }, all);
    }
  }
  if (!all.empty()) return all;
  // The file that could not be read may be the configuration that overrides the flags.
  if (!manifests.errors.empty()) return {};
  if (given.size() == given.count("namespace") && manifests.configurations.empty()) {
    return {fail("no container in the input runs {}, and none of its flags is given", tool.name)};
  }
  attempt(tool.name, [&] { return converter.convert_flags(); }, all);
  return all;
}

}  // namespace plumb::cli::convert

#pragma once

#include <stdexcept>

#include "cli/convert/manifests.hpp"
#include "config/flags/flag_set.hpp"
#include "sizing/settings/proportional_rule.hpp"

namespace plumb::cli::convert {

/// One installation cannot be converted. The text says why.
struct Unconvertible : std::runtime_error {
  template <class... Args>
  explicit Unconvertible(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// How one copy of an old tool is set up.
struct Installation {
  /// By name, without the dashes.
  TextByName flags;
  std::string image;
  std::optional<std::string> configuration;
  /// Why there is no configuration although the flags name one.
  std::string remark;
  /// The tool may have a configuration that is not in the input.
  bool is_incomplete = false;

  bool has(std::string_view flag) const { return flags.contains(flag); }

  template <class T>
  T get(std::string_view flag, T otherwise = {}) const {
    const auto given = flags.find(flag);
    if (given == flags.end()) return otherwise;
    auto value = flags::FlagValue<T>::parse(given->second);
    if (value) return std::move(*value);
    throw Unconvertible("--{}: {:?} is not {}", flag, given->second, flags::FlagValue<T>::expected);
  }
};

/// The VPA that replaces an installation.
struct Conversion {
  std::string kind;
  kube::ObjectKey target;
  sizing::RuleSet rules;
  /// The containers whose limits the old tool left alone.
  std::vector<Name> keep_limits;
  bool is_dry_run = false;
  /// A configuration that was not given may override the amounts.
  bool is_incomplete = false;
  /// What does not carry over.
  std::vector<std::string> notes;

  template <class... Args>
  void note(fmt::format_string<Args...> format, Args&&... args) {
    notes.push_back(fmt::format(format, std::forward<Args>(args)...));
  }
};

struct OldTool {
  struct Flag {
    std::string_view name;
    bool is_boolean = false;
  };

  std::string_view name;
  /// One of these is in the name of its image or of its program.
  std::vector<std::string_view> program_names;
  /// No other program has all of these in its command line.
  std::vector<std::string_view> identifying_flags;
  std::string_view namespace_variable;
  /// The flag that says where the configuration is, and the file if that names only a folder.
  std::string_view configuration_flag;
  std::string_view configuration_file;
  /// The flag that names a ConfigMap instead.
  std::string_view config_map_flag;
  std::vector<Flag> sizing_flags;
  /// Flags that only control how the tool runs. They are not converted.
  std::vector<Flag> running_flags;
  /// Throws `Unconvertible`.
  Conversion (*convert)(const Installation& installation, const Manifests& manifests);
};

const OldTool& addon_resizer();
const OldTool& cpvpa();

/// Makes `set` take the tool's flags, unlisted, and put them in `values`.
void declare_flags(const OldTool& tool, flags::FlagSet& set, TextByName& values);

/// Of a command line in pflag's syntax or in Go's, with or without the program's name.
Result<TextByName> read_flags(const OldTool& tool, std::span<const std::string> words);

/// A conversion for each workload that the tool sizes in the manifests, or else for the one that
/// the flags describe. The flags that are `given` win over those in a manifest.
std::vector<Result<Conversion>> convert_all(const OldTool& tool, const Manifests& manifests,
                                            const TextByName& given);

}  // namespace plumb::cli::convert

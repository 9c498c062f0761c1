#pragma once

#include "config/options.hpp"

namespace plumb::cli {

/// The flags of `plumb run` that affect recommendations and decisions, for a command that
/// recomputes them. The command cannot see the controller's flags, so it uses the defaults unless
/// it is given the same ones. Only `plumb run --help` lists them.
class ControllerFlags {
 public:
  explicit ControllerFlags(flags::FlagSet& flags);
  ControllerFlags(const ControllerFlags&) = delete;
  ControllerFlags& operator=(const ControllerFlags&) = delete;

  /// With every role present. An error names the flag.
  Result<Settings> settings(const Host& host) const;

  /// The same, with every feature gate on unless `--feature-gates` is given. The webhook rejects a
  /// VPA that needs a disabled gate, so if a VPA uses one, it is on.
  Result<Settings> settings_with_open_gates(const flags::FlagSet& flags, const Host& host) const;

 private:
  std::vector<std::string> words_;
};

}  // namespace plumb::cli

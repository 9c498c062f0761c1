#pragma once

#include "config/decision_flags.hpp"
#include "sizing/inventory/vpa_view.hpp"

namespace plumb::cli {

/// The flags of `plumb run` that affect recommendations and decisions, for a command that
/// recomputes them. They override those that the controller states in a VPA's status. Only
/// `plumb run --help` lists them.
class ControllerFlags {
 public:
  explicit ControllerFlags(flags::FlagSet& flags);
  ControllerFlags(const ControllerFlags&) = delete;
  ControllerFlags& operator=(const ControllerFlags&) = delete;

  /// With every role present. An error names the flag.
  Result<Settings> settings(const Host& host) const;

  /// The same, with every feature gate on unless some are given or stated. The webhook rejects a
  /// VPA that needs a disabled gate, so if a VPA uses one, it is on.
  Result<Settings> settings_with_open_gates(const flags::FlagSet& flags, const Host& host,
                                            const sizing::StatedFlags& stated = {}) const;

 private:
  std::vector<std::string> words_;
};

/// The view as a controller with these flags has it. It must have been made with open gates.
sizing::VpaViewPtr with_flags(sizing::VpaView view, const sizing::VpaFlags& flags);

}  // namespace plumb::cli

#pragma once

#include "config/options.hpp"

namespace plumb::cli {

/// The flags of `plumb run` that shape a recommendation or a decision, for a command that works
/// those out again. It cannot see the controller's command line, so it assumes the defaults unless
/// it is given the same flags. The help leaves them to `plumb run --help`.
class ControllerFlags {
 public:
  explicit ControllerFlags(flags::FlagSet& flags);
  ControllerFlags(const ControllerFlags&) = delete;
  ControllerFlags& operator=(const ControllerFlags&) = delete;

  /// With every role present. An error names the flag.
  Result<Settings> settings(const Host& host) const;

 private:
  std::vector<std::string> words_;
};

}  // namespace plumb::cli

#pragma once

#include "cli/common/subcommand.hpp"
#include "cli/replay/usage_table.hpp"

namespace plumb::cli {

/// Usage history from files, with the flags that describe their columns, units and times.
class FileSource {
 public:
  explicit FileSource(flags::FlagSet& flags);
  FileSource(const FileSource&) = delete;
  FileSource& operator=(const FileSource&) = delete;

  /// The files that the command line names: none, one, or one for each resource. An error is a
  /// mistake on the command line.
  Result<std::vector<std::string>> paths(const Invocation& call, ReplayBy by) const;

  /// Returns the number of samples that were skipped because they lack CPU or memory.
  Result<std::size_t> read(const Invocation& call, ReplayBy by, const OnReading& on_reading) const;

 private:
  std::vector<std::string> flag_names_;
  PerResource<std::string> paths_;
  TableChoices choices_;
};

}  // namespace plumb::cli

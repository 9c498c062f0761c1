#pragma once

#include <iosfwd>
#include <map>

#include "cli/trace/gatherer.hpp"

namespace plumb::cli {

/// Writes the Trace Event format as traces come: a process for each replica, a track for each
/// actor, a slice for each message, and an arrow from its cause. The file is closed when this ends.
class PerfettoFile {
 public:
  explicit PerfettoFile(std::ostream& out);
  PerfettoFile(const PerfettoFile&) = delete;
  PerfettoFile& operator=(const PerfettoFile&) = delete;
  ~PerfettoFile();

  void add(const Trace& trace, const std::string& replica);

 private:
  struct Process {
    std::size_t id = 0;
    std::unordered_set<tracing::ActorId> named;
  };

  void write(char phase, const Process& process, tracing::ActorId track, Time at,
             std::string_view members);

  std::ostream& out_;
  /// Microseconds since 1970 have too many digits to keep their fraction.
  std::optional<Time> origin_;
  std::map<std::string, Process> processes_;
  bool is_empty_ = true;
};

}  // namespace plumb::cli

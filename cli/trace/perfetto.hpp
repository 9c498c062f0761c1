#pragma once

#include <iosfwd>

#include "cli/trace/gatherer.hpp"

namespace plumb::cli {

/// Writes the Trace Event format as traces come: a track for each actor, a slice for each message,
/// and an arrow from its cause. The file is closed when this ends.
class PerfettoFile {
 public:
  explicit PerfettoFile(std::ostream& out);
  PerfettoFile(const PerfettoFile&) = delete;
  PerfettoFile& operator=(const PerfettoFile&) = delete;
  ~PerfettoFile();

  void add(const Trace& trace);

 private:
  void write(char phase, const tracing::Span& on, Time at, std::string_view members);

  std::ostream& out_;
  /// Microseconds since 1970 have too many digits to keep their fraction.
  std::optional<Time> origin_;
  std::unordered_set<tracing::ActorId> named_;
};

}  // namespace plumb::cli

#pragma once

#include <future>
#include <map>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <sys/types.h>

#include "tests/sandbox/files.hpp"

namespace plumb::sandbox {

/// Looks in `$KUBEBUILDER_ASSETS`, on the `PATH`, and where `scripts/setup` puts things.
std::optional<Path> look_for_program(std::string_view name);

/// The same, but throws if it is missing.
Path find_program(std::string_view name);

struct Launch {
  Path program;
  std::vector<std::string> arguments;
  /// On top of this process's own.
  std::map<std::string, std::string> environment;
  /// Standard output and standard error are appended to it.
  Path output;
};

/// A child that is killed when this object or this process ends, even by SIGKILL.
class Process {
 public:
  explicit Process(Launch launch);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t id() const { return id_; }
  void signal(int number) const;

  /// As a shell reports it: 128 plus the number of a fatal signal. Nothing while it runs.
  std::optional<int> exit_status() const;
  int wait() const;

  /// Throws, with the end of its output, if it has ended.
  void expect_running() const;

  std::vector<std::string> output() const { return LineReader{launch_.output}.read_on(); }

  /// The last lines of its output, for a failure's message.
  std::string last_words() const;

 private:
  Launch launch_;
  pid_t id_ = 0;
  std::shared_future<int> exit_;
  // The kernel kills the child when the *thread* that forked it ends, so that thread stays.
  std::thread parent_;
};

/// Runs a program to its end, and throws unless it succeeds.
void run(Launch launch);

/// The same, and gives the first line that it printed.
std::string first_line_of(const Path& program, std::vector<std::string> arguments);

}  // namespace plumb::sandbox

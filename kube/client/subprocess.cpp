#include "kube/client/subprocess.hpp"

#include <array>
#include <cerrno>
#include <csignal>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include "kube/client/descriptor.hpp"

namespace plumb::kube {
namespace {

constexpr std::size_t largest_output = std::size_t{1} << 20;

std::vector<char*> null_terminated(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (auto& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> assignments_for(const Subprocess& subprocess) {
  auto variables = subprocess.environment;
  variables.merge(process_environment());
  std::vector<std::string> assignments;
  assignments.reserve(variables.size());
  for (const auto& [name, value] : variables) {
    assignments.push_back(fmt::format("{}={}", name, value));
  }
  return assignments;
}

Result<pid_t> spawn_into(const Subprocess& subprocess, const Descriptor& output) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output.get(), STDOUT_FILENO);
  if (!subprocess.interactive) {
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  // In a group of its own it can be killed with its children, but cannot read the terminal.
  const int group = subprocess.interactive ? 0 : POSIX_SPAWN_SETPGROUP;
  posix_spawnattr_setflags(
      &attributes, static_cast<short>(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | group));

  auto words = subprocess.arguments;
  words.insert(words.begin(), subprocess.program);
  auto assignments = assignments_for(subprocess);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, subprocess.program.c_str(), &files, &attributes,
                   null_terminated(words).data(), null_terminated(assignments).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);

  if (error == 0) return child;
  if (error == ENOENT && !subprocess.advice_if_missing.empty()) {
    return fail("is not installed. {}", subprocess.advice_if_missing);
  }
  return fail("cannot be run: {}", describe_errno(error));
}

/// Appends what the pipe holds or gets within `wait_ms`, and closes it at its end.
void take_output(Descriptor& pipe, int wait_ms, std::string& output) {
  std::array<char, 8192> block{};
  pollfd readable{.fd = pipe.get(), .events = POLLIN};
  while (output.size() <= largest_output && poll(&readable, 1, std::exchange(wait_ms, 0)) > 0) {
    const auto count = ::read(pipe.get(), block.data(), block.size());
    if (count <= 0) {
      pipe.close();
      return;
    }
    output.append(block.data(), static_cast<std::size_t>(count));
  }
}

}  // namespace

Result<std::string> run_subprocess(const Subprocess& subprocess, const std::stop_token& stop) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return fail("cannot be run: {}", describe_errno(errno));
  Descriptor ours{ends[0]};
  Descriptor theirs{ends[1]};
  const auto child = spawn_into(subprocess, theirs);
  if (!child) return fail(child.error());
  theirs.close();

  // The exit ends the wait, not the pipe: the program may leave a daemon that holds that open.
  const auto started = std::chrono::steady_clock::now();
  std::string output;
  int status = 0;
  while (waitpid(*child, &status, WNOHANG) == 0) {
    take_output(ours, 10, output);
    if (subprocess.on_output) subprocess.on_output(std::exchange(output, {}));
    const bool too_long = output.size() > largest_output;
    const bool too_late = std::chrono::steady_clock::now() - started > subprocess.timeout;
    if (!too_long && !too_late && !stop.stop_requested()) continue;
    kill(subprocess.interactive ? *child : -*child, SIGKILL);
    waitpid(*child, &status, 0);
    if (too_long) return fail("printed over {} KiB", largest_output / 1024);
    if (too_late) return fail("did not finish within {}", format_duration(subprocess.timeout));
    return fail("was stopped");
  }
  take_output(ours, 0, output);
  if (WIFSIGNALED(status)) return fail("was ended by signal {}", WTERMSIG(status));
  if (WEXITSTATUS(status) != 0) return fail("exited with status {}", WEXITSTATUS(status));
  return output;
}

std::map<std::string, std::string> process_environment() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view assignment{*entry};
    const auto equals = assignment.find('=');
    if (equals == std::string_view::npos) continue;
    variables.emplace(assignment.substr(0, equals), assignment.substr(equals + 1));
  }
  return variables;
}

}  // namespace plumb::kube

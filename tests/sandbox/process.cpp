#include "tests/sandbox/process.hpp"

#include <algorithm>
#include <csignal>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kube/base/scanner.hpp"
#include "kube/client/descriptor.hpp"
#include "kube/client/kubeconfig.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::sandbox {
namespace {

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

std::vector<std::string> environment_for(const Launch& launch) {
  auto variables = launch.environment;
  variables.merge(kube::ProcessInfo::of_this_process().environment);
  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

pid_t fork_and_execute(const Launch& launch) {
  auto words = launch.arguments;
  words.insert(words.begin(), launch.program);
  auto entries = environment_for(launch);
  const auto arguments = null_terminated(words);
  const auto environment = null_terminated(entries);
  const pid_t parent = ::getpid();

  const pid_t child = ::fork();
  if (child < 0) throw Failure("cannot start {}: {}", words[0], kube::describe_errno(errno));
  if (child > 0) return child;

  // Other threads may hold locks, so from here on there are only system calls.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(1);
  ::setpgid(0, 0);  // Ctrl-C is for the parent to act on.
  ::dup2(::open("/dev/null", O_RDONLY), STDIN_FILENO);
  ::dup2(::open(launch.output.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600), STDOUT_FILENO);
  ::dup2(STDOUT_FILENO, STDERR_FILENO);
  ::closefrom(STDERR_FILENO + 1);
  ::execve(arguments[0], arguments.data(), environment.data());
  ::_exit(127);
}

// Leaves the child a zombie, so that its id cannot pass to a stranger who would get its signals.
int await_exit(pid_t child) {
  siginfo_t info{};
  TEMP_FAILURE_RETRY(::waitid(P_PID, static_cast<id_t>(child), &info, WEXITED | WNOWAIT));
  return info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
}

}  // namespace

std::optional<Path> look_for_program(std::string_view name) {
  auto environment = kube::ProcessInfo::of_this_process().environment;
  const auto folders = fmt::format("{}:{}:{}", environment["KUBEBUILDER_ASSETS"],
                                   environment["PATH"], source_path(".tools/bin").string());
  for (const auto folder : kube::split(folders, ":")) {
    auto candidate = Path{folder} / name;
    if (!folder.empty() && ::access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return std::nullopt;
}

Path find_program(std::string_view name) {
  if (auto program = look_for_program(name)) return std::move(*program);
  throw Failure("{} is not in $KUBEBUILDER_ASSETS or on the PATH: run scripts/setup", name);
}

Process::Process(Launch launch) : launch_(std::move(launch)) {
  std::packaged_task<pid_t()> start{[this] { return id_ = fork_and_execute(launch_); }};
  std::packaged_task<int()> finish{[this] { return id_ > 0 ? await_exit(id_) : 0; }};
  auto started = start.get_future();
  exit_ = finish.get_future();
  parent_ = std::thread{[start = std::move(start), finish = std::move(finish)]() mutable {
    start();
    finish();
  }};
  started.wait();
  if (id_ == 0) parent_.join();
  started.get();
}

Process::~Process() {
  signal(SIGKILL);
  parent_.join();
  TEMP_FAILURE_RETRY(::waitpid(id_, nullptr, 0));
}

void Process::signal(int number) const { ::kill(id_, number); }

std::optional<int> Process::exit_status() const {
  if (exit_.wait_for(0s) != std::future_status::ready) return std::nullopt;
  return exit_.get();
}

int Process::wait() const {
  wait_until(launch_.program.filename().string() + " exits",
             [&] { return exit_status().has_value(); });
  return exit_.get();
}

void Process::expect_running() const {
  if (const auto status = exit_status()) {
    throw Failure("{} exited with status {}:\n{}", launch_.program.string(), *status, last_words());
  }
}

std::string Process::last_words() const {
  const auto lines = output();
  const auto shown = std::min<std::ptrdiff_t>(std::ssize(lines), 15);
  return fmt::to_string(fmt::join(lines.end() - shown, lines.end(), "\n"));
}

void run(Launch launch) {
  const Process process{std::move(launch)};
  if (process.wait() != 0) process.expect_running();
}

std::string first_line_of(const Path& program, std::vector<std::string> arguments) {
  const Scratch scratch;
  run({.program = program, .arguments = std::move(arguments), .output = scratch / "output"});
  return LineReader{scratch / "output"}.read_on().at(0);
}

}  // namespace plumb::sandbox

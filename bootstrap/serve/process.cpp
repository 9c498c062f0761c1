#include "bootstrap/serve/process.hpp"

#include <array>
#include <cmath>

#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <malloc.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include "kube/client/read_file.hpp"

namespace plumb {
namespace {

/// The numbers in a kernel file, with 0 for any other word.
std::vector<double> numbers_in(const std::string& path) {
  const auto text = kube::read_file(path).value_or("");
  std::vector<double> numbers;
  for (const auto word : kube::split(kube::trim(text), " ")) {
    numbers.push_back(static_cast<double>(kube::parse_integer<std::int64_t>(word).value_or(0)));
  }
  return numbers;
}

std::optional<double> cpu_limit() {
  auto limit = numbers_in("/sys/fs/cgroup/cpu.max");
  if (limit.empty()) {
    limit = numbers_in("/sys/fs/cgroup/cpu/cpu.cfs_quota_us");
    for (const double period : numbers_in("/sys/fs/cgroup/cpu/cpu.cfs_period_us"))
      limit.push_back(period);
  }
  if (limit.size() != 2 || limit[0] <= 0 || limit[1] <= 0) return std::nullopt;
  return limit[0] / limit[1];
}

double seconds_of(const timeval& time) {
  return to_seconds(std::chrono::seconds{time.tv_sec} + std::chrono::microseconds{time.tv_usec});
}

}  // namespace

Host this_host() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return {kube::ProcessInfo::of_this_process(), name.data(),
          to_string(boost::uuids::random_generator{}())};
}

std::size_t worker_threads() {
  constexpr double most = 4;
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  const double cores = std::min<double>(CPU_COUNT(&allowed), std::ceil(cpu_limit().value_or(most)));
  return static_cast<std::size_t>(std::clamp(cores, 1.0, most));
}

void tune_allocator() {
  // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread.
  // Objects are allocated on one thread and freed on another, so per-thread arenas would waste
  // memory.
  mallopt(M_ARENA_MAX, 1);
  // A fixed threshold gives the buffers of each read back, instead of growing the heap for them.
  mallopt(M_MMAP_THRESHOLD, 128 * 1024);
  // NOLINTEND(concurrency-mt-unsafe)
}

void raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void measure_process(actors::Metrics& metrics) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  auto& cpu = metrics(metric::process_cpu);
  cpu.Increment(seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime) - cpu.Value());
  if (const auto pages = numbers_in("/proc/self/statm"); pages.size() > 1) {
    metrics(metric::process_memory).Set(pages[1] * static_cast<double>(sysconf(_SC_PAGESIZE)));
  }
}

const int StopSignals::own_signal = SIGUSR1;

StopSignals::StopSignals() {
  sigemptyset(&signals_);
  for (const int signal : {SIGTERM, SIGINT, own_signal}) sigaddset(&signals_, signal);
  auto blocked = signals_;
  sigaddset(&blocked, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
}

std::optional<int> StopSignals::wait(Duration longest) const {
  longest = std::max<Duration>(longest, 0s);
  const timespec timeout{longest / 1s, (longest % 1s).count()};
  const int signal = sigtimedwait(&signals_, nullptr, &timeout);
  return signal > 0 ? std::optional{signal} : std::nullopt;
}

void StopSignals::interrupt() { kill(getpid(), own_signal); }

}  // namespace plumb

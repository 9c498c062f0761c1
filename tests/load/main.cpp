// The workload of the real node.
//
//   /load CONTAINER   uses what the pod's annotations say for that container, and follows them
//   /load --probe     succeeds at once
//   /load             sleeps, as the first process of every pod does
//
// With $MEMORY_LIMIT in bytes, it also holds half of that, as a heap would.

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <thread>
#include <vector>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kube/base/time.hpp"
#include "kube/client/descriptor.hpp"
#include "tests/load/usage.hpp"

namespace plumb::load {
namespace {

using Clock = std::chrono::steady_clock;

/// How soon a change is followed.
constexpr Duration period = 500ms;

void check(bool succeeded, const char* step) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), step);
}

/// Anonymous memory, all of it in the working set.
class HeldMemory {
 public:
  HeldMemory()
      : base_(static_cast<char*>(::mmap(nullptr, most, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    check(base_ != MAP_FAILED, "mmap");
  }

  void resize(std::size_t bytes) {
    const auto wanted = std::min(bytes, most) / page * page;
    if (wanted > held_) {
      // Page faults are slow under emulation.
      ::madvise(base_, wanted, MADV_HUGEPAGE);
      for (auto at = held_; at < wanted; at += page) base_[at] = 1;
    } else if (wanted < held_) {
      ::madvise(base_ + wanted, held_ - wanted, MADV_NOHUGEPAGE);
      ::madvise(base_ + wanted, held_ - wanted, MADV_DONTNEED);
    }
    held_ = wanted;
  }

 private:
  static constexpr std::size_t page = 4096;
  static constexpr std::size_t most = std::size_t{64} << 30;

  char* base_;
  std::size_t held_ = 0;
};

/// A file that is written once and never read, so its pages are inactive page cache.
class CachedFile {
 public:
  // Without a name, the file goes when the process does.
  CachedFile() : file_(::open(path, O_CREAT | O_WRONLY, 0600)) { ::unlink(path); }

  void resize(std::size_t bytes) {
    if (bytes == size_) return;
    check(::ftruncate(file_.get(), static_cast<off_t>(std::min(bytes, size_))) == 0, "ftruncate");
    const std::vector<char> block(std::size_t{256} << 10);
    for (auto at = size_; at < bytes; at += block.size()) {
      const auto count = std::min(block.size(), bytes - at);
      check(::pwrite(file_.get(), block.data(), count, static_cast<off_t>(at)) > 0, "pwrite");
    }
    // Only clean pages can be reclaimed at once.
    check(::fdatasync(file_.get()) == 0, "fdatasync");
    size_ = bytes;
  }

 private:
  static constexpr auto path = "/tmp/cache";

  kube::Descriptor file_;
  std::size_t size_ = 0;
};

Duration cpu_time() { return from_seconds(static_cast<double>(std::clock()) / CLOCKS_PER_SEC); }

[[noreturn]] void follow_usage(std::string_view container) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
  const char* const limit = std::getenv("MEMORY_LIMIT");
  const std::size_t heap_bytes = limit ? std::stoull(limit) / 2 : 0;
  HeldMemory memory;
  CachedFile cache;
  while (true) {
    const auto end = Clock::now() + period;
    const auto used_before = cpu_time();
    const auto usage = wanted_usage(container);
    memory.resize(usage.memory_bytes + heap_bytes);
    cache.resize(usage.cache_bytes);
    while (cpu_time() - used_before < period * usage.cores && Clock::now() < end) {
    }
    std::this_thread::sleep_until(end);
  }
}

}  // namespace
}  // namespace plumb::load

int main(int argc, char** argv) {
  // The first process of a container has no default action for a signal.
  std::signal(SIGTERM, [](int) { ::_exit(0); });
  if (argc < 2) return ::pause();
  if (std::string_view{argv[1]} == "--probe") return 0;
  try {
    plumb::load::follow_usage(argv[1]);
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "load: %s\n", failure.what());
    return 1;
  }
}

#include "tests/sandbox/real/guest.hpp"

#include <array>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "kube/client/clock.hpp"
#include "tests/sandbox/control_plane.hpp"
#include "tests/sandbox/real/guest_root.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::sandbox {
namespace {

constexpr std::string_view kernel_command_line =
    "console=ttyS0 quiet panic=-1 root=/dev/nvme0n1 rootwait rw init=/init tsc=reliable "
    // The rest is for speed. With fixed addresses, QEMU reuses the code that it has translated.
    "norandmaps mitigations=off init_on_alloc=0 transparent_hugepage=madvise apparmor=0 audit=0 "
    "nowatchdog";

constexpr char end_of_output = '\4';
constexpr Duration answer_patience = 5min;

int open_fifo(const Path& path) {
  const int fifo =
      ::mkfifo(path.c_str(), 0600) == 0 ? ::open(path.c_str(), O_RDWR | O_CLOEXEC) : -1;
  if (fifo < 0) throw Failure("cannot make {}: {}", path.string(), kube::describe_errno(errno));
  return fifo;
}

void send_line(const kube::Descriptor& fifo, std::string_view text) {
  const auto line = fmt::format("{}\n", text);
  if (::write(fifo.get(), line.data(), line.size()) != std::ssize(line)) {
    throw Failure("cannot write to QEMU: {}", kube::describe_errno(errno));
  }
}

/// Empty if nothing comes for a moment.
std::string receive_some(const kube::Descriptor& fifo) {
  pollfd awaited{.fd = fifo.get(), .events = POLLIN};
  if (::poll(&awaited, 1, 200) <= 0) return {};
  std::array<char, 4096> buffer{};
  const auto count = ::read(fifo.get(), buffer.data(), buffer.size());
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
}

Path make_disk(const Scratch& scratch, const Path& root) {
  auto disk = scratch / "guest.ext4";
  run({.program = find_program("mke2fs"),
       .arguments = {"-t", "ext4", "-O", "^has_journal", "-d", root, disk, "4G"},
       .output = scratch / "mke2fs.log"});
  return disk;
}

Launch qemu_launch(const Scratch& scratch, const Path& root, const Port& api_server) {
  // QEMU's `pipe:NAME` reads NAME.in and writes NAME.out.
  scratch.write("qemu-monitor.out", "");
  const std::vector<std::pair<std::string, std::string>> options{
      {"-accel", "tcg"},
      {"-cpu", "qemu64"},
      {"-smp", "1"},
      {"-m", "2560"},
      {"-display", "none"},
      {"-kernel", installed_guest_root() / "vmlinuz"},
      {"-append", std::string{kernel_command_line}},
      {"-serial", "stdio"},
      {"-serial", "pipe:" + (scratch / "guest-shell").string()},
      {"-monitor", "pipe:" + (scratch / "qemu-monitor").string()},
      {"-drive",
       "id=disk,if=none,format=raw,cache=unsafe,file=" + make_disk(scratch, root).string()},
      {"-device", "nvme,drive=disk,serial=disk"},
      {"-netdev",
       fmt::format("user,id=net,restrict=on,ipv6=off,guestfwd=tcp:{}:443-cmd:'{}' nc 127.0.0.1 {}",
                   api_address_in_guest, (installed_guest_root() / "bin/busybox").string(),
                   api_server.number())},
      {"-device", "virtio-net-pci,netdev=net,romfile="}};
  Launch launch{.program = find_program("qemu-system-x86_64"),
                .arguments = {"-nodefaults", "-no-reboot"},
                .output = scratch / "guest-console.log"};
  for (const auto& [name, value] : options) {
    launch.arguments.insert(launch.arguments.end(), {name, value});
  }
  return launch;
}

}  // namespace

Guest::Guest(const Scratch& scratch, const Path& root, const Port& api_server)
    : commands_(open_fifo(scratch / "guest-shell.in")),
      answers_(open_fifo(scratch / "guest-shell.out")),
      monitor_(open_fifo(scratch / "qemu-monitor.in")),
      qemu_(qemu_launch(scratch, root, api_server)) {
  await_answer("/init");
  set_clock();
}

std::string Guest::shell(std::string_view command) const {
  const std::scoped_lock lock{mutex_};
  send_line(commands_, command);
  return await_answer(command);
}

void Guest::forward(const Port& from, std::string_view to) const {
  send_line(monitor_, fmt::format("hostfwd_add tcp:{}-{}", from.address(), to));
}

std::string Guest::await_answer(std::string_view command) const {
  const auto deadline = kube::system_clock().uptime() + answer_patience;
  std::string answer;
  while (!answer.ends_with('\n') || answer.find(end_of_output) == std::string::npos) {
    throw_if_interrupted();
    qemu_.expect_running();
    if (kube::system_clock().uptime() > deadline) {
      throw Failure("the guest has not finished {:?}. Its console ends:\n{}", command,
                    qemu_.last_words());
    }
    answer += receive_some(answers_);
  }
  const auto end = answer.find(end_of_output);
  auto output = answer.substr(0, end);
  if (answer.substr(end + 1) != "0\n")
    throw Failure("{:?} failed in the guest:\n{}", command, output);
  return output;
}

// The guest's `date` takes only whole seconds.
void Guest::set_clock() const {
  const auto second = std::chrono::ceil<std::chrono::seconds>(now());
  std::this_thread::sleep_until(second);
  shell(fmt::format("date -s @{}", second.time_since_epoch().count()));
}

}  // namespace plumb::sandbox

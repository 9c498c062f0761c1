#pragma once

#include <array>
#include <thread>

#include <sys/socket.h>

#include "kube/client/descriptor.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::bench {

/// A control for latencies: a thread that answers after spinning for a given time. Whatever more an
/// exchange takes is the machine's doing.
class BusyEcho {
 public:
  BusyEcho() : BusyEcho(connected_pair()) {}
  ~BusyEcho() { near_.close(); }

  void exchange(Duration work) const {
    if (!send(near_, work) || !receive(near_, work)) throw sandbox::Failure("the echo has ended");
  }

 private:
  explicit BusyEcho(std::array<int, 2> ends)
      : near_(ends[0]), far_(ends[1]), thread_([this] { answer(); }) {}

  static std::array<int, 2> connected_pair() {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
      throw sandbox::Failure("cannot make a pair of sockets: {}", kube::describe_errno(errno));
    return ends;
  }

  static bool send(const kube::Descriptor& end, Duration work) {
    return ::write(end.get(), &work, sizeof work) > 0;
  }

  static bool receive(const kube::Descriptor& end, Duration& work) {
    return ::read(end.get(), &work, sizeof work) > 0;
  }

  void answer() const {
    for (Duration work{}; receive(far_, work); send(far_, work)) {
      for (const auto end = sandbox::now() + work; sandbox::now() < end;) continue;
    }
  }

  kube::Descriptor near_;
  kube::Descriptor far_;
  std::jthread thread_;
};

}  // namespace plumb::bench

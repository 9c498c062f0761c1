#include "tests/sandbox/port.hpp"

#include <sys/socket.h>

#include "tests/sandbox/wait.hpp"

namespace plumb::sandbox {

sockaddr_in loopback(std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

Port::Port() : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  auto address = loopback(0);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int on = 1;
  if (::bind(socket(), generic, size) != 0 || ::getsockname(socket(), generic, &size) != 0 ||
      ::setsockopt(socket(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0) {
    throw Failure("cannot reserve a port on loopback: {}", kube::describe_errno(errno));
  }
  number_ = ntohs(address.sin_port);
}

std::string Port::address() const { return fmt::format("127.0.0.1:{}", number_); }

}  // namespace plumb::sandbox

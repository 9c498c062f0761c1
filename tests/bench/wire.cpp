#include "tests/bench/wire.hpp"

#include <array>

#include <netinet/tcp.h>
#include <sys/socket.h>

#include "kube/base/scanner.hpp"
#include "tests/sandbox/port.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::bench {

std::string_view Wire::Message::header(std::string_view name) const {
  const char* const line = ::strcasestr(head.c_str(), fmt::format("\n{}:", name).c_str());
  if (!line) return {};
  const std::string_view rest{line + name.size() + 2};
  return kube::trim(rest.substr(0, rest.find('\r')));
}

Wire::Wire(int socket, SSL_CTX& server) : socket_(socket) {
  attach(server);
  SSL_set_accept_state(tls_.get());
}

Wire::Wire(std::uint16_t port) : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const auto address = sandbox::loopback(port);
  if (::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw sandbox::Failure("cannot connect to port {}: {}", port, kube::describe_errno(errno));
  }
  attach(*kube::Owned<SSL_CTX, SSL_CTX_free>{SSL_CTX_new(TLS_client_method())});
  SSL_set_connect_state(tls_.get());
}

void Wire::attach(SSL_CTX& context) {
  const int on = 1;
  ::setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  tls_.reset(SSL_new(&context));
  SSL_set_fd(tls_.get(), socket_.get());
  SSL_clear_mode(tls_.get(), SSL_MODE_ENABLE_PARTIAL_WRITE);
}

bool Wire::write(std::string_view bytes) {
  std::size_t written = 0;
  return SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &written) == 1;
}

bool Wire::read_more() {
  std::array<char, 16384> buffer{};
  std::size_t size = 0;
  if (SSL_read_ex(tls_.get(), buffer.data(), buffer.size(), &size) != 1) return false;
  unread_.append(buffer.data(), size);
  return true;
}

std::optional<std::string> Wire::take(std::size_t size) {
  while (unread_.size() < size) {
    if (!read_more()) return std::nullopt;
  }
  auto taken = unread_.substr(0, size);
  unread_.erase(0, size);
  return taken;
}

std::optional<std::string> Wire::take_through(std::string_view end) {
  while (unread_.find(end) == std::string::npos) {
    if (!read_more()) return std::nullopt;
  }
  return take(unread_.find(end) + end.size());
}

std::optional<Wire::Message> Wire::read() {
  auto head = take_through("\r\n\r\n");
  if (!head) return std::nullopt;
  Message message{.head = std::move(*head)};
  // A chunked body keeps its framing: it is only ever searched.
  auto body =
      message.header("Transfer-Encoding") == "chunked"
          ? take_through("\r\n0\r\n\r\n")
          : take(kube::parse_integer<std::size_t>(message.header("Content-Length")).value_or(0));
  if (!body) return std::nullopt;
  message.body = std::move(*body);
  return message;
}

}  // namespace plumb::bench

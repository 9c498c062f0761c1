#pragma once

#include <array>
#include <functional>
#include <list>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>

#include <netinet/in.h>
#include <sys/socket.h>

#include "kube/client/descriptor.hpp"

namespace plumb::loopback {

inline sockaddr_in loopback_address(std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

/// One end of a TCP connection on loopback, for what no well-behaved HTTP library would say.
class Wire {
 public:
  explicit Wire(int socket) : socket_(socket) {}

  static int dial(std::uint16_t port) {
    const int socket = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const auto address = loopback_address(port);
    if (::connect(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
      throw std::runtime_error{"nothing listens on port " + std::to_string(port)};
    }
    return socket;
  }

  int socket() const { return socket_.get(); }
  void send(std::string_view text) const {
    ::send(socket(), text.data(), text.size(), MSG_NOSIGNAL);
  }
  void hang_up() const { shutdown(socket(), SHUT_RDWR); }

  /// Empty once the other end has closed.
  std::string read_some() {
    if (!unread_.empty()) return std::exchange(unread_, {});
    std::array<char, 16384> block{};
    const auto count = recv(socket(), block.data(), block.size(), 0);
    return count > 0 ? std::string{block.data(), static_cast<std::size_t>(count)} : "";
  }

  /// Up to and including `end`, or all that came before the other end closed.
  std::string read_through(std::string_view end) {
    std::string text;
    while (text.find(end) == std::string::npos) {
      const auto more = read_some();
      if (more.empty()) return text;
      text += more;
    }
    const auto length = text.find(end) + end.size();
    unread_ = text.substr(length);
    return text.substr(0, length);
  }

  std::string read_head() { return read_through("\r\n\r\n"); }

  std::string read_all() {
    std::string text;
    for (auto more = read_some(); !more.empty(); more = read_some()) text += more;
    return text;
  }

 private:
  kube::Descriptor socket_;
  std::string unread_;
};

/// Plays `script` on each connection, in a thread of its own, and hangs up after it.
class ScriptedServer {
 public:
  explicit ScriptedServer(std::function<void(Wire&)> script) : script_(std::move(script)) {
    auto* address = reinterpret_cast<sockaddr*>(&address_);
    socklen_t size = sizeof address_;
    if (bind(listener_.socket(), address, size) != 0 || listen(listener_.socket(), 64) != 0 ||
        getsockname(listener_.socket(), address, &size) != 0) {
      throw std::runtime_error{"cannot listen on loopback"};
    }
    acceptor_ = std::thread{[this] { accept_all(); }};
  }

  ~ScriptedServer() {
    listener_.hang_up();
    acceptor_.join();
    for (const auto& wire : wires_) wire.hang_up();
  }

  std::string url() const { return "http://127.0.0.1:" + std::to_string(ntohs(address_.sin_port)); }

  std::size_t connections() const {
    const std::scoped_lock lock{mutex_};
    return wires_.size();
  }

 private:
  void accept_all() {
    for (int socket = 0; (socket = accept(listener_.socket(), nullptr, nullptr)) >= 0;) {
      const std::scoped_lock lock{mutex_};
      players_.emplace_back([this, &wire = wires_.emplace_back(socket)] {
        script_(wire);
        wire.hang_up();
      });
    }
  }

  std::function<void(Wire&)> script_;
  sockaddr_in address_ = loopback_address(0);
  Wire listener_{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  mutable std::mutex mutex_;
  std::list<Wire> wires_;
  std::list<std::jthread> players_;
  std::thread acceptor_;
};

}  // namespace plumb::loopback

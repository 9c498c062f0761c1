#include "tests/sandbox/relay.hpp"

#include <algorithm>
#include <array>
#include <future>

#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include "tests/sandbox/wait.hpp"

namespace plumb::sandbox {
namespace {

/// How soon an idle thread notices that the relay is cut or stopping.
constexpr std::chrono::milliseconds relay_tick = 100ms;

/// When the flow is lossy. It leaves room for a handshake and a few requests.
constexpr int replies_until_loss = 8;
constexpr std::size_t bytes_of_lost_reply = 20;
constexpr std::size_t buffer_size = 32768;

/// One direction of a connection. It reads only once it has passed on what it read before.
class Leg {
 public:
  Leg(int from, int to) : from_(from), to_(to) {
    const int on = 1;
    ::setsockopt(to, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }

  pollfd awaited() const {
    return unsent_.empty() ? pollfd{.fd = from_, .events = POLLIN}
                           : pollfd{.fd = to_, .events = POLLOUT};
  }

  /// Call when `awaited` is ready. False once either end has closed.
  bool advance(std::size_t most = buffer_size) {
    if (unsent_.empty()) {
      const auto received = ::recv(from_, buffer_.data(), most, 0);
      if (received <= 0) return false;
      unsent_ = {buffer_.data(), static_cast<std::size_t>(received)};
    }
    const auto sent = ::send(to_, unsent_.data(), unsent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0) return errno == EAGAIN;
    unsent_.remove_prefix(static_cast<std::size_t>(sent));
    return true;
  }

 private:
  int from_;
  int to_;
  std::array<char, buffer_size> buffer_{};
  std::string_view unsent_;
};

}  // namespace

Relay::Relay(std::vector<std::uint16_t> backends) : backends_(std::move(backends)) {
  if (::listen(port_.socket(), SOMAXCONN) != 0) {
    throw Failure("cannot listen on {}: {}", port_.address(), kube::describe_errno(errno));
  }
  acceptor_ = std::jthread{[this](const std::stop_token& stop) { accept_clients(stop); }};
}

void Relay::add_backend(std::uint16_t port) {
  const std::scoped_lock lock{mutex_};
  backends_.push_back(port);
}

void Relay::remove_backend(std::uint16_t port) {
  const std::scoped_lock lock{mutex_};
  std::erase(backends_, port);
}

void Relay::redirect(std::uint16_t port) {
  {
    const std::scoped_lock lock{mutex_};
    backends_ = {port};
  }
  drop_connections();
}

void Relay::drop_connections() { ++generation_; }

std::vector<std::uint16_t> Relay::backends_in_turn() {
  const std::scoped_lock lock{mutex_};
  if (!backends_.empty()) std::ranges::rotate(backends_, backends_.begin() + 1);
  return backends_;
}

void Relay::accept_clients(const std::stop_token& stop) {
  std::vector<std::future<void>> connections;
  while (!stop.stop_requested()) {
    std::erase_if(connections, [](const std::future<void>& connection) {
      return connection.wait_for(0s) == std::future_status::ready;
    });
    pollfd listener{.fd = port_.socket(), .events = POLLIN};
    if (::poll(&listener, 1, relay_tick.count()) <= 0) continue;
    const int client = ::accept4(port_.socket(), nullptr, nullptr, SOCK_CLOEXEC);
    if (client < 0) continue;
    connections.push_back(std::async(std::launch::async, &Relay::serve, this, client, stop));
  }
}

void Relay::serve(int client, const std::stop_token& stop) {
  const kube::Descriptor owned{client};
  const auto is_wanted = [&, at_first = generation_.load()] {
    return !stop.stop_requested() && flow_ != Flow::cut && generation_ == at_first;
  };
  for (const auto port : backends_in_turn()) {
    const kube::Descriptor server{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    const auto address = loopback(port);
    if (::connect(server.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
      carry(client, server.get(), is_wanted);
      return;
    }
  }
}

void Relay::carry(int one, int other, const std::function<bool()>& is_wanted) const {
  Leg there{one, other};
  Leg back{other, one};
  int replies = 0;
  while (is_wanted()) {
    std::array awaited{there.awaited(), back.awaited()};
    ::poll(awaited.data(), awaited.size(), relay_tick.count());
    const Flow flow = flow_;
    if (flow != Flow::open && flow != Flow::lossy) std::this_thread::sleep_for(relay_tick);
    if (flow == Flow::stalled || !is_wanted()) continue;
    if (awaited[0].revents && !there.advance()) return;
    if (!awaited[1].revents) continue;
    if (flow == Flow::lossy && ++replies % replies_until_loss == 0) {
      back.advance(bytes_of_lost_reply);
      return;
    }
    if (!back.advance()) return;
  }
}

}  // namespace plumb::sandbox

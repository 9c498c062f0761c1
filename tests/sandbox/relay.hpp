#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "tests/sandbox/port.hpp"

namespace plumb::sandbox {

/// Passes each TCP connection on to the next of its backends that accepts it, all on loopback.
/// It plays a Service, or a network that fails. Safe between threads.
class Relay {
 public:
  enum class Flow : std::uint8_t {
    open,
    /// Everything is held up for a moment.
    slow,
    /// Connections are closed now and then, in the middle of a reply.
    lossy,
    /// Connections stay up and carry nothing. What was sent meanwhile arrives afterwards.
    stalled,
    /// Connections are closed, new ones too.
    cut,
  };

  explicit Relay(std::vector<std::uint16_t> backends = {});

  const Port& port() const { return port_; }

  void add_backend(std::uint16_t port);
  void remove_backend(std::uint16_t port);
  /// Also closes the connections that there are.
  void redirect(std::uint16_t port);
  /// What they have not delivered is lost.
  void drop_connections();
  void set_flow(Flow flow) { flow_ = flow; }

 private:
  void accept_clients(const std::stop_token& stop);
  void serve(int client, const std::stop_token& stop);
  void carry(int one, int other, const std::function<bool()>& is_wanted) const;
  std::vector<std::uint16_t> backends_in_turn();

  Port port_;
  std::atomic<Flow> flow_ = Flow::open;
  std::atomic<int> generation_ = 0;
  std::mutex mutex_;
  std::vector<std::uint16_t> backends_;
  std::jthread acceptor_;
};

}  // namespace plumb::sandbox

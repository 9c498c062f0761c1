#pragma once

#include <cstdint>
#include <string>

#include <netinet/in.h>

#include "kube/client/descriptor.hpp"

namespace plumb::sandbox {

sockaddr_in loopback(std::uint16_t port);

/// A free port on 127.0.0.1. While this object lives the kernel hands it to nobody else, yet a
/// server that sets `SO_REUSEADDR` can listen on it, stop, and listen again.
class Port {
 public:
  Port();

  std::uint16_t number() const { return number_; }

  /// `127.0.0.1:PORT`
  std::string address() const;

  /// Bound, and not yet listening.
  int socket() const { return socket_.get(); }

 private:
  kube::Descriptor socket_;
  std::uint16_t number_ = 0;
};

}  // namespace plumb::sandbox

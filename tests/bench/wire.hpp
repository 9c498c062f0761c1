#pragma once

#include <optional>
#include <string>

#include <openssl/ssl.h>

#include "kube/client/descriptor.hpp"
#include "kube/tls/openssl.hpp"

namespace plumb::bench {

/// Either end of an HTTP/1.1 connection over TLS. It blocks, so no thread or queue adds to a
/// measured latency, and an answer may go on for ever.
class Wire {
 public:
  struct Message {
    std::string head;
    std::string body;

    /// Empty if it is absent.
    std::string_view header(std::string_view name) const;
  };

  /// Takes over an accepted socket.
  Wire(int socket, SSL_CTX& server);
  /// Connects to a port of loopback.
  explicit Wire(std::uint16_t port);

  /// Nothing once the other end has gone.
  std::optional<Message> read();
  bool write(std::string_view bytes);

 private:
  void attach(SSL_CTX& context);
  bool read_more();
  std::optional<std::string> take(std::size_t size);
  std::optional<std::string> take_through(std::string_view end);

  kube::Descriptor socket_;
  kube::Owned<SSL, SSL_free> tls_;
  std::string unread_;
};

}  // namespace plumb::bench

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "config/listen_address.hpp"
#include "kube/base/result.hpp"
#include "kube/base/time.hpp"

namespace plumb::listeners {

class TlsIdentity;

struct HttpRequest {
  std::string method;
  /// The path with its query.
  std::string target;
  std::string content_type;
  std::string authorization;
  std::string body;
  std::string host;
  /// Only a browser sends it.
  std::string origin;
};

struct HttpResponse {
  unsigned status = 200;
  std::string content_type = "text/plain; charset=utf-8";
  std::string body;
};

/// Sends the answer. Call it once, at any later time and from any thread.
using Respond = std::function<void(HttpResponse)>;

/// Runs on the server's thread, so it must not block.
using HttpHandler = std::function<void(HttpRequest, Respond)>;

struct HttpLimits {
  std::size_t body_bytes = std::size_t{8} << 20;
  /// Each takes about 100 KiB with TLS. At the limit, the client that has kept the server waiting
  /// the longest is closed.
  std::size_t connections = 256;
  /// For all unfinished requests and answers together. At the limit, the client that has held the
  /// most for the longest is closed.
  std::size_t buffered_bytes = std::size_t{20} << 20;
  /// For a handshake, for reading one request once it has begun, and for writing one answer.
  Duration transfer = 10s;
  /// Between requests. Longer than the API server keeps an idle connection.
  Duration idle = 120s;
};

struct HttpServerOptions {
  ListenAddress address;
  /// Plain HTTP without it.
  std::shared_ptr<TlsIdentity> tls;
  HttpLimits limits;
};

/// An HTTP/1.1 server on a thread of its own, from `start` until it is destroyed.
class HttpServer {
 public:
  static Result<std::unique_ptr<HttpServer>> start(HttpServerOptions options, HttpHandler handler);

  virtual ~HttpServer() = default;

  virtual std::uint16_t port() const = 0;

  /// Goes on serving, but closes each connection after its next answer so that clients move on.
  virtual void drain() = 0;
};

}  // namespace plumb::listeners

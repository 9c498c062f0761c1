#include "bootstrap/listeners/http_server.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "bootstrap/listeners/client_table.hpp"
#include "bootstrap/listeners/tls_identity.hpp"
#include "kube/base/url.hpp"

namespace plumb::listeners {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

// Naming the executor spares every operation Asio's type erasure.
using Executor = asio::io_context::executor_type;
using Socket = tcp::socket::rebind_executor<Executor>::other;
using Acceptor = tcp::acceptor::rebind_executor<Executor>::other;
using Timer = asio::steady_timer::rebind_executor<Executor>::other;
using Parser = http::request_parser<http::string_body>;
template <class T = void>
using Task = asio::awaitable<T, Executor>;
constexpr asio::use_awaitable_t<Executor> or_throw;
constexpr auto or_error = asio::as_tuple(or_throw);

constexpr std::uint32_t largest_header = 64 * 1024;
/// Each field takes many times its length in memory.
constexpr std::ptrdiff_t most_header_fields = 100;
constexpr std::size_t read_size = std::size_t{16} * 1024;
constexpr Duration linger = 1s;

/// Posts work to the server's thread. A `Respond` holds it, and may outlive the server.
struct ExecutorHandle {
  std::mutex mutex;
  std::optional<Executor> executor;
};

/// How an answer is to be sent.
struct Framing {
  bool keep_alive = false;
  bool with_body = true;
};

std::string serialize(const HttpResponse& response, Framing framing) {
  const std::string_view reason = http::obsolete_reason(http::int_to_status(response.status));
  return fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: {}\r\n\r\n{}",
      response.status, reason, response.content_type, response.body.size(),
      framing.keep_alive ? "keep-alive" : "close",
      framing.with_body ? std::string_view{response.body} : std::string_view{});
}

HttpResponse refusal_for(const error_code& error) {
  if (error == http::error::body_limit) return {.status = 413, .body = "the body is too large\n"};
  if (error == http::error::header_limit)
    return {.status = 431, .body = "the header is too long\n"};
  return {.status = 400, .body = fmt::format("not an HTTP request: {}\n", error.message())};
}

HttpRequest request_of(http::request<http::string_body> message) {
  return {.method = message.method_string(),
          .target = message.target(),
          .content_type = message[http::field::content_type],
          .authorization = message[http::field::authorization],
          .body = std::move(message.body()),
          .host = message[http::field::host],
          .origin = message[http::field::origin]};
}

/// What a server's connections share.
struct Service {
  HttpServerOptions options;
  HttpHandler handler;
  std::shared_ptr<ExecutorHandle> executor_handle = std::make_shared<ExecutorHandle>();
  std::atomic<bool> draining = false;
  ClientTable clients{options.limits.connections, options.limits.buffered_bytes};
};

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, Service& service)
      : service_(service),
        limits_(service.options.limits),
        socket_(std::move(socket)),
        entry_(service.clients, now(), [this] { close(); }),
        watchdog_(socket_.get_executor(), Uptime::max()),
        answered_(socket_.get_executor(), Uptime::max()) {}

  /// Ends by throwing if the client goes away or is too slow.
  Task<> serve() {
    socket_.set_option(tcp::no_delay{true});
    allow(limits_.transfer);
    if (const auto& identity = service_.options.tls) {
      tls_.emplace(socket_, SSL_new(identity->context().get()));
      co_await tls_->async_handshake(asio::ssl::stream_base::server, or_throw);
    }
    for (bool again = true; again;) again = co_await exchange();

    // Closing over unread input would reset the connection, and could destroy the answer.
    socket_.shutdown(Socket::shutdown_send);
    entry_.awaited_since(Uptime::min());
    allow(std::min(linger, limits_.transfer));
    while (true) co_await socket_.async_read_some(input_.prepare(read_size), or_throw);
  }

  void close() {
    error_code ignored;
    ignored = socket_.close(ignored);
    answered_.cancel();
  }

 private:
  static Uptime now() { return Timer::clock_type::now(); }

  /// One request and its answer. True if another may follow.
  Task<bool> exchange() {
    if (input_.size() == 0) co_await read_more();
    auto framing = co_await take_request();
    if (!answer_) {
      allow(limits_.idle);
      co_await answered_.async_wait(or_error);
      if (!answer_) co_return false;
    }

    framing.keep_alive = framing.keep_alive && !service_.draining;
    const auto text = serialize(*answer_, framing);
    answer_.reset();
    ++exchanges_;
    await_client(limits_.transfer, text.size() + input_.capacity());
    co_await write(text);
    if (!framing.keep_alive) input_.clear();
    if (input_.capacity() > read_size) input_.shrink_to_fit();
    await_client(limits_.idle, 0);
    co_return framing.keep_alive;
  }

  /// Reads a request, and refuses it or hands it to the handler.
  Task<Framing> take_request() {
    await_client(limits_.transfer, 0);
    Parser parser;
    parser.header_limit(largest_header);
    parser.body_limit(limits_.body_bytes);
    const auto error = co_await read_request(parser);
    entry_.is_being_served();
    entry_.holds(0, now());
    if (error) {
      answer_ = refusal_for(error);
      co_return Framing{};
    }
    const Framing framing{parser.keep_alive(), parser.get().method() != http::verb::head};
    ask_handler(request_of(parser.release()));
    co_return framing;
  }

  Task<error_code> read_request(Parser& parser) {
    bool invited = false;
    auto received = input_.size();
    auto error = feed(parser);
    for (; error == http::error::need_more; error = feed(parser)) {
      if (parser.is_header_done() && !std::exchange(invited, true) &&
          boost::beast::iequals(parser.get()[http::field::expect], "100-continue")) {
        co_await write("HTTP/1.1 100 Continue\r\n\r\n");
      }
      entry_.holds(received - input_.size() + input_.capacity(), now());
      received += co_await read_more();
    }
    co_return error;
  }

  error_code feed(Parser& parser) {
    error_code error;
    while (!error && !parser.is_done()) {
      if (input_.size() == 0) return http::error::need_more;
      const bool had_header = parser.is_header_done();
      input_.consume(parser.put(input_.data(), error));
      if (!had_header &&
          std::distance(parser.get().begin(), parser.get().end()) > most_header_fields)
        return http::error::header_limit;
    }
    // Beast sets no limit on the lines that frame a chunked body.
    const bool endless = error == http::error::need_more && input_.size() > largest_header;
    return endless ? http::error::header_limit : error;
  }

  Task<std::size_t> read_more() {
    const auto space = input_.prepare(read_size);
    auto reading =
        tls_ ? tls_->async_read_some(space, or_throw) : socket_.async_read_some(space, or_throw);
    const auto count = co_await std::move(reading);
    input_.commit(count);
    co_return count;
  }

  Task<std::size_t> write(std::string_view text) {
    if (tls_) return asio::async_write(*tls_, asio::buffer(text), or_throw);
    return asio::async_write(socket_, asio::buffer(text), or_throw);
  }

  void ask_handler(HttpRequest request) try {
    service_.handler(std::move(request),
                     [executor_handle = service_.executor_handle, self = weak_from_this(),
                      number = exchanges_](HttpResponse response) {
                       const std::scoped_lock lock{executor_handle->mutex};
                       if (!executor_handle->executor) return;
                       asio::dispatch(*executor_handle->executor,
                                      [self, number, answer = std::move(response)]() mutable {
                                        if (const auto connection = self.lock())
                                          connection->take_answer(number, std::move(answer));
                                      });
                     });
  } catch (...) {
    take_answer(exchanges_, {.status = 500, .body = "internal error\n"});
  }

  void take_answer(std::uint64_t number, HttpResponse response) {
    if (number != exchanges_ || answer_) return;
    answer_ = std::move(response);
    answered_.cancel();
  }

  void await_client(Duration time, std::size_t buffered_bytes) {
    allow(time);
    entry_.awaited_since(now());
    entry_.holds(buffered_bytes, now());
  }

  /// Moving the deadline later leaves the timer alone, so most requests never touch it.
  void allow(Duration time) {
    deadline_ = now() + time;
    if (deadline_ < watchdog_.expiry()) arm_watchdog();
  }

  void arm_watchdog() {
    watchdog_.expires_at(deadline_);
    watchdog_.async_wait(std::function{[self = weak_from_this()](const error_code& cancelled) {
      const auto connection = self.lock();
      if (cancelled || !connection) return;
      if (connection->deadline_ > now()) {
        connection->arm_watchdog();
      } else {
        connection->close();
      }
    }});
  }

  const Service& service_;
  const HttpLimits& limits_;
  Socket socket_;
  ClientTable::Entry entry_;
  std::optional<asio::ssl::stream<Socket&>> tls_;
  boost::beast::flat_buffer input_;

  Uptime deadline_;
  Timer watchdog_;

  std::uint64_t exchanges_ = 0;
  std::optional<HttpResponse> answer_;
  /// Never expires: cancelling it is the signal.
  Timer answered_;
};

class BeastServer final : public HttpServer {
 public:
  BeastServer(HttpServerOptions options, HttpHandler handler)
      : service_{std::move(options), std::move(handler)} {
    listen(service_.options.address);
    service_.executor_handle->executor = io_.get_executor();
    asio::co_spawn(io_.get_executor(), accept(), asio::detached);
    thread_ = std::thread{[this] { io_.run(); }};
  }

  ~BeastServer() override {
    {
      const std::scoped_lock lock{service_.executor_handle->mutex};
      service_.executor_handle->executor.reset();
    }
    io_.stop();
    thread_.join();
  }

  std::uint16_t port() const override { return port_; }
  void drain() override { service_.draining = true; }

 private:
  void listen(const ListenAddress& address) {
    tcp::endpoint local{tcp::v6(), address.port};
    if (address.host.empty()) {
      error_code no_ipv6;
      if (acceptor_.open(tcp::v6(), no_ipv6)) local = {tcp::v4(), address.port};
    } else {
      // A name that has both kinds of address means its IPv4 one, as it does in Go.
      for (const auto& entry :
           tcp::resolver{io_}.resolve(address.host, "0", tcp::resolver::passive)) {
        if (local.address().is_v6()) local.address(entry.endpoint().address());
      }
    }
    if (!acceptor_.is_open()) acceptor_.open(local.protocol());
    if (local.address().is_v6()) acceptor_.set_option(asio::ip::v6_only{false});
    acceptor_.set_option(Acceptor::reuse_address{true});
    acceptor_.bind(local);
    acceptor_.listen();
    port_ = acceptor_.local_endpoint().port();
  }

  Task<> accept() {
    Timer pause{io_.get_executor()};
    while (true) {
      Socket socket{io_.get_executor()};
      const auto [error] = co_await acceptor_.async_accept(socket, or_error);
      if (error) {
        // Most likely there is no descriptor to spare, and trying at once would spin.
        pause.expires_after(100ms);
        co_await pause.async_wait(or_error);
      } else if (!service_.clients.is_full() || service_.clients.close_longest_awaited()) {
        const auto connection = std::make_shared<Connection>(std::move(socket), service_);
        asio::co_spawn(io_.get_executor(), connection->serve(),
                       [connection](const std::exception_ptr&) { connection->close(); });
      }
    }
  }

  Service service_;
  asio::io_context io_{1};
  Acceptor acceptor_{io_.get_executor()};
  std::uint16_t port_ = 0;
  std::thread thread_;
};

}  // namespace

Result<std::unique_ptr<HttpServer>> HttpServer::start(HttpServerOptions options,
                                                      HttpHandler handler) {
  const auto [host, port] = options.address;
  try {
    return std::make_unique<BeastServer>(std::move(options), std::move(handler));
  } catch (const boost::system::system_error& error) {
    return fail("cannot listen on {}:{}: {}", kube::with_brackets(host), port,
                error.code().message());
  }
}

}  // namespace plumb::listeners

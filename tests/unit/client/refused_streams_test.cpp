#include <csignal>

#include <openssl/ssl.h>

#include "kube/tls/openssl.hpp"
#include "tests/unit/client/transport_fixture.hpp"

namespace plumb::loopback {
namespace {

using kube::Failure;

/// The server's end of an HTTP/2 connection, which reads whole requests and writes raw frames.
class Http2Peer {
 public:
  enum Type : std::uint8_t { data = 0, headers = 1, reset = 3, settings = 4, goaway = 7 };

  Http2Peer(SSL_CTX* context, const Wire& wire) : tls_(SSL_new(context)) {
    SSL_set_fd(tls_.get(), wire.socket());
    SSL_accept(tls_.get());
    constexpr std::size_t preface = 24;
    read(preface);
    send(settings, 0, "");
  }

  /// The stream of the next request, or 0 once the client has gone.
  std::uint32_t next_request() {
    for (auto head = read(9); head.size() == 9; head = read(9)) {
      read(number(head.substr(0, 3)));
      const bool is_flagged = (head[4] & 1) != 0;
      if (head[3] == settings && !is_flagged) send(settings, 0, "", 1);
      if (head[3] <= headers && is_flagged) return number(head.substr(5));
    }
    return 0;
  }

  void answer(std::uint32_t stream) { send(headers, stream, "\x88", 5); }
  void reset_with(std::uint32_t stream, std::uint32_t error) { send(reset, stream, bytes(error)); }
  void go_away_after(std::uint32_t stream) { send(goaway, 0, bytes(stream) + bytes(0)); }

 private:
  static std::string bytes(std::uint32_t value) {
    const auto big_endian = htonl(value);
    return {reinterpret_cast<const char*>(&big_endian), sizeof big_endian};
  }

  static std::uint32_t number(std::string_view text) {
    std::uint32_t value = 0;
    for (const char byte : text) value = value << 8U | static_cast<unsigned char>(byte);
    return value;
  }

  std::string read(std::size_t size) {
    std::string text(size, '\0');
    for (std::size_t filled = 0, count = 0; filled < size; filled += count) {
      if (SSL_read_ex(tls_.get(), &text[filled], size - filled, &count) != 1) return {};
    }
    return text;
  }

  void send(Type type, std::uint32_t stream, const std::string& payload, char flags = 0) {
    const auto frame = bytes(static_cast<std::uint32_t>(payload.size())).substr(1) +
                       static_cast<char>(type) + flags + bytes(stream) + payload;
    SSL_write(tls_.get(), frame.data(), static_cast<int>(frame.size()));
  }

  kube::Owned<SSL, SSL_free> tls_;
};

class RefusedStreams : public TransportFixture {
 protected:
  static constexpr std::uint32_t internal_error = 2;
  static constexpr std::uint32_t refused_stream = 7;

  /// False to hang up.
  using Mishap = std::function<bool(Http2Peer&, std::uint32_t stream)>;

  void TearDown() override { transport.reset(); }

  /// Opens a connection with one request, then sends a write that meets `mishap` so many times.
  kube::Response write_that_meets(const Mishap& mishap, int times = 1) {
    transport.reset();
    requests = 0;
    const auto context = identity->context();
    SSL_CTX_set_alpn_select_cb(context.get(), choose_http2, nullptr);
    peer.emplace([this, context, mishap, times](Wire& wire) {
      sigset_t pipe{};
      sigaddset(&pipe, SIGPIPE);
      pthread_sigmask(SIG_BLOCK, &pipe, nullptr);
      Http2Peer client{context.get(), wire};
      while (const auto stream = client.next_request()) {
        if (const int earlier = requests++; earlier == 0 || earlier > times) {
          client.answer(stream);
        } else if (!mishap(client, stream)) {
          return;
        }
      }
    });
    endpoint.server = peer->url().insert(4, "s");
    EXPECT_TRUE(get().ok());
    return send({.method = kube::Method::post, .path = "/", .body = "{}", .fence = fence}).get();
  }

  static bool refuse(Http2Peer& client, std::uint32_t stream) {
    client.reset_with(stream, refused_stream);
    return true;
  }

  std::atomic<int> requests = 0;
  std::shared_ptr<kube::Fence> fence = std::make_shared<kube::Fence>();
  std::optional<ScriptedServer> peer;

 private:
  static int choose_http2(SSL*, const unsigned char** chosen, unsigned char* size,
                          const unsigned char*, unsigned, void*) {
    *chosen = reinterpret_cast<const unsigned char*>("h2");
    *size = 2;
    return SSL_TLSEXT_ERR_OK;
  }
};

TEST_F(RefusedStreams, AreSentAgain) {
  EXPECT_EQ(write_that_meets(refuse, 3).status, 200);
  EXPECT_EQ(requests, 5);
  for (const bool stays : {true, false}) {
    const auto go_away = [stays](Http2Peer& client, std::uint32_t stream) {
      client.go_away_after(stream - 2);
      return stays;
    };
    EXPECT_EQ(write_that_meets(go_away).status, 200);
    EXPECT_EQ(requests, 3);
  }
}

TEST_F(RefusedStreams, AreNotThoseThatTheServerMayHaveActedOn) {
  const std::vector<Mishap> mishaps{[](Http2Peer&, std::uint32_t) { return false; },
                                    [](Http2Peer& client, std::uint32_t stream) {
                                      client.go_away_after(stream);
                                      return false;
                                    },
                                    [](Http2Peer& client, std::uint32_t stream) {
                                      client.reset_with(stream, internal_error);
                                      return false;
                                    }};
  for (const auto& mishap : mishaps) {
    EXPECT_EQ(write_that_meets(mishap).failure, Failure::broken);
    EXPECT_EQ(requests, 2);
  }
}

TEST_F(RefusedStreams, StayBehindTheirFence) {
  const auto refuse_too_late = [this](Http2Peer& client, std::uint32_t stream) {
    fence->close();
    return refuse(client, stream);
  };
  EXPECT_EQ(write_that_meets(refuse_too_late).failure, Failure::fenced);
  EXPECT_EQ(requests, 2);
}

TEST_F(RefusedStreams, AreGivenUpAsUnsent) {
  const auto response = write_that_meets(refuse, 1000);
  EXPECT_EQ(response.failure, Failure::unsent);
  EXPECT_THAT(response.body, testing::HasSubstr("refused the HTTP/2 stream"));
  EXPECT_LT(requests, 20);
}

}  // namespace
}  // namespace plumb::loopback

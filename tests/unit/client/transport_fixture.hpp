#pragma once

#include <atomic>
#include <future>

#include <gmock/gmock.h>

#include "bootstrap/listeners/http_server.hpp"
#include "bootstrap/listeners/tls_identity.hpp"
#include "kube/client/curl_transport.hpp"
#include "tests/unit/client/files.hpp"
#include "tests/unit/client/wire.hpp"

namespace plumb::loopback {

/// Stands still until it is moved, whichever thread reads it.
class StoppedClock final : public kube::Clock {
 public:
  Time now() const override {
    return std::chrono::sys_days{std::chrono::year{2026} / 1 / 1} + elapsed_.load();
  }
  Uptime uptime() const override { return Uptime{1h} + elapsed_.load(); }
  void advance(Duration span) { elapsed_ = elapsed_.load() + span; }

 private:
  std::atomic<Duration> elapsed_{0s};
};

inline void wait_until(const std::function<bool()>& condition) {
  for (int tries = 0; !condition(); ++tries) {
    if (tries == 30'000) throw std::runtime_error{"waited in vain"};
    std::this_thread::sleep_for(1ms);
  }
}

/// A transport and an HTTPS server for it. The server echoes each request, except that it gives
/// `/whoami` the credential, refuses `/unauthorized` and never answers `/hang`.
class TransportFixture : public ::testing::Test {
 protected:
  TransportFixture() { serve(pki.serving); }

  void serve(const kube::PemPair& pair, const std::string& host = "127.0.0.1") {
    identity = must(listeners::TlsIdentity::load(
        {folder.write("tls.crt", pair.certificate), folder.write("tls.key", pair.key)}));
    server = must(listeners::HttpServer::start({.address = {host}, .tls = identity},
                                               std::bind_front(&TransportFixture::answer, this)));
    endpoint.server = fmt::format("https://127.0.0.1:{}", server->port());
    endpoint.tls.authority.text = pki.authority.certificate;
  }

  void answer(const listeners::HttpRequest& request, const listeners::Respond& respond) {
    ++received;
    if (request.target == "/hang") return;
    if (request.target == "/unauthorized") {
      respond({.status = 401});
    } else if (request.target == "/whoami") {
      respond({.body = request.authorization});
    } else {
      respond({.body = fmt::format("{} {} [{}] {}", request.method, request.target,
                                   request.content_type, request.body)});
    }
  }

  /// The first call connects, with the endpoint as it then is.
  std::future<kube::Response> send(kube::Request request) {
    if (!transport) transport = must(kube::connect(endpoint, clock));
    auto promise = std::make_shared<std::promise<kube::Response>>();
    transport->send(std::move(request), [promise](kube::Response response) {
      promise->set_value(std::move(response));
    });
    return promise->get_future();
  }

  kube::Response get(std::string path = "/") { return send({.path = std::move(path)}).get(); }
  std::string whoami() { return get("/whoami").body; }

  void advance(Duration span) {
    clock.advance(span);
    transport->check_fences();
  }

  Folder folder;
  Pki pki;
  StoppedClock clock;
  std::atomic<int> received = 0;
  std::shared_ptr<listeners::TlsIdentity> identity;
  std::unique_ptr<listeners::HttpServer> server;
  kube::Endpoint endpoint;
  std::unique_ptr<kube::Transport> transport;
};

}  // namespace plumb::loopback

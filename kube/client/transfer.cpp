#include "kube/client/transfer.hpp"

#include <algorithm>

#include <netinet/in.h>
#include <netinet/tcp.h>

#include "kube/base/scanner.hpp"
#include "kube/base/text.hpp"
#include "kube/client/curl_transport.hpp"

namespace plumb::kube {
namespace {

constexpr long connect_timeout_seconds = 30;
constexpr long keep_alive_idle_seconds = 15;
constexpr long keep_alive_interval_seconds = 5;
constexpr unsigned unacknowledged_milliseconds = 30'000;
constexpr long list_buffer_bytes = 128L * 1024;
constexpr int most_refusals = 10;
constexpr int most_redirects = 10;

/// The kernel gives up on a peer that has acknowledged neither data nor probes for this long.
int limit_unacknowledged_time(void*, curl_socket_t socket, curlsocktype) {
  setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &unacknowledged_milliseconds,
             sizeof unacknowledged_milliseconds);
  return CURL_SOCKOPT_OK;
}

/// A date in its place is ignored, as by every Kubernetes client.
std::optional<Duration> retry_after_of(CURL* handle) {
  curl_header* header = nullptr;
  if (curl_easy_header(handle, "Retry-After", 0, CURLH_HEADER, -1, &header) != CURLHE_OK) return {};
  const auto seconds = parse_integer<std::uint32_t>(header->value);
  if (!seconds) return {};
  return std::chrono::seconds{*seconds};
}

Response fenced_response() {
  return {.failure = Failure::fenced,
          .body = "the request was cancelled because this replica is no longer the leader"};
}

}  // namespace

Transfer::Transfer(Request request, Transport::Completion done, const Clock& clock)
    : request_(std::move(request)), done_(std::move(done)), clock_(clock) {
  const auto now = clock.uptime();
  deadline_ = now + std::min(request_.timeout, Uptime::max() - now);
}

Result<> Transfer::prepare(const Route& usual, CredentialPtr credential, SystemRoots& roots) {
  const auto& route = redirected_ ? *redirected_ : usual;
  // Anything else would be read as more of the host's name.
  if (!request_.path.starts_with('/') || !fits_in_header(request_.path)) {
    return fail("the request's path is malformed");
  }
  handle_.reset(curl_easy_init());
  credential_ = std::move(credential);
  headers_.reset();
  set(CURLOPT_PRIVATE, this);
  set(CURLOPT_ERRORBUFFER, error_.data());
  set(CURLOPT_PREREQFUNCTION, on_connected);
  set(CURLOPT_PREREQDATA, this);
  set(CURLOPT_WRITEFUNCTION, on_body);
  set(CURLOPT_WRITEDATA, this);
  set_connection(route);
  if (auto trusted = set_trust(route, roots); !trusted) return trusted;
  if (route.secure) set_tls(route);
  set_message(route);
  if (setup_ != CURLE_OK) return fail("cannot make the request: {}", curl_easy_strerror(setup_));
  return {};
}

template <class Value>
void Transfer::set(CURLoption option, Value value) {
  if (setup_ == CURLE_OK) setup_ = curl_easy_setopt(handle(), option, value);
}

void Transfer::set_pem(CURLoption option, const std::string& pem) {
  curl_blob blob{const_cast<char*>(pem.data()), pem.size(), CURL_BLOB_NOCOPY};
  set(option, &blob);
}

void Transfer::set_connection(const Route& route) {
  set(CURLOPT_NOSIGNAL, 1L);
  // Without it, ending a request would wait for its host name to resolve.
  set(CURLOPT_QUICK_EXIT, 1L);
  set(CURLOPT_CONNECTTIMEOUT, connect_timeout_seconds);
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  set(CURLOPT_TCP_KEEPIDLE, keep_alive_idle_seconds);
  set(CURLOPT_TCP_KEEPINTVL, keep_alive_interval_seconds);
  set(CURLOPT_SOCKOPTFUNCTION, limit_unacknowledged_time);
  // Even if empty, these keep libcurl from reading the environment by its own rules.
  set(CURLOPT_PROXY, route.proxy.c_str());
  set(CURLOPT_NOPROXY, "");
  if (!route.connect_to.empty()) {
    connect_to_.reset(curl_slist_append(nullptr, route.connect_to.c_str()));
    set(CURLOPT_CONNECT_TO, connect_to_.get());
  }
}

/// An HTTPS proxy is trusted in the same way as the server.
Result<> Transfer::set_trust(const Route& route, SystemRoots& roots) {
  if (!route.secure && !route.proxy.starts_with("https:")) return {};
  for (const auto option :
       {CURLOPT_CAINFO, CURLOPT_CAPATH, CURLOPT_PROXY_CAINFO, CURLOPT_PROXY_CAPATH}) {
    set(option, nullptr);
  }
  if (!route.verify) {
    for (const auto option : {CURLOPT_SSL_VERIFYPEER, CURLOPT_SSL_VERIFYHOST,
                              CURLOPT_PROXY_SSL_VERIFYPEER, CURLOPT_PROXY_SSL_VERIFYHOST}) {
      set(option, 0L);
    }
    return {};
  }
  const auto& own = credential_->tls.authority;
  if (own.empty() && !roots.pem()) return fail(roots.pem().error());
  const auto& authority = own.empty() ? *roots.pem() : own;
  set_pem(CURLOPT_CAINFO_BLOB, authority);
  set_pem(CURLOPT_PROXY_CAINFO_BLOB, authority);
  return {};
}

void Transfer::set_tls(const Route& route) {
  set(CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
  // Requests that start together wait for one handshake, to share its HTTP/2 connection.
  set(CURLOPT_PIPEWAIT, 1L);
  const auto& tls = credential_->tls;
  if (!tls.certificate.empty() && route.carries_credentials) {
    set_pem(CURLOPT_SSLCERT_BLOB, tls.certificate);
    set_pem(CURLOPT_SSLKEY_BLOB, tls.key);
  }
}

void Transfer::set_message(const Route& route) {
  const auto add_header = [&](const std::string& line) {
    headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
  };
  set(CURLOPT_URL, (route.base_url + request_.path).c_str());
  set(CURLOPT_PATH_AS_IS, 1L);
  set(CURLOPT_CUSTOMREQUEST, std::string{name_of(request_.method)}.c_str());
  set(CURLOPT_USERAGENT, "plumb/" PLUMB_VERSION);
  if (route.compression) set(CURLOPT_ACCEPT_ENCODING, "gzip");
  if (request_.sink && lane() != Lane::watch) set(CURLOPT_BUFFERSIZE, list_buffer_bytes);

  for (const auto& line : route.headers) add_header(line);
  add_header(fmt::format("Accept: {}", request_.accept));
  if (const auto& value = credential_->authorization; !value.empty() && route.carries_credentials) {
    add_header("Authorization: " + value);
  }
  const bool may_be_bare = request_.method == Method::get || request_.method == Method::remove;
  if (!may_be_bare || !request_.body.empty()) {
    add_header(fmt::format("Content-Type: {}", request_.content_type));
    add_header("Expect:");
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
    set(CURLOPT_POSTFIELDS, request_.body.data());
  }
  set(CURLOPT_HTTPHEADER, headers_.get());
}

int Transfer::on_connected(void* self, char*, char*, int, int local_port) {
  auto& transfer = *static_cast<Transfer*>(self);
  const auto& request = transfer.request_;
  if (request.fence && !request.fence->is_open(transfer.clock_.uptime())) {
    transfer.abort_response_ = fenced_response();
  } else if (transfer.local_port_ && request.method != Method::get) {
    // libcurl starts over when a reused connection closes without a reply, but the server may
    // have acted on the first attempt.
    transfer.abort_response_ = transfer.interrupted("the connection closed before a reply");
  }
  transfer.local_port_ = local_port;
  transfer.was_refused_ = false;
  return transfer.abort_response_ ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

std::size_t Transfer::on_body(char* data, std::size_t, std::size_t size, void* self) {
  auto& transfer = *static_cast<Transfer*>(self);
  auto taken = transfer.take({data, size});
  if (taken) return size;
  transfer.abort_response_ = transfer.interrupted(std::move(taken.error().message));
  return CURL_WRITEFUNC_ERROR;
}

Result<> Transfer::take(std::string_view chunk) try {
  if (request_.sink && status() / 100 == 2) return request_.sink->consume(chunk);
  if (body_.size() + chunk.size() > largest_response) {
    return fail("the reply is larger than {} MiB", largest_response >> 20);
  }
  body_ += chunk;
  return {};
} catch (const std::exception& error) {
  // It must not unwind through libcurl.
  return fail("{}", error.what());
}

int Transfer::status() const {
  long code = 0;
  curl_easy_getinfo(handle(), CURLINFO_RESPONSE_CODE, &code);
  return static_cast<int>(code);
}

Uptime Transfer::ends_by() const {
  return std::min({deadline_, activity_deadline_,
                   request_.fence ? request_.fence->closes_at() : Uptime::max()});
}

std::optional<Response> Transfer::overdue(Uptime now) const {
  if (request_.fence && !request_.fence->is_open(now)) return fenced_response();
  if (now >= deadline_) {
    const auto timeout = format_duration(request_.timeout);
    if (local_port_) return Response{Failure::timed_out, 0, "no complete reply within " + timeout};
    return interrupted((handle_ ? "no connection within " : "no credential within ") + timeout);
  }
  if (now >= activity_deadline_) return interrupted("the server has been silent since a timeout");
  return std::nullopt;
}

Response Transfer::outcome(CURLcode code) {
  if (abort_response_) return std::move(*abort_response_);
  // The API server closes the connection on a 401, which can cut the body short.
  if (code != CURLE_OK && status() != 401)
    return interrupted(error_[0] ? error_.data() : curl_easy_strerror(code));
  Response response{.status = status(), .body = std::move(body_)};
  if (!response.ok()) response.retry_after = retry_after_of(handle());
  return response;
}

Transfer& Transfer::of(CURL* handle) {
  Transfer* transfer = nullptr;
  curl_easy_getinfo(handle, CURLINFO_PRIVATE, &transfer);
  return *transfer;
}

void Transfer::note_refusal() {
  // A server that has begun to answer has acted, whatever it says afterwards.
  if (status() != 0) return;
  local_port_.reset();
  was_refused_ = true;
  ++refusals_;
}

bool Transfer::must_repeat(Response& response, const Route& usual) {
  const auto& route = redirected_ ? *redirected_ : usual;
  const char* location = nullptr;
  if (route.follows_redirects && response.status / 100 == 3)
    curl_easy_getinfo(handle(), CURLINFO_REDIRECT_URL, &location);
  if (location) {
    if (const auto redirected = redirect(route, location); !redirected) {
      response.body = "the redirect was not followed: " + redirected.error().message;
      return false;
    }
  } else if (!was_refused_ || response.failure != Failure::unsent) {
    return false;
  } else if (refusals_ >= most_refusals) {
    response.body = fmt::format("the server refused the HTTP/2 stream {} times", refusals_);
    return false;
  }
  local_port_.reset();
  was_refused_ = false;
  note_activity();
  body_.clear();
  abort_response_.reset();
  return true;
}

/// The method and the body stay, since a query that lost its body would mean nothing.
Result<> Transfer::redirect(const Route& from, const std::string& location) {
  if (++redirects_ > most_redirects) return fail("{} redirects came before it", most_redirects);
  return plan_redirection(from, location).map([this](Redirection next) {
    redirected_ = std::move(next.route);
    request_.path = std::move(next.path);
  });
}

Response Transfer::interrupted(std::string why) const {
  return {.failure = local_port_ ? Failure::broken : Failure::unsent, .body = std::move(why)};
}

}  // namespace plumb::kube

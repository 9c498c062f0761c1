#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include <curl/curl.h>

#include "kube/client/credentials.hpp"
#include "kube/client/route.hpp"
#include "kube/client/system_roots.hpp"
#include "kube/client/transport.hpp"

namespace plumb::kube {

/// One request on its way through libcurl, from `Transport::send` to its completion.
class Transfer {
 public:
  Transfer(Request request, Transport::Completion done, const Clock& clock);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  /// Makes the handle that a multi handle can run.
  Result<> prepare(const Route& usual, CredentialPtr credential, SystemRoots& roots);

  static Transfer& of(CURL* handle);

  /// The server has refused the request's HTTP/2 stream, so the request counts as never sent.
  void note_refusal();

  /// True if the transfer must be prepared and run again, because its stream was refused or it was
  /// redirected. If a redirect cannot be followed, `response` gets the reason.
  bool must_repeat(Response& response, const Route& usual);

  CURL* handle() const { return handle_.get(); }
  Lane lane() const { return request_.lane; }
  bool is_streamed() const { return request_.sink != nullptr; }
  const CredentialPtr& credential() const { return credential_; }

  /// Identifies the connection. Set from the moment at which the request may have been sent.
  std::optional<int> local_port() const { return local_port_; }

  /// The transfer fails at `time`, unless `note_activity` is called first.
  void expect_activity_by(Uptime time) { activity_deadline_ = std::min(activity_deadline_, time); }
  void note_activity() { activity_deadline_ = Uptime::max(); }

  /// The earliest time at which `overdue` may have an answer.
  Uptime ends_by() const;

  /// The failure to end it with, if its fence has closed or its time is up.
  std::optional<Response> overdue(Uptime now) const;

  /// The response, once libcurl has finished with `code`.
  Response outcome(CURLcode code);

  /// `unsent` or `broken`, by how far the request has come.
  Response interrupted(std::string why) const;

  void complete(Response response) const { done_(std::move(response)); }

 private:
  using TextList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

  template <class Value>
  void set(CURLoption option, Value value);
  void set_pem(CURLoption option, const std::string& pem);
  void set_connection(const Route& route);
  Result<> set_trust(const Route& route, SystemRoots& roots);
  void set_tls(const Route& route);
  void set_message(const Route& route);

  static int on_connected(void* self, char*, char*, int, int local_port);
  static std::size_t on_body(char* data, std::size_t, std::size_t size, void* self);
  Result<> take(std::string_view chunk);
  int status() const;
  Result<> redirect(const Route& from, const std::string& location);

  Request request_;
  Transport::Completion done_;
  const Clock& clock_;
  Uptime deadline_;
  Uptime activity_deadline_ = Uptime::max();
  std::optional<int> local_port_;
  /// Its latest attempt was refused.
  bool was_refused_ = false;
  int refusals_ = 0;
  int redirects_ = 0;
  /// Where a redirect has led.
  std::optional<Route> redirected_;

  std::string body_;
  /// Set if one of our callbacks made libcurl give up.
  std::optional<Response> abort_response_;
  CURLcode setup_ = CURLE_OK;

  // The handle points into all of these, so it is declared last.
  CredentialPtr credential_;
  TextList headers_{nullptr, curl_slist_free_all};
  TextList connect_to_{nullptr, curl_slist_free_all};
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{nullptr, curl_easy_cleanup};
};

using TransferPtr = std::unique_ptr<Transfer>;

}  // namespace plumb::kube

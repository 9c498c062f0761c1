#include "kube/client/channel.hpp"

#include <algorithm>

namespace plumb::kube {
namespace {

int curl_events_of(short polled) {
  return (polled & (POLLIN | POLLHUP | POLLERR) ? CURL_CSELECT_IN : 0) |
         (polled & POLLOUT ? CURL_CSELECT_OUT : 0);
}

}  // namespace

Channel::Channel() : multi_(curl_multi_init(), curl_multi_cleanup) {
  if (!multi_) throw std::bad_alloc{};
  curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETFUNCTION, on_socket);
  curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETDATA, this);
  // Over HTTP/1.1 each request in flight has a connection. libcurl would close most of them between
  // two bursts of writes, and a TLS handshake costs far more than a request.
  constexpr long most_idle_connections = 32;
  curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, most_idle_connections);
}

Channel::~Channel() {
  for (const auto& transfer : transfers_)
    curl_multi_remove_handle(multi_.get(), transfer->handle());
}

void Channel::add(TransferPtr transfer) {
  curl_multi_add_handle(multi_.get(), transfer->handle());
  transfers_.push_back(std::move(transfer));
}

std::optional<Duration> Channel::max_wait() const {
  long milliseconds = -1;
  curl_multi_timeout(multi_.get(), &milliseconds);
  if (milliseconds < 0) return std::nullopt;
  return std::chrono::milliseconds{milliseconds};
}

void Channel::advance(std::span<const pollfd> polled, std::vector<Ended>& ended) {
  for (const auto& socket : polled) {
    if (socket.revents == 0) continue;
    if (std::ranges::find(sockets_, socket.fd, &pollfd::fd) == sockets_.end()) continue;
    if (socket.revents & POLLIN) std::ranges::for_each(transfers_, &Transfer::note_activity);
    act(socket.fd, curl_events_of(socket.revents));
  }
  if (max_wait() == 0s) act(CURL_SOCKET_TIMEOUT, 0);

  int left = 0;
  while (const auto* message = curl_multi_info_read(multi_.get(), &left)) {
    const auto code = message->data.result;
    auto transfer = remove(message->easy_handle);
    auto response = transfer->outcome(code);
    ended.push_back({std::move(transfer), std::move(response)});
  }
}

int Channel::on_socket(CURL*, curl_socket_t socket, int wanted, void* self, void*) {
  auto& sockets = static_cast<Channel*>(self)->sockets_;
  std::erase_if(sockets, [&](const pollfd& known) { return known.fd == socket; });
  if (wanted == CURL_POLL_REMOVE) return 0;
  const int events = (wanted & CURL_POLL_IN ? POLLIN : 0) | (wanted & CURL_POLL_OUT ? POLLOUT : 0);
  sockets.push_back({.fd = socket, .events = static_cast<short>(events)});
  return 0;
}

void Channel::act(curl_socket_t socket, int events) {
  int running = 0;
  curl_multi_socket_action(multi_.get(), socket, events, &running);
}

TransferPtr Channel::remove(CURL* handle) {
  curl_multi_remove_handle(multi_.get(), handle);
  const auto found = std::ranges::find(transfers_, handle, &Transfer::handle);
  auto transfer = std::move(*found);
  transfers_.erase(found);
  return transfer;
}

}  // namespace plumb::kube

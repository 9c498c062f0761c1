#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <poll.h>

#include "kube/client/transfer.hpp"

namespace plumb::kube {

/// A transfer that has been removed from its channel. Its completion has not been called yet.
struct Ended {
  TransferPtr transfer;
  Response response;
};

/// A libcurl multi handle with its own connection pool, which over HTTP/2 is one connection. It
/// does no work while its sockets are idle, however busy other channels are.
class Channel {
 public:
  Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  void add(TransferPtr transfer);
  std::span<const TransferPtr> transfers() const { return transfers_; }

  /// The sockets to poll, and the longest wait before the next `advance`.
  std::span<const pollfd> sockets() const { return sockets_; }
  std::optional<Duration> max_wait() const;

  /// Handles its ready sockets and expired timers. `polled` may include the sockets of other
  /// channels.
  void advance(std::span<const pollfd> polled, std::vector<Ended>& ended);

  /// Aborts the transfers for which `verdict` gives a response.
  template <class Verdict>
  void abort_where(const Verdict& verdict, std::vector<Ended>& ended) {
    for (auto index = transfers_.size(); index-- > 0;) {
      if (std::optional<Response> response = verdict(*transfers_[index])) {
        ended.push_back({remove(transfers_[index]->handle()), std::move(*response)});
      }
    }
  }

 private:
  static int on_socket(CURL*, curl_socket_t socket, int wanted, void* self, void*);
  void act(curl_socket_t socket, int events);
  TransferPtr remove(CURL* handle);

  std::vector<pollfd> sockets_;
  std::vector<TransferPtr> transfers_;
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_;
};

}  // namespace plumb::kube

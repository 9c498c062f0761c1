#include "kube/client/curl_transport.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <list>
#include <mutex>
#include <thread>

#include <sys/eventfd.h>

#include "kube/client/channel.hpp"
#include "kube/client/descriptor.hpp"

namespace plumb::kube {
namespace {

/// Leases have their own connection, so that nothing can delay them. Watches have another, because
/// libcurl visits every stream of a connection whenever one of them has data.
enum class Traffic : std::uint8_t { leases, watches, others };

Traffic traffic_of(Lane lane) {
  if (lane == Lane::lease) return Traffic::leases;
  return lane == Lane::watch ? Traffic::watches : Traffic::others;
}

/// Waking up costs more than handling a reply. So a connection on which many replies or events
/// arrive is read only this often, unless one of its requests is in a hurry.
constexpr Duration between_reads = 20ms;

bool is_read_in_batches(Traffic traffic, const Channel& channel) {
  constexpr std::size_t fewest_requests = 4;
  const bool has_watches = traffic == Traffic::watches;
  const auto may_wait = [&](const TransferPtr& one) {
    // libcurl can fail to wake a request that waits for another's handshake.
    const bool is_connected = one->local_port().has_value();
    return is_connected && (has_watches || (one->lane() > Lane::urgent && !one->is_streamed()));
  };
  return (has_watches || channel.transfers().size() >= fewest_requests) &&
         std::ranges::all_of(channel.transfers(), may_wait);
}

struct PooledChannel {
  Traffic traffic = Traffic::others;
  /// It takes no new requests, and is closed after its last.
  bool retired = false;
  Channel channel;
};

class CurlTransport final : public Transport {
 public:
  CurlTransport(Endpoint endpoint, Route route, Credential credential, const Clock& clock,
                int wake_up)
      : route_(std::move(route)),
        clock_(clock),
        wake_up_(wake_up),
        credentials_(std::move(endpoint), std::move(credential), clock, [this] { wake(); }),
        thread_([this](const std::stop_token& stop) { run(stop); }) {}

  void send(Request request, Completion done) override {
    auto transfer = std::make_unique<Transfer>(std::move(request), std::move(done), clock_);
    {
      const std::scoped_lock lock{mutex_};
      inbox_.push_back(std::move(transfer));
      if (inbox_.size() > 1) return;
    }
    wake();
  }

  void check_fences() override { wake(); }

 private:
  void wake() const { eventfd_write(wake_up_.get(), 1); }

  void run(const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "transport");
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);

    const std::stop_callback wake_to_stop{stop, [this] { wake(); }};
    while (!stop.stop_requested()) {
      wait_for_work();
      credentials_.collect();
      take_inbox();
      start_waiting();
      for (auto& pooled : channels_) advance(pooled);
      channels_.remove_if([](const PooledChannel& pooled) {
        return pooled.retired && pooled.channel.transfers().empty();
      });
    }
    fail_everything();
  }

  void wait_for_work() {
    const auto now = clock_.uptime();
    // The pause between batches is spent in `poll`, so it passes in real time on any `clock_`.
    const auto real_now = system_clock().uptime();
    const bool is_between_batches = real_now < next_batch_;
    // A batch ends only when nothing is left to read.
    Duration max_wait = has_just_read_ ? 0s : 1h;
    const auto limit_wait = [&](const TransferPtr& transfer) {
      max_wait = std::min(max_wait, transfer->ends_by() - now);
    };
    std::ranges::for_each(waiting_, limit_wait);
    polled_.assign(1, {.fd = wake_up_.get(), .events = POLLIN});
    for (const auto& pooled : channels_) {
      std::ranges::for_each(pooled.channel.transfers(), limit_wait);
      if (is_between_batches && is_read_in_batches(pooled.traffic, pooled.channel)) {
        max_wait = std::min(max_wait, next_batch_ - real_now);
      } else {
        std::ranges::copy(pooled.channel.sockets(), std::back_inserter(polled_));
      }
      max_wait = std::min(max_wait, pooled.channel.max_wait().value_or(max_wait));
    }
    const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(std::max(max_wait, 0ns));
    poll(polled_.data(), polled_.size(), static_cast<int>(timeout.count()));
    if (eventfd_t count = 0; polled_.front().revents != 0) eventfd_read(wake_up_.get(), &count);
    const bool has_input =
        std::ranges::any_of(polled_.begin() + 1, polled_.end(),
                            [](const pollfd& one) { return (one.revents & POLLIN) != 0; });
    if (is_between_batches) return;
    if (std::exchange(has_just_read_, has_input) && !has_input)
      next_batch_ = real_now + between_reads;
  }

  void take_inbox() {
    const std::scoped_lock lock{mutex_};
    std::ranges::move(inbox_, std::back_inserter(waiting_));
    inbox_.clear();
  }

  void start_waiting() {
    for (auto& transfer : std::exchange(waiting_, {})) {
      if (auto response = transfer->overdue(clock_.uptime())) {
        transfer->complete(std::move(*response));
      } else if (const auto credential = credentials_.current(); !credential) {
        transfer->complete(transfer->interrupted(credential.error().message));
      } else if (*credential) {
        start(std::move(transfer), *credential);
      } else {
        waiting_.push_back(std::move(transfer));
      }
    }
  }

  void start(TransferPtr transfer, const CredentialPtr& credential) {
    if (const auto prepared = transfer->prepare(route_, credential, roots_); !prepared) {
      transfer->complete(transfer->interrupted(prepared.error().message));
      return;
    }
    if (in_use_ && in_use_ != credential && in_use_->tls != credential->tls) {
      for (auto& pooled : channels_) pooled.retired = true;
    }
    in_use_ = credential;
    auto& pooled = channel_for(traffic_of(transfer->lane()));
    pooled.channel.add(std::move(transfer));
  }

  PooledChannel& channel_for(Traffic traffic) {
    const auto open = std::ranges::find_if(channels_, [&](const PooledChannel& pooled) {
      return pooled.traffic == traffic && !pooled.retired;
    });
    if (open != channels_.end()) return *open;
    channels_.emplace_back().traffic = traffic;
    return channels_.back();
  }

  void advance(PooledChannel& pooled) {
    const auto now = clock_.uptime();
    std::vector<Ended> ended;
    pooled.channel.abort_where([&](const Transfer& one) { return one.overdue(now); }, ended);
    pooled.channel.advance(polled_, ended);
    for (auto& [transfer, response] : ended) {
      if (response.status == 401) credentials_.rejected(transfer->credential());
      if (response.failure == Failure::timed_out) check_other_transfers(*transfer, now);
      if (response.failure != Failure::none && response.failure != Failure::fenced) {
        pooled.retired = true;
      }
      if (transfer->must_repeat(response, route_)) {
        waiting_.push_back(std::move(transfer));
        wake();
      } else {
        transfer->complete(std::move(response));
      }
    }
  }

  /// Behind a load balancer, TCP's probes are answered even when the server has gone, and libcurl
  /// cannot send an HTTP/2 ping. A timeout is then the only sign, and a watch is cheap to reopen.
  void check_other_transfers(const Transfer& timed_out, Uptime now) const {
    for (const auto& pooled : channels_) {
      for (const auto& other : pooled.channel.transfers()) {
        if (other->lane() == Lane::watch || other->local_port() == timed_out.local_port()) {
          other->expect_activity_by(now + silence_after_timeout);
        }
      }
    }
  }

  void fail_everything() {
    const auto stopped = [](const Transfer& one) { return one.interrupted("shutting down"); };
    std::vector<Ended> ended;
    for (auto& pooled : channels_) pooled.channel.abort_where(stopped, ended);
    channels_.clear();
    for (auto& [transfer, response] : ended) transfer->complete(std::move(response));
    // A completion may send another request.
    for (take_inbox(); !waiting_.empty(); take_inbox()) {
      for (const auto& transfer : std::exchange(waiting_, {})) {
        transfer->complete(stopped(*transfer));
      }
    }
  }

  const Route route_;
  const Clock& clock_;
  const Descriptor wake_up_;

  std::mutex mutex_;
  std::vector<TransferPtr> inbox_;

  // Only the transport's thread uses the remaining members.
  SystemRoots roots_;
  Credentials credentials_;
  CredentialPtr in_use_;
  /// Transfers that wait for a credential or for a retry.
  std::vector<TransferPtr> waiting_;
  std::list<PooledChannel> channels_;
  std::vector<pollfd> polled_;
  bool has_just_read_ = false;
  Uptime next_batch_;
  std::jthread thread_;
};

}  // namespace

Result<std::unique_ptr<Transport>> connect(Endpoint endpoint, const Clock& clock) {
  static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (initialised != CURLE_OK) return fail("libcurl: {}", curl_easy_strerror(initialised));

  auto route = plan_route(endpoint);
  if (!route) return fail(route.error());
  auto& login = endpoint.login;
  if (login.token.empty() && login.token_file.empty() && login.username.empty() &&
      !route->username.empty()) {
    login.username = route->username;
    login.password = route->password;
  }
  auto credential = load_credential(endpoint);
  if (!credential) return fail(credential.error());

  const int wake_up = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (wake_up < 0) return fail("cannot start the transport: {}", describe_errno(errno));
  return std::make_unique<CurlTransport>(std::move(endpoint), std::move(*route),
                                         std::move(*credential), clock, wake_up);
}

}  // namespace plumb::kube

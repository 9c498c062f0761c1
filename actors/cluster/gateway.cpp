#include "actors/cluster/gateway.hpp"

#include <deque>
#include <map>

#include "actors/cluster/api_rate.hpp"
#include "actors/tracing/message_facts.hpp"
#include "kube/base/token_bucket.hpp"
#include "kube/base/url.hpp"
#include "kube/client/failure.hpp"

namespace plumb::actors {
namespace {

class GatewayActor final : public Actor<msg::Gateway> {
 public:
  GatewayActor(caf::actor_config& config, const Context& context, kube::Transport* transport,
               const ApiSettings& settings)
      : Actor(config, "gateway", context),
        transport_(*transport),
        rate_(settings),
        tokens_(settings.requests_per_second, settings.burst),
        queued_(metrics()(metric::api_queue)) {
    if (rate_.per_second() > 0) metrics()(metric::api_rate).Set(rate_.per_second());
  }

 private:
  using ReplyPromise = caf::typed_response_promise<msg::Reply>;
  using DonePromise = caf::typed_response_promise<msg::Done>;

  /// A background request that has waited this long goes ahead of the normal lane.
  static constexpr Duration longest_in_background = 20s;

  struct Waiting {
    kube::Request request;
    ReplyPromise promise;
    Uptime since;
    tracing::Cause cause;
  };

  struct InFlight {
    ReplyPromise promise;
    kube::Method method;
    /// Set for a leader's write: when the server will have given up on it.
    std::optional<Uptime> applied_by;
    /// When it was sent, if its reply tells how busy the server is.
    std::optional<Uptime> timed_from;
    std::string path;
    tracing::Instrumentation::Request traced;
  };

  Behavior make_behavior() override {
    return {
        [this](msg::Call& call) {
          auto promise = make_response_promise<msg::Reply>();
          accept({std::move(call.request), promise, uptime(), tracing::current_cause()});
          return promise;
        },
        [this](msg::Drain& drain) {
          auto promise = make_response_promise<msg::Done>();
          draining_ = std::move(drain.fence);
          drained_ = promise;
          answer_if_drained();
          return promise;
        },
        [this](msg::Completed& completed) {
          finish(completed.call, std::move(completed.response));
        },
        on_wake([this] {
          dispatch();
          answer_if_drained();
        }),
    };
  }

  void release() override {
    lanes_ = {};
    in_flight_.clear();
    drained_.reset();
  }

  std::deque<Waiting>& lane(kube::Lane which) {
    return lanes_[static_cast<std::size_t>(which) - static_cast<std::size_t>(kube::Lane::urgent)];
  }

  void accept(Waiting call) {
    if (call.request.lane < kube::Lane::urgent) {
      start(std::move(call));
      return;
    }
    lane(call.request.lane).push_back(std::move(call));
    queued_.Increment();
    dispatch();
  }

  std::deque<Waiting>* next_lane() {
    auto& background = lane(kube::Lane::background);
    if (lane(kube::Lane::urgent).empty() && !background.empty() &&
        uptime() - background.front().since > longest_in_background) {
      return &background;
    }
    auto* const first = std::ranges::find_if_not(lanes_, &std::deque<Waiting>::empty);
    return first == lanes_.end() ? nullptr : first;
  }

  void dispatch() {
    while (auto* const queue = next_lane()) {
      auto& call = queue->front();
      if (may_send(call.request) && tokens_.take(1, uptime()) == 0) {
        rate_.note_wait();
        wake_at(tokens_.next_token_at());
        break;
      }
      call.cause = instrumentation().after_wait(std::move(call.cause), call.since,
                                                wait_in(call.request.lane));
      start(std::move(call));
      queue->pop_front();
      queued_.Decrement();
    }
    instrumentation().set_queue_depth(lanes_[0].size() + lanes_[1].size() + lanes_[2].size());
  }

  static std::string_view wait_in(kube::Lane lane) {
    if (lane == kube::Lane::urgent) return "the API rate limit (--kube-api-qps), at high priority";
    return lane == kube::Lane::normal ? "the API rate limit (--kube-api-qps), at normal priority"
                                      : "the API rate limit (--kube-api-qps), at low priority";
  }

  static bool is_dry_run(std::string_view path) {
    return path.find("dryRun=") != std::string_view::npos;
  }

  /// A dry run causes no watch event.
  static bool changes_vpas_object(kube::Method method, std::string_view path,
                                  const tracing::Cause& cause) {
    return method != kube::Method::get && !cause.vpa.name.empty() && !is_dry_run(path);
  }

  /// A Prometheus query is a POST too, but its reply is streamed.
  static bool is_write(const kube::Request& request) {
    return request.method != kube::Method::get && !request.sink;
  }

  bool may_send(const kube::Request& request) const {
    return !request.fence || (request.fence != draining_ && request.fence->is_open(uptime()));
  }

  void start(Waiting call) {
    const tracing::CauseScope cause_scope{call.cause};
    auto& request = call.request;
    if (!may_send(request)) {
      call.promise.deliver(
          msg::Reply{{.failure = kube::Failure::fenced, .body = "this replica no longer leads"}});
      return;
    }
    std::optional<Uptime> applied_by;
    if (request.fence && is_write(request)) applied_by = uptime() + limit_to_fence(request);
    const auto id = ++last_id_;
    auto traced = instrumentation().begin_request(call.cause);
    const auto effect = traced.effect;
    if (changes_vpas_object(request.method, request.path, effect))
      runtime().tracer.pending_writes.expect(kube::without_query(request.path), effect, uptime());
    // Lists and watches take as long as their size, and a dry run as long as the webhooks.
    const bool is_timed =
        !request.sink && request.lane >= kube::Lane::urgent && !is_dry_run(request.path);
    in_flight_.emplace(id, InFlight{call.promise, request.method, applied_by,
                                    is_timed ? std::optional{uptime()} : std::nullopt, request.path,
                                    std::move(traced)});
    transport_.send(std::move(request),
                    [self = handle(), id, cause = effect](kube::Response response) {
                      const tracing::CauseScope of_the_call{cause};
                      caf::anon_send(self, msg::Completed{id, std::move(response)});
                    });
  }

  /// Sets `timeout`, so that the server abandons the write at about the time the fence closes.
  /// Returns how long the write may take.
  Duration limit_to_fence(kube::Request& request) const {
    const auto left = std::max<Duration>(request.fence->closes_at() - uptime(), 3s);
    if (left >= request.timeout) return request.timeout;
    kube::add_query_parameter(request.path, "timeout", fmt::format("{}s", left / 1s));
    return left;
  }

  void finish(std::uint64_t id, kube::Response response) {
    auto call = std::move(in_flight_.extract(id).mapped());
    auto& counter = counters_[{call.method, response.status}];
    if (!counter) {
      counter = &metrics()(metric::api_requests, {{"method", std::string{name_of(call.method)}},
                                                  {"code", std::to_string(response.status)}});
    }
    counter->Increment();
    if (call.timed_from) adapt_rate(*call.timed_from, response);
    trace_reply(call, response);
    if (log::is_on(log::Level::debug)) {
      log::write(
          log::Level::debug, "request",
          {{"method", name_of(call.method)}, {"path", call.path}, {"code", response.status}});
    }
    const bool is_in_doubt =
        response.failure != kube::Failure::none && response.failure != kube::Failure::unsent;
    if (call.applied_by && is_in_doubt)
      in_doubt_until_ = std::max(in_doubt_until_, *call.applied_by);
    call.promise.deliver(msg::Reply{std::move(response)});
    answer_if_drained();
  }

  void adapt_rate(Uptime sent, const kube::Response& response) {
    const double before = rate_.per_second();
    if (kube::is_overload(response)) {
      rate_.note_too_many_requests(sent, uptime());
    } else if (response.ok() || response.failure == kube::Failure::timed_out ||
               response.status == 504) {
      rate_.note_reply(sent, uptime());
    }
    if (rate_.per_second() == before) return;
    tokens_.set_rate(rate_.per_second());
    if (rate_.per_second() < before) tokens_.empty_at(uptime());
    metrics()(metric::api_rate).Set(rate_.per_second());
  }

  void trace_reply(InFlight& call, const kube::Response& response) {
    const auto path = kube::without_query(call.path);
    const auto& cause = tracing::current_cause();
    if (!response.ok() && changes_vpas_object(call.method, call.path, cause))
      runtime().tracer.pending_writes.withdraw(path);
    // A missing object and a conflict are ordinary answers, and so is the end of a term.
    const bool has_failed = !response.ok() && !response.is_not_found() && !response.is_conflict() &&
                            response.failure != kube::Failure::fenced;
    const auto request = [&] { return fmt::format("{} {}", name_of(call.method), path); };
    instrumentation().end_request(
        std::move(call.traced),
        [&] { return fmt::format("{} {}", request(), tracing::outcome_of(response)); }, has_failed);
    if (!has_failed) return;
    // The reply to any other request might repeat a Secret or a header.
    const bool may_be_quoted =
        (!cause.vpa.name.empty() && path.find("/namespaces/") != std::string_view::npos) ||
        response.failure != kube::Failure::none;
    tracing::failed(
        "RequestFailed",
        fmt::format("{}: {}", request(),
                    may_be_quoted ? describe(response) : fmt::format("HTTP {}", response.status)));
  }

  void answer_if_drained() {
    if (!drained_ || !is_due(in_doubt_until_)) return;
    for (const auto& [id, call] : in_flight_) {
      if (call.applied_by) return;
    }
    std::exchange(drained_, std::nullopt)->deliver(msg::Done{});
  }

  kube::Transport& transport_;
  ApiRate rate_;
  kube::TokenBucket tokens_;
  std::array<std::deque<Waiting>, 3> lanes_;
  std::map<std::uint64_t, InFlight> in_flight_;
  std::uint64_t last_id_ = 0;
  /// Until then, a write that got no reply may yet be applied.
  Uptime in_doubt_until_;
  kube::FencePtr draining_;
  std::optional<DonePromise> drained_;
  prometheus::Gauge& queued_;
  std::map<std::pair<kube::Method, int>, prometheus::Counter*> counters_;
};

}  // namespace

msg::Gateway spawn_gateway(const Context& context, kube::Transport& transport,
                           const ApiSettings& settings) {
  return context.system.spawn<GatewayActor>(context, &transport, settings);
}

}  // namespace plumb::actors

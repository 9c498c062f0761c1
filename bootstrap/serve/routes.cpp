#include "bootstrap/serve/routes.hpp"

#include "bootstrap/serve/process.hpp"
#include "kube/base/text.hpp"
#include "kube/base/url.hpp"

namespace plumb {
namespace {

using listeners::HttpRequest;
using listeners::HttpResponse;
using listeners::Respond;

HttpResponse probe_answer(const Result<>& outcome, unsigned failure_status) {
  if (outcome) return {.body = "OK"};
  return {.status = failure_status, .body = fmt::format("Error: {}\n", outcome.error().message)};
}

bool is_json(std::string_view content_type) {
  const auto media_type = kube::trim(content_type.substr(0, content_type.find(';')));
  return kube::lower_case(media_type) == "application/json";
}

/// Health probes share a thread with scrapes, so frequent scrapes must not keep it busy. After 250
/// ms of rendering within one second, the last page is reused for the rest of that second.
class MetricsPage {
 public:
  explicit MetricsPage(Uptime second_ends = {}) : second_ends_(second_ends) {}

  std::string text(actors::Runtime& runtime) {
    const auto began = runtime.clock.uptime();
    if (began >= second_ends_) *this = MetricsPage{began + 1s};
    if (!reused_.empty()) return reused_;
    measure_process(runtime.metrics);
    runtime.tracer.collect();
    auto fresh = runtime.metrics.render();
    spent_ += runtime.clock.uptime() - began;
    if (spent_ >= 250ms) reused_ = fresh;
    return fresh;
  }

 private:
  Uptime second_ends_;
  Duration spent_{};
  std::string reused_;
};

}  // namespace

listeners::HttpHandler operations_routes(actors::Runtime& runtime, bool health_check_is_readiness) {
  return [&runtime, health_check_is_readiness, page = MetricsPage{}](
             const HttpRequest& request, const Respond& respond) mutable {
    const auto path = kube::without_query(request.target);
    if (path == "/metrics") {
      respond({200, "text/plain; version=0.0.4; charset=utf-8", page.text(runtime)});
    } else if (path == "/healthz") {
      respond(probe_answer(runtime.health.check_alive(), 500));
    } else if (path == "/readyz") {
      respond(probe_answer(runtime.health.check_ready(), 503));
    } else if (path == "/health-check") {
      respond(probe_answer(
          health_check_is_readiness ? runtime.health.check_ready() : runtime.health.check_alive(),
          500));
    } else {
      respond(
          {.status = 404, .body = "Plumb serves /metrics, /healthz, /readyz and /health-check\n"});
    }
  };
}

listeners::HttpHandler webhook_route(const std::atomic<actors::Reviewer*>& reviewer) {
  return [&reviewer](const HttpRequest& request, Respond respond) {
    if (!reviewer.load()) {
      respond({.status = 503, .body = "Plumb is starting\n"});
      return;
    }
    if (!is_json(request.content_type)) {
      reviewer.load()->count_refusal();
      respond({.status = 415, .body = "an AdmissionReview must be sent as application/json\n"});
      return;
    }
    reviewer.load()->review(request.body,
                            [respond = std::move(respond)](Result<std::string> answer) {
                              if (answer) {
                                respond({200, "application/json", std::move(*answer)});
                              } else {
                                respond({.status = 400, .body = answer.error().message + "\n"});
                              }
                            });
  };
}

}  // namespace plumb

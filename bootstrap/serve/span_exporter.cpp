#include "bootstrap/serve/span_exporter.hpp"

#include <condition_variable>
#include <future>

#include "messages/spans/otlp.hpp"

namespace plumb {

SpanExporter::SpanExporter(actors::Runtime& runtime, CollectorOptions options,
                           std::unique_ptr<kube::Transport> transport)
    : runtime_(runtime),
      options_(std::move(options)),
      transport_(std::move(transport)),
      exported_(runtime.metrics(metric::exported_spans)),
      overrun_(runtime.metrics(metric::dropped_spans, {{"reason", "overrun"}})),
      failed_(runtime.metrics(metric::dropped_spans, {{"reason", "failed"}})),
      rejected_(runtime.metrics(metric::dropped_spans, {{"reason", "rejected"}})),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void SpanExporter::run(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any pause;
  while (!pause.wait_for(lock, stop, 1s, [&] { return stop.stop_requested(); })) {
    while (export_batch() && !stop.stop_requested()) continue;
  }
}

bool SpanExporter::export_batch() {
  constexpr std::size_t batch = 1024;
  const auto& buffer = runtime_.tracer.spans;
  const auto page = buffer.read(next_span_, batch);
  next_span_ = page.next;
  overrun_.Increment(static_cast<double>(page.missed));
  if (page.spans.empty()) return false;

  const auto response = post(tracing::encode_otlp(page.spans, options_.resource));
  if (response.ok()) {
    const auto rejected = std::min(tracing::rejected_spans_in(response.body), page.spans.size());
    rejected_.Increment(static_cast<double>(rejected));
    exported_.Increment(static_cast<double>(page.spans.size() - rejected));
    if (failures_.clear()) log::info("span_export_resumed");
    return page.has_more;
  }
  // Drop the remaining spans too, because sending them would most likely fail as well.
  next_span_ = buffer.added();
  failed_.Increment(static_cast<double>(page.spans.size() + next_span_ - page.next));
  // The body is not logged, because it might echo secret headers.
  failures_.warn(runtime_.clock.uptime(), "span_export_failed",
                 {{"error", response.status == 0
                                ? response.body
                                : fmt::format("the collector answered {}", response.status)}});
  return false;
}

kube::Response SpanExporter::post(std::string body) {
  const auto reply = std::make_shared<std::promise<kube::Response>>();
  auto arrival = reply->get_future();
  transport_->send({.method = kube::Method::post,
                    .path = options_.path,
                    .body = std::move(body),
                    .timeout = options_.timeout},
                   [reply](kube::Response response) { reply->set_value(std::move(response)); });
  return arrival.get();
}

}  // namespace plumb

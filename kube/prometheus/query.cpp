#include "kube/prometheus/query.hpp"

#include "kube/base/json.hpp"
#include "kube/base/text.hpp"
#include "kube/base/url.hpp"
#include "kube/client/failure.hpp"
#include "kube/client/json_splitter.hpp"

namespace plumb::kube {
namespace {

bool mentions(const Response& response, std::initializer_list<std::string_view> phrases) {
  const auto body = lower_case(response.body);
  return std::ranges::any_of(phrases,
                             [&](auto phrase) { return body.find(phrase) != std::string::npos; });
}

/// Prometheus, Thanos, Mimir and VictoriaMetrics share no code for this, so the words decide.
bool asks_too_much(const Response& response) {
  if (response.status == 413 || response.status == 414) return true;
  if (response.status != 400 && response.status != 422 && response.status < 500) return false;
  return mentions(response, {"too many samples", "exceed", "err-mimir-max"});
}

QueryError::Cause cause_of(const Response& response) {
  using enum QueryError::Cause;
  if (response.failure != Failure::none) return unreachable;
  if (response.status == 504 || mentions(response, {"timed out in", "deadline exceeded"}))
    return too_slow;
  if (asks_too_much(response)) return too_large;
  return response.is_transient() && response.status != 401 ? transient : refused;
}

/// A proxy may quote the credentials that it refuses, and the message can reach a VPA's status.
std::string refusal_in(const Response& response) {
  const bool is_about_login = response.status == 401 || response.status == 403;
  if (!is_about_login || mentions(response, {"services/proxy"})) return describe(response);
  return fmt::format("HTTP {}: {}", response.status,
                     mentions(response, {"org id"})
                         ? "the tenant is missing; set --prometheus-header='X-Scope-OrgID: TENANT'"
                         : "the credentials are missing, wrong or not sufficient");
}

Result<Series> parse_label_set(std::string_view text) {
  return decode(text, [](const Json& labels) { return Series{labels.string_map()}; });
}

std::vector<std::string> decode_names(const Json& answer) {
  std::vector<std::string> names;
  for (const auto name : answer["data"].items()) names.push_back(name.str());
  return names;
}

}  // namespace

class PrometheusQuery::Sink final : public BodySink {
 public:
  Sink(bool reads_index, OnSeries on_series)
      : splitter_(JsonSplitter::for_array(
            reads_index ? "data" : "result", reads_index ? 1 : 2,
            [reads_index, on_series = std::move(on_series)](std::string_view text) {
              return on_series(reads_index ? parse_label_set(text) : parse_series(text));
            })) {}

  Result<> consume(std::string_view chunk) override { return splitter_.feed(chunk); }

  const std::string& envelope() const { return splitter_.envelope(); }

 private:
  JsonSplitter splitter_;
};

PrometheusQuery PrometheusQuery::range(std::string query, const QueryRange& range,
                                       OnSeries on_series) {
  PrometheusQuery made;
  made.path_ = "/api/v1/query_range";
  made.parameters_ = fmt::format("query={}&{}", url_escape(query), range.parameters());
  made.text_ = std::move(query);
  made.on_series_ = std::move(on_series);
  return made;
}

PrometheusQuery PrometheusQuery::instant(std::string query, Time at, OnSeries on_series) {
  PrometheusQuery made;
  made.path_ = "/api/v1/query";
  made.parameters_ = fmt::format("query={}&time={}", url_escape(query), at.time_since_epoch() / 1s);
  made.text_ = std::move(query);
  made.on_series_ = std::move(on_series);
  return made;
}

PrometheusQuery PrometheusQuery::series(std::string selector, const QueryRange& range,
                                        OnSeries on_series) {
  PrometheusQuery made;
  made.path_ = "/api/v1/series";
  made.parameters_ =
      fmt::format("match%5B%5D={}&start={}&end={}", url_escape(selector),
                  range.first.time_since_epoch() / 1s, range.last.time_since_epoch() / 1s);
  made.reads_index_ = true;
  made.text_ = std::move(selector);
  made.on_series_ = std::move(on_series);
  return made;
}

PrometheusQuery PrometheusQuery::labels(std::string selector, std::string_view label,
                                        const QueryRange& range, OnNames on_names) {
  auto made = series(std::move(selector), range, {});
  made.path_ =
      label.empty() ? "/api/v1/labels" : fmt::format("/api/v1/label/{}/values", url_escape(label));
  made.on_names_ = std::move(on_names);
  return made;
}

Request PrometheusQuery::request(Method method, Duration timeout) {
  sink_ = on_series_ ? std::make_shared<Sink>(reads_index_, on_series_) : nullptr;
  if (method == Method::get || reads_index_)
    return {.path = path_ + "?" + parameters_, .timeout = timeout, .sink = sink_};
  return {.method = method,
          .path = path_,
          .body = parameters_,
          .content_type = media::form,
          .timeout = timeout,
          .sink = sink_};
}

tl::expected<std::string, QueryError> PrometheusQuery::finish(const Response& response) {
  const auto error = [](std::string message, QueryError::Cause cause = QueryError::Cause::refused) {
    return tl::unexpected(QueryError{{std::move(message)}, cause});
  };
  if (!response.ok()) return error(refusal_in(response), cause_of(response));
  const auto remarks = check_query_status(sink_ ? sink_->envelope() : response.body);
  if (!remarks) return error(remarks.error().message);
  if (!remarks->partial.empty())
    return error("the answer is partial: " + remarks->partial, QueryError::Cause::transient);
  if (on_names_) {
    auto names = decode(response.body, decode_names);
    if (!names) return error(names.error().message);
    on_names_(std::move(*names));
  }
  return remarks->advice;
}

}  // namespace plumb::kube

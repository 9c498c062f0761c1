#include "actors/recommender/history_queries.hpp"

#include "kube/api/kinds.hpp"
#include "kube/base/url.hpp"
#include "kube/client/json_splitter.hpp"

namespace plumb::actors {

class HistoryQueries::SeriesReader final : public kube::BodySink {
 public:
  explicit SeriesReader(const HistoryQueries& queries)
      : settings_(queries.settings_),
        prometheus_(queries.prometheus_),
        resource_(queries.resource_),
        progress_(queries.progress_),
        splitter_(kube::JsonSplitter::for_array("result", 2, [this](std::string_view text) {
          const auto series = kube::parse_series(text);
          const bool is_used = series && (resource_ ? take_usage(*series) : take_labels(*series));
          ++(is_used ? progress_->used : progress_->skipped);
          return Result<>{};
        })) {}

  Result<> consume(std::string_view chunk) override { return splitter_.feed(chunk); }

  const std::string& envelope() const { return splitter_.envelope(); }

 private:
  static std::optional<kube::ObjectKey> pod_of(const kube::Series& series,
                                               std::string_view ns_label,
                                               std::string_view name_label) {
    const auto ns = series.labels.find(ns_label);
    const auto name = series.labels.find(name_label);
    if (!ns || !name || series.points.empty()) return std::nullopt;
    return kube::ObjectKey{Name{*ns}, Name{*name}};
  }

  bool take_labels(const kube::Series& series) {
    const auto pod = pod_of(series, prometheus_.pod_namespace_label, prometheus_.pod_name_label);
    if (!pod) return false;
    if (!settings_.scope.covers(pod->ns)) return true;
    const auto& prefix = prometheus_.pod_label_prefix;
    std::vector<kube::StringMap::Entry> labels;
    for (const auto& [key, value] : series.labels) {
      if (prefix.empty() || !key.view().starts_with(prefix)) continue;
      labels.emplace_back(key.view().substr(prefix.size()), value);
    }
    progress_->past.label(*pod, kube::StringMap{std::move(labels)}, series.points.back().at);
    return true;
  }

  bool take_usage(const kube::Series& series) {
    const auto pod =
        pod_of(series, prometheus_.container_namespace_label, prometheus_.container_pod_label);
    const auto container = series.labels.find(settings_.recommender->container_label);
    if (!pod || !container) return false;
    // A span that was added counts as read, so it must not cover a gap that a later answer fills.
    const auto are_apart = [this](const kube::Point& one, const kube::Point& next) {
      return next.at - one.at > prometheus_.resolution * 3 / 2;
    };
    for (auto first = series.points.begin(); first != series.points.end();) {
      auto last = std::adjacent_find(first, series.points.end(), are_apart);
      if (last != series.points.end()) ++last;
      if (!progress_->past.add(*pod, Name{*container}, *resource_, {first, last})) return false;
      first = last;
    }
    return true;
  }

  const Settings& settings_;
  const PrometheusSettings& prometheus_;
  std::optional<Resource> resource_;
  std::shared_ptr<Progress> progress_;
  kube::JsonSplitter splitter_;
};

HistoryQueries::HistoryQueries(const Settings& settings, Time end)
    : settings_(settings),
      prometheus_(*settings.recommender->prometheus),
      full_range_{std::chrono::floor<std::chrono::seconds>(end) - prometheus_.history_length,
                  std::chrono::floor<std::chrono::seconds>(end), prometheus_.resolution},
      progress_(std::make_shared<Progress>(
          Progress{sizing::PastUsage{settings.recommender->rules.history}})) {}

std::string HistoryQueries::query() const {
  if (!resource_) return prometheus_.pod_labels_query;
  std::string matchers;
  if (!prometheus_.cadvisor_job.empty()) {
    matchers = fmt::format("job={}, ", kube::promql_string(prometheus_.cadvisor_job));
  }
  matchers += fmt::format(R"({0}=~".+", {1}!="POD", {1}!="")", prometheus_.container_pod_label,
                          settings_.recommender->container_label);
  if (const auto& ns = settings_.scope.only_namespace; !ns.empty()) {
    matchers += fmt::format(", {}={}", prometheus_.container_namespace_label,
                            kube::promql_string(ns.view()));
  }
  const auto series = fmt::format("{}{{{}}}", prometheus_.metric[*resource_], matchers);
  return *resource_ == Resource::cpu
             ? fmt::format("rate({}[{}])", series, prometheus_.resolution_text)
             : series;
}

kube::Request HistoryQueries::request(kube::Method method) {
  auto form =
      fmt::format("query={}&{}", kube::url_escape(query()),
                  resource_ ? unread_.head(points_per_slice).parameters()
                            : fmt::format("time={}", full_range_.last.time_since_epoch() / 1s));
  reader_ = std::make_shared<SeriesReader>(*this);
  kube::Request request{.method = method,
                        .path = resource_ ? "/api/v1/query_range" : "/api/v1/query",
                        .content_type = kube::media::form,
                        .timeout = prometheus_.query_timeout,
                        .sink = reader_};
  if (method == kube::Method::get) {
    request.path += "?" + form;
  } else {
    request.body = std::move(form);
  }
  return request;
}

Result<kube::QueryRemarks> HistoryQueries::check_answer() const {
  return kube::check_query_status(reader_->envelope());
}

bool HistoryQueries::advance() {
  reader_.reset();
  if (const auto rest = unread_.tail(points_per_slice); resource_ && rest) {
    unread_ = *rest;
    return true;
  }
  unread_ = full_range_;
  if (resource_ == Resource::memory) {
    progress_->past.finish();
    return false;
  }
  resource_ = resource_ ? Resource::memory : Resource::cpu;
  return true;
}

}  // namespace plumb::actors

#include "kube/prometheus/history_read.hpp"

#include <cmath>

#include "kube/base/readable.hpp"
#include "kube/prometheus/series_reading.hpp"
#include "kube/prometheus/state_metrics.hpp"

namespace plumb::kube {
namespace {

/// These two keep a query's URL under the 8 KiB that many proxies allow.
constexpr std::size_t most_namespaces_in_query = 40;
constexpr std::size_t longest_pod_pattern = 2000;
/// Far below the 11,000 that a range may have.
constexpr std::int64_t most_points_per_slice = 1440;
/// A server that times out on so little is overloaded, and smaller queries would not help.
constexpr std::int64_t quickly_answered_points = 30'000;

void take_pod_labels(const Series& series, const PodLabelsQuery& source,
                     PastUsageReceiver& receiver) {
  std::vector<StringMap::Entry> labels;
  for (const auto& [key, value] : series.labels) {
    if (!source.prefix.empty() && key.view().starts_with(source.prefix))
      labels.emplace_back(key.view().substr(source.prefix.size()), value);
  }
  receiver.add_labels(
      {label_value(series, source.namespace_label), label_value(series, source.name_label)},
      StringMap{std::move(labels)}, series.points.back().at);
}

std::int64_t points_in(const QueryRange& range) {
  return (range.last - range.first) / range.step + 1;
}

}  // namespace

HistoryRead::HistoryRead(PrometheusSettings settings, Time end,
                         std::vector<NamespaceToRead> namespaces,
                         std::shared_ptr<PastUsageReceiver> receiver)
    : UsageQueries(std::move(settings), std::chrono::floor<std::chrono::seconds>(end)),
      namespaces_(std::move(namespaces)),
      receiver_(std::move(receiver)),
      step_(full_range().step) {
  for (auto& one : namespaces_) one.containers = std::max<std::int64_t>(one.containers, 1);
  if (const auto& source = this->settings().pod_labels) ask_for_pod_labels(*source);
}

void HistoryRead::plan() {
  switch (stage_) {
    case Stage::labels:
      stage_ = Stage::scrapes;
      if (settings().sampling == Sampling::as_live && begin_group()) {
        const auto checked = check_one_cluster();
        checked ? ask_for_scrapes() : abandon(checked.error().message);
        return;
      }
      [[fallthrough]];
    case Stage::scrapes:
      choose_step();
      break;
    case Stage::owners:
    case Stage::memory:
    case Stage::cpu:
      if (ask_for_usage()) return;
      finish_group();
      break;
    case Stage::finished:
      return;
  }
  if (begin_group()) {
    ask_for_owners();
    return;
  }
  stage_ = Stage::finished;
  if (series_used() == 0) look_at_series();
}

void HistoryRead::ask_for_pod_labels(const PodLabelsQuery& source) {
  const auto take = [source, receiver = receiver_](const Series& series) {
    if (!series.points.empty()) take_pod_labels(series, source, *receiver);
  };
  add(PrometheusQuery::instant(source.query, full_range().last, for_each_readable(take)),
      Need::required);
}

void HistoryRead::ask_for_scrapes() {
  constexpr int looks = 16;
  const auto take = [counts = counts_](const Series& series) {
    for (const auto& point : series.points)
      counts->most_scrapes_in_an_hour = std::max(counts->most_scrapes_in_an_hour, point.value);
  };
  const auto step = std::chrono::ceil<std::chrono::hours>(settings().history_length / looks);
  const auto last = full_range().last;
  add(PrometheusQuery::range(
          fmt::format("max(count_over_time({}[1h]))", usage_selector(Resource::cpu, patterns())),
          {last - settings().history_length / step * step, last, step}, for_each_readable(take)),
      Need::optional);
}

/// A rate needs two scrapes in every step.
void HistoryRead::choose_step() {
  if (counts_->most_scrapes_in_an_hour < 1) return;
  const auto intervals =
      std::llround(std::clamp(counts_->most_scrapes_in_an_hour - 1, 1.0, 3600.0));
  step_ = std::max<Duration>(step_, 7200s / intervals + 7s);
}

bool HistoryRead::begin_group() {
  const auto most_containers = most_points_ / points_in(range_of(Resource::cpu));
  std::int64_t containers = 0;
  for (group_end_ = group_begin_; group_end_ < namespaces_.size(); ++group_end_) {
    containers += namespaces_[group_end_].containers;
    if (group().size() == most_namespaces_in_query) break;
    if (!group().empty() && containers > most_containers) break;
  }
  return !group().empty();
}

void HistoryRead::ask_for_owners() {
  stage_ = Stage::owners;
  const auto take = std::bind_front(&PastUsageReceiver::add_owner, receiver_);
  for (auto& query : owner_queries(*this, patterns(), take)) add(std::move(query), Need::optional);
}

/// Asks for the group's next slice: all of memory, and then CPU. False if none is left.
bool HistoryRead::ask_for_usage() {
  if (stage_ == Stage::owners) {
    stage_ = Stage::memory;
    unasked_ = range_of(Resource::memory);
  } else if (stage_ == Stage::memory && !unasked_) {
    stage_ = Stage::cpu;
    unasked_ = range_of(Resource::cpu);
  }
  if (!unasked_) return false;
  ask_for_slice(stage_ == Stage::cpu ? Resource::cpu : Resource::memory);
  return true;
}

void HistoryRead::ask_for_slice(Resource resource) {
  const auto step = unasked_->step;
  const auto points = std::max<std::int64_t>(points_per_slice() * step_ / step, 1);
  const auto take = [receiver = receiver_, counts = counts_, labels = labels(), resource,
                     step](const Series& series) {
    const ObjectKey pod{label_value(series, labels.ns), label_value(series, labels.pod)};
    if (receiver->add_usage(
            {pod, label_value(series, labels.container), resource, series.points, step})) {
      ++counts->used[resource];
    } else if (counts->unused++ == 0) {
      counts->first_unused = pod;
    }
  };
  const auto functions = settings().sampling == Sampling::as_live
                             ? PerResource<std::string_view>{"irate", "max_over_time"}
                             : PerResource<std::string_view>{"rate", ""};
  add(PrometheusQuery::range(usage(resource, patterns(), functions[resource], step),
                             unasked_->head(points), for_each_readable(take)),
      Need::required);
  unasked_ = unasked_->tail(points);
}

bool HistoryRead::ask_for_less(QueryError::Cause cause) {
  using enum QueryError::Cause;
  if (stage_ < Stage::owners || stage_ == Stage::finished) return false;
  const bool asks_for_owners = stage_ == Stage::owners;
  const auto points = containers_in_group() * points_per_slice();
  const bool may_help =
      cause == too_large || (cause == too_slow && points > quickly_answered_points);
  if (!may_help || (group().size() == 1 && (asks_for_owners || points_per_slice() == 1)))
    return false;
  most_points_ = points / 2;
  drop_queued();
  begin_group();
  if (asks_for_owners) ask_for_owners();
  stage_ = Stage::owners;
  return true;
}

void HistoryRead::finish_group() {
  for (const auto& one : group()) receiver_->finish(one.name);
  group_begin_ = group_end_;
}

void HistoryRead::give_up(const QueryError& error) {
  using enum QueryError::Cause;
  const bool concerns_all = stage_ < Stage::owners;
  const bool is_hopeless = concerns_all ? settings().sampling == Sampling::as_live
                                        : error.cause == too_large || error.cause == too_slow;
  if (is_hopeless || error.cause == unreachable) {
    abandon(error.message);
    return;
  }
  for (const auto& one : concerns_all ? std::span{std::as_const(namespaces_)} : group())
    errors_[one.name] = error.message;
  drop_current();
}

void HistoryRead::abandon(const std::string& error) {
  drop_queued();
  group_end_ = namespaces_.size();
  for (const auto& one : group()) errors_[one.name] = error;
  finish_group();
  stage_ = Stage::finished;
}

std::span<const NamespaceToRead> HistoryRead::group() const {
  return std::span{namespaces_}.subspan(group_begin_, group_end_ - group_begin_);
}

std::int64_t HistoryRead::containers_in_group() const {
  std::int64_t containers = 0;
  for (const auto& one : group()) containers += one.containers;
  return containers;
}

PodPatterns HistoryRead::patterns() const {
  std::vector<std::string> names;
  std::vector<std::string> prefixes;
  bool has_all_pods = false;
  for (const auto& one : group()) {
    names.push_back(pattern_for(one.name.view()));
    has_all_pods |= one.pod_prefixes.empty();
    std::ranges::transform(one.pod_prefixes, std::back_inserter(prefixes), pattern_for);
  }
  auto pod = fmt::format("({}).*", fmt::join(prefixes, "|"));
  if (has_all_pods || pod.size() > longest_pod_pattern) pod.clear();
  return {fmt::to_string(fmt::join(names, "|")), std::move(pod)};
}

/// Memory counts by its daily peaks, so the peak of each hour is enough.
QueryRange HistoryRead::range_of(Resource resource) const {
  if (settings().sampling == Sampling::as_upstream) return full_range();
  const auto step = resource == Resource::cpu ? step_ : std::max<Duration>(step_, 1h);
  const auto steps = (settings().history_length + step - 1ns) / step;
  const auto end = full_range().last;
  if (resource == Resource::memory) return {end - (steps - 1) * step, end, step};
  // Fixed times give the same samples, and so the same sizes, from one read to the next.
  const auto last = end - end.time_since_epoch() % step;
  return {last - steps * step, last, step};
}

std::int64_t HistoryRead::points_per_slice() const {
  const auto most = std::min(most_points_per_slice, points_in(range_of(Resource::cpu)));
  return std::clamp<std::int64_t>(most_points_ / containers_in_group(), 1, most);
}

double HistoryRead::progress() const {
  double done = 0;
  double all = 0;
  for (std::size_t at = 0; at < namespaces_.size(); ++at) {
    all += static_cast<double>(namespaces_[at].containers);
    if (at < group_begin_) done = all;
  }
  if (stage_ == Stage::cpu) {
    const auto unread = points_per_slice() + (unasked_ ? points_in(*unasked_) : 0);
    const auto share =
        static_cast<double>(unread) / static_cast<double>(points_in(range_of(Resource::cpu)));
    done += static_cast<double>(containers_in_group()) * std::max(1 - share, 0.0);
  }
  return all > 0 ? done / all : 1;
}

std::string HistoryRead::error_in(const Name& ns) const {
  const auto found = errors_.find(ns);
  return found == errors_.end() ? "" : found->second;
}

Result<> HistoryRead::check_both_metrics() const {
  for (const auto resource : all_resources) {
    if (series_used() == 0 || counts_->used[resource] > 0) continue;
    return fail("Prometheus has the workloads' usage, but not in {}; check --history-{}-metric",
                settings().metric[resource], name_of(resource));
  }
  return {};
}

std::string HistoryRead::why_nothing_matched() const {
  const auto others =
      counts_->unused == 0
          ? ""
          : fmt::format(" There are series of other pods or containers, such as {}.",
                        counts_->first_unused);
  const auto place =
      namespaces_.size() == 1 ? " in the namespace " + namespaces_.front().name.str() : "";
  return fmt::format("no usage of the last {} in Prometheus matches a workload{}.{} {}",
                     readable(settings().history_length), place, others, describe_series());
}

}  // namespace plumb::kube

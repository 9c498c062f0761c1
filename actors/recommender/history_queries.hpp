#pragma once

#include "config/settings.hpp"
#include "kube/client/request.hpp"
#include "sizing/history/past_usage.hpp"

namespace plumb::actors {

/// The queries that fetch history from Prometheus: pod labels, then CPU and memory for one slice of
/// time after another. Each series is folded in as it arrives, so no response is held in memory,
/// and a query may safely be repeated.
class HistoryQueries {
 public:
  /// `settings` must outlive it. History ends at `end`.
  HistoryQueries(const Settings& settings, Time end);

  std::string query() const;
  kube::Request request(kube::Method method);

  /// After a 2xx response: whether the body was a result.
  Result<kube::QueryRemarks> check_answer() const;

  /// Moves on to the next query. False if there is none, and then `past` is complete.
  bool advance();

  /// Makes `advance` skip the later slices of this resource.
  void skip_later_slices() { unread_ = unread_.head(points_per_slice); }

  const sizing::PastUsage& past() const { return progress_->past; }
  std::size_t series_used() const { return progress_->used; }
  std::size_t series_skipped() const { return progress_->skipped; }

 private:
  class SeriesReader;

  /// Far below what a range may have, since Prometheus also limits the samples of all series.
  static constexpr std::int64_t points_per_slice = 1440;

  /// Written on the transport's thread while a request is under way, and read only between them.
  struct Progress {
    sizing::PastUsage past;
    std::size_t used = 0;
    std::size_t skipped = 0;
  };

  const Settings& settings_;
  const PrometheusSettings& prometheus_;
  kube::QueryRange full_range_;
  /// The rest of the range for this resource, including the slice being read.
  kube::QueryRange unread_ = full_range_;
  /// Unset during the query for labels.
  std::optional<Resource> resource_;
  std::shared_ptr<Progress> progress_;
  std::shared_ptr<SeriesReader> reader_;
};

}  // namespace plumb::actors

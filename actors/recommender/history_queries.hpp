#pragma once

#include "actors/settings.hpp"
#include "kube/client/request.hpp"
#include "sizing/history/past_usage.hpp"

namespace plumb::actors {

/// The three queries that fetch history from Prometheus: pod labels, CPU and memory. Each series is
/// folded in as it arrives, so no answer is ever held whole, and a query may safely be repeated.
class HistoryQueries {
 public:
  /// `settings` must outlive it. History ends at `end`.
  HistoryQueries(const Settings& settings, Time end);

  std::string query() const;
  kube::Request request(kube::Method method);

  /// After a 2xx response: whether the body was a whole result.
  Result<> check_answer() const;

  /// Moves on to the next query. False if there is none, and then `past` is complete.
  bool advance();

  const sizing::PastUsage& past() const { return gathered_->past; }
  std::size_t series_used() const { return gathered_->used; }
  std::size_t series_skipped() const { return gathered_->skipped; }

 private:
  class SeriesReader;

  /// Written on the transport's thread while a request is under way, and read only between them.
  struct Gathered {
    sizing::PastUsage past;
    std::size_t used = 0;
    std::size_t skipped = 0;
  };

  const Settings& settings_;
  const PrometheusSettings& prometheus_;
  Time end_;
  /// Unset during the query for labels.
  std::optional<Resource> resource_;
  std::shared_ptr<Gathered> gathered_;
  std::shared_ptr<SeriesReader> reader_;
};

}  // namespace plumb::actors

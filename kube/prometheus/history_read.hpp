#pragma once

#include "kube/api/past_usage_receiver.hpp"
#include "kube/prometheus/usage_queries.hpp"

namespace plumb::kube {

/// Reads the past usage of some namespaces, with the owners of their pods. `plumb report` and the
/// recommender both use it.
///
/// Small namespaces share their queries, and a large one is read in slices of time. If the server
/// refuses a query as too large, all later ones ask for half as much.
class HistoryRead final : public UsageQueries {
 public:
  HistoryRead(PrometheusSettings settings, Time end, std::vector<NamespaceToRead> namespaces,
              std::shared_ptr<PastUsageReceiver> receiver);

  /// Goes on without the current query, and without all others if they would fail too.
  void give_up(const QueryError& error);

  /// From 0 to 1.
  double progress() const;

  // The rest is for after the last query.

  /// Why some of the namespace's past may be missing. Empty if it was read whole.
  std::string error_in(const Name& ns) const;
  /// How many series belonged to a wanted container.
  std::size_t series_used() const { return counts_->used.cpu + counts_->used.memory; }
  /// An error if only one of the two metrics has such series.
  Result<> check_both_metrics() const;
  std::string why_nothing_matched() const;

 private:
  enum class Stage : std::uint8_t { labels, scrapes, owners, memory, cpu, finished };

  /// Written on the transport's thread while a request is under way, and read only between them.
  struct Counts {
    PerResource<std::size_t> used{};
    std::size_t unused = 0;
    ObjectKey first_unused;
    double most_scrapes_in_an_hour = 0;
  };

  void plan() override;
  bool ask_for_less(QueryError::Cause cause) override;

  void ask_for_pod_labels(const PodLabelsQuery& source);
  void ask_for_scrapes();
  void choose_step();
  bool begin_group();
  void ask_for_owners();
  bool ask_for_usage();
  void ask_for_slice(Resource resource);
  void finish_group();
  void abandon(const std::string& error);

  std::span<const NamespaceToRead> group() const;
  std::int64_t containers_in_group() const;
  PodPatterns patterns() const;
  QueryRange range_of(Resource resource) const;
  std::int64_t points_per_slice() const;

  std::vector<NamespaceToRead> namespaces_;
  std::shared_ptr<PastUsageReceiver> receiver_;
  std::shared_ptr<Counts> counts_ = std::make_shared<Counts>();
  Stage stage_ = Stage::labels;
  Duration step_;
  /// The positions of the namespaces that are being read. Those before them are finished.
  std::size_t group_begin_ = 0;
  std::size_t group_end_ = 0;
  /// What no query has asked for yet, of the stage's resource.
  std::optional<QueryRange> unasked_;
  /// Containers times steps, for one query.
  std::int64_t most_points_ = 2'000'000;
  std::map<Name, std::string> errors_;
};

}  // namespace plumb::kube

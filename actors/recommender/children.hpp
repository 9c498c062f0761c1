#pragma once

#include "actors/leader/leader_context.hpp"
#include "actors/recommender/fleet_trials.hpp"
#include "actors/recommender/recommender_metrics.hpp"
#include "actors/recommender/released_requests.hpp"
#include "messages/recommender.hpp"

namespace plumb::actors {

/// What the actors of all VPAs share, so that each holds one pointer.
struct RecommenderContext {
  LeaderContextPtr leader;
  /// Null if nothing is saved, as in a dry run.
  msg::CheckpointWriter checkpoints;
  std::shared_ptr<RecommenderMetrics> metrics;
  std::shared_ptr<FleetTrials> trials;
  std::shared_ptr<ReleasedRequests> released = std::make_shared<ReleasedRequests>();
};

/// With `awaits_history`, the history loader must be asked to answer it.
msg::VpaRecommender spawn_vpa_recommender(std::shared_ptr<const RecommenderContext> shared,
                                          bool awaits_history);
msg::MetricsFetcher spawn_metrics_fetcher(const LeaderContext& leader);
msg::UnclaimedHistory spawn_unclaimed_history(const LeaderContext& leader);
/// A VPA that gets nothing from Prometheus is passed on to `unclaimed`, which may be null.
msg::HistoryLoader spawn_history_loader(const LeaderContext& leader,
                                        msg::UnclaimedHistory unclaimed);
msg::CheckpointWriter spawn_checkpoint_writer(const LeaderContext& leader);
msg::CheckpointSweeper spawn_checkpoint_sweeper(const LeaderContext& leader);

}  // namespace plumb::actors

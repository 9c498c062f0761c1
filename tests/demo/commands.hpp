#pragma once

namespace plumb::demo {

/// Tells how Plumb resizes the hamster and outlives its leader. Throws if a step fails.
void show_demo();

/// Keeps a cluster with the hamster and two replicas of Plumb running, until it is interrupted.
void keep_cluster_up();

}  // namespace plumb::demo

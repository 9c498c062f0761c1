#pragma once

#include "tests/actors/model/simulation.hpp"

namespace plumb::model {

/// Deploys a workload of a kind that the seed picks, and does to it what people and their
/// applications do: releases good and bad, cordons, taints, stricter budgets, failing probes and
/// OOM kills. It raises `minAllowed` too, so that the pods are often due.
class Operator {
 public:
  /// A pod that fails is not Ready for at most `longest_outage`.
  Operator(World& world, std::string name, Duration longest_outage);

  /// Does one of those things.
  void act();

  /// Does what every hold advises, and lets each release end on a good revision.
  void apply_remedies();

  /// Runs the world until then, and adds what happened to the verdict.
  void expect_every_pod_sized(Duration within, Verdict& verdict);

 private:
  void raise_minimum();
  void release();
  void roll_back();
  void move_partition();
  void close_a_node();
  void close_every_node();
  void open_every_node();
  void change_budget();
  void fail_probes();
  void kill_a_pod();

  void set_every_node(Nodes::State state);
  int below(int bound);
  bool is_sized() const;

  World& world_;
  Workload& workload_;
  Duration longest_outage_;
};

}  // namespace plumb::model

#pragma once

#include "sizing/decrease/keeper_step.hpp"

namespace plumb::sizing {

/// Counts each pod's restarts and time not Ready, for the trial or for the other pods.
class TroubleCounter {
 public:
  /// Counts what has happened since the last call. The first call catches up with a stored trial.
  void observe(const KeeperStep& step);

  /// For one reading of a container's CPU.
  static void count_reading(const KeeperStep& step, const kube::Pod& pod, int pinned_readings);

  /// The pods that run at the trial's size, and those of them that are Ready.
  std::int64_t trial_pods() const { return std::ranges::count_if(pods_, &Watched::runs_in_trial); }
  bool has_unready_trial_pod() const;

 private:
  enum class Group : std::uint8_t {
    control,
    trial,
    /// It still has a size that was rolled back, so its trouble is not usual.
    none,
  };

  struct Watched {
    /// A hash of its UID.
    PodId id{};
    Time counted_until;
    /// It is starting until then.
    Time excused_until;
    std::int32_t restarts = 0;
    /// A hash of its requests and limits.
    std::uint32_t size = 0;
    /// Restarts that a resize is expected to cause.
    std::uint8_t forgiven = 0;
    Group group = Group::control;
    bool is_running = false;
    bool is_ready = false;

    bool runs_in_trial() const { return is_running && group == Group::trial; }
  };

  static Group group_of(const kube::Pod& pod, const kube::SizeRecord& record);
  static Watched look_at(const kube::Pod& pod, const KeeperStep& step);
  static void count(const KeeperStep& step, Group group, const kube::Trouble& trouble);
  static void compare(const Watched& before, Watched& after, const kube::Pod& pod,
                      const KeeperStep& step);
  void resume(const KeeperStep& step);
  void count_time(const KeeperStep& step) const;
  void store_trial_pods(const KeeperStep& step) const;

  /// Ordered by `id`.
  std::vector<Watched> pods_;
  bool has_resumed_ = false;
};

/// For a first record: what the pods' restart counts say about the last day.
kube::Trouble trouble_so_far(const VpaView& view, Time now);

/// How long the pods usually take from their start until they are Ready.
Duration usual_startup(const VpaView& view);

}  // namespace plumb::sizing

#include "config/flag_groups.hpp"

namespace plumb {
namespace {

class HistoryFlags final : public FlagGroup {
 public:
  HistoryFlags(flags::FlagSet& flags, const Command& command) {
    flags.group("History");
    flags.add("storage", storage_,
              "Where usage history is loaded from: checkpoint or prometheus. With prometheus, "
              "checkpoints hold only the state of decreases and proportional rules");
    add_duration(flags, "checkpoints-timeout", checkpoints_.time_per_interval, 0s,
                 "Time allowed for writing checkpoints in each --recommender-interval");
    flags
        .add("min-checkpoints", checkpoints_.least_per_interval,
             "Minimum number of VPAs to checkpoint in each interval, even after "
             "--checkpoints-timeout")
        .at_least(0);
    add_duration(flags, "checkpoints-gc-interval", checkpoints_.sweep_interval, 10ms,
                 "The checkpoints of a deleted VPA are deleted within this time after "
                 "--checkpoints-retention ends");
    if (command.is_all_in_one()) checkpoints_.orphans_kept_for = usual_checkpoint_retention;
    add_duration(
        flags, "checkpoints-retention", checkpoints_.orphans_kept_for, 0s,
        "How long to keep the checkpoints of a deleted VPA, so that a new VPA for the same "
        "workload can use them. With --sizing-policies, the default is 24h");
    add_duration(flags, "shutdown-save-timeout", shutdown_save_time_, 1ms,
                 "Maximum time that the leader spends writing checkpoints at shutdown");
  }

  Result<> apply(const flags::FlagSet&, const Host&, Options& options) override {
    options.settings.shutdown_save_time = shutdown_save_time_;
    options.settings.recommender->checkpoints = checkpoints_;
    options.settings.recommender->rules.saves_history = storage_ != "prometheus";
    if (!storage_.empty() && storage_ != "checkpoint" && storage_ != "prometheus") {
      options.usage_problems.push_back(
          {fmt::format(R"(--storage: must be one of "checkpoint", "prometheus", not {:?})",
                       storage_),
           "checkpoint is used"});
    }
    return {};
  }

 private:
  std::string storage_;
  CheckpointSettings checkpoints_;
  Duration shutdown_save_time_ = Settings{}.shutdown_save_time;
};

}  // namespace

FlagGroupPtr declare_history_flags(flags::FlagSet& flags, const Command& command) {
  return std::make_unique<HistoryFlags>(flags, command);
}

}  // namespace plumb

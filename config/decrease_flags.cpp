#include "config/flag_groups.hpp"

namespace plumb {
namespace {

class DecreaseFlags final : public FlagGroup {
 public:
  DecreaseFlags(flags::FlagSet& flags, const Command& command) {
    flags.group("Decreases");
    add_duration(flags, "min-history", rules_.min_history, 0s,
                 "Lower no request or limit until the container has been watched for this long. 0s "
                 "turns this off");
    if (!command.is_all_in_one()) return;
    add_duration(flags, "trial-duration", rules_.trial_duration, 0s,
                 "Try a decrease of 10% or more on one pod in ten for this long, before the other "
                 "pods get it. 0s turns trials off");
  }

  Result<> apply(const flags::FlagSet&, const Host&, Options& options) override {
    options.settings.decreases = rules_;
    return {};
  }

 private:
  sizing::DecreaseRules rules_;
};

}  // namespace

FlagGroupPtr declare_decrease_flags(flags::FlagSet& flags, const Command& command) {
  return std::make_unique<DecreaseFlags>(flags, command);
}

}  // namespace plumb

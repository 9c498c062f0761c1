#include "config/flag_groups.hpp"

namespace plumb {
namespace {

class PolicyFlags final : public FlagGroup {
 public:
  PolicyFlags(flags::FlagSet& flags, const Command& command) : is_on_(command.is_all_in_one()) {
    flags.group("Policies");
    flags.add("sizing-policies", is_on_,
              "Write a VPA for each workload that a SizingPolicy covers. Only the recommender "
              "named default does");
  }

  Result<> apply(const flags::FlagSet& flags, const Host&, Options& options) override {
    const bool is_default = options.settings.scope.recommender == sizing::default_recommender;
    if (is_on_ && !is_default && flags.was_set("sizing-policies"))
      return fail("--sizing-policies needs --recommender-name=default");
    options.settings.applies_policies = is_on_ && is_default;
    // Or a policy that is deleted and applied again would lose its history.
    if (options.settings.applies_policies && !flags.was_set("checkpoints-retention"))
      options.settings.recommender->checkpoints.orphans_kept_for = usual_checkpoint_retention;
    return {};
  }

 private:
  bool is_on_;
};

}  // namespace

FlagGroupPtr declare_policy_flags(flags::FlagSet& flags, const Command& command) {
  return std::make_unique<PolicyFlags>(flags, command);
}

}  // namespace plumb

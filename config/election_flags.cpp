#include "config/flag_groups.hpp"

namespace plumb {
namespace {

class ElectionFlags final : public FlagGroup {
 public:
  ElectionFlags(flags::FlagSet& flags, const Command& command)
      : is_all_in_one_(command.is_all_in_one()),
        elects_(is_all_in_one_),
        name_(command.lease),
        namespace_(is_all_in_one_ ? "" : "kube-system") {
    flags.group(std::string{election_heading});
    flags.add("leader-elect", elects_,
              "Elect a leader through a Lease. The other replicas are standbys");
    flags
        .add(
            "leader-elect-lease-duration", election_.lease_duration,
            "How long a standby waits after the last renewal that it saw before it takes the Lease")
        .at_least(1s)
        .at_most(longest_flag_duration);
    flags
        .add("leader-elect-renew-deadline", election_.renew_deadline,
             "How long the leader may keep writing after it last renewed the Lease")
        .above(0s);
    add_duration(flags, "leader-elect-retry-period", election_.retry_period, 10ms,
                 "Time between renewals of the Lease");
    flags.add("leader-elect-resource-lock", lock_, "The kind of lock").one_of({"leases"});
    flags.add("leader-elect-resource-name", name_,
              is_all_in_one_
                  ? "Name of the Lease. With --recommender-name=NAME, the default is plumb-NAME"
                  : "Name of the Lease");
    flags.add("leader-elect-resource-namespace", namespace_,
              is_all_in_one_ ? "Namespace of the Lease. If empty, $NAMESPACE, then the pod's "
                               "namespace, then kube-system"
                             : "Namespace of the Lease");
  }

  Result<> apply(const flags::FlagSet& flags, const Host& host, Options& options) override {
    auto& settings = options.settings;
    settings.scope.is_self_contained =
        is_all_in_one_ && settings.scope.recommender != sizing::default_recommender;
    if (!elects_) return {};
    // A Lease holds whole seconds.
    if (election_.renew_deadline >=
        std::chrono::floor<std::chrono::seconds>(election_.lease_duration)) {
      return fail(
          "--leader-elect-renew-deadline must be shorter than --leader-elect-lease-duration in "
          "whole seconds");
    }
    if (election_.renew_deadline * 5 <= election_.retry_period * 6) {
      return fail(
          "--leader-elect-renew-deadline must be more than 1.2 times --leader-elect-retry-period");
    }
    if (settings.scope.is_self_contained && !flags.was_set("leader-elect-resource-name")) {
      name_ = fmt::format("{}-{}", name_, settings.scope.recommender);
    }
    if (name_.empty()) return fail("--leader-elect-resource-name must not be empty");
    election_.lease = {namespace_.empty() ? settings.own_namespace : Name{namespace_}, Name{name_}};
    election_.identity = fmt::format("{}_{}", host.name, host.uuid);
    settings.election = election_;
    if (settings.webhook && settings.webhook->yields_to_other_installations())
      settings.webhook->configuration->installation = settings.installation();
    return {};
  }

 private:
  bool is_all_in_one_;
  bool elects_;
  std::string lock_ = "leases";
  std::string name_;
  std::string namespace_;
  ElectionSettings election_;
};

}  // namespace

FlagGroupPtr declare_election_flags(flags::FlagSet& flags, const Command& command) {
  return std::make_unique<ElectionFlags>(flags, command);
}

}  // namespace plumb

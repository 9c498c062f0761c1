#include "config/flag_groups.hpp"

namespace plumb {
namespace {

/// The webhook and the updater each have flags for the one Lease that they share.
class StatusLeaseFlags final : public FlagGroup {
 public:
  StatusLeaseFlags(flags::FlagSet& flags, const Command& command) : command_(command) {
    if (!command.admits && !command.updates) return;
    flags.group(fmt::format("{} status Lease", webhook_heading));
    if (command.admits) {
      flags.add("status-lease-name", name_.renewed,
                "The Lease that the webhook renews while it can serve");
      flags.add("status-lease-namespace", namespace_.renewed,
                "The namespace of the Lease that the webhook renews. If empty, $NAMESPACE");
      flags
          .add("status-lease-update-interval", renewal_,
               "Time between renewals of the webhook's Lease")
          .above(0s)
          .at_most(longest_flag_duration);
    }
    if (!command.updates) return;
    flags.add("admission-controller-status-lease-name", name_.read,
              "The Lease that the updater reads. In plumb run, this flag and --status-lease-name "
              "set the same value");
    flags.add("admission-controller-status-lease-namespace", namespace_.read,
              "The namespace of the Lease that the updater reads. If empty, $NAMESPACE. In plumb "
              "run, this flag and --status-lease-namespace set the same value");
    flags
        .add("admission-controller-status-lease-timeout", timeout_,
             "Evictions stop when the webhook has not renewed its Lease for this long")
        .above(0s)
        .at_most(longest_flag_duration);
  }

  Result<> apply(const flags::FlagSet& flags, const Host&, Options& options) override {
    auto& settings = options.settings;
    const auto name = common_value(flags, "name", name_);
    if (!name) return fail(name.error());
    if (name->empty()) return fail("--{}-name must not be empty", own_prefix());
    const auto ns = common_value(flags, "namespace", namespace_);
    if (!ns) return fail(ns.error());
    if (command_.is_all_in_one() && !settings.is_dry_run && settings.updater->needs_webhook_lease &&
        timeout_ <= renewal_) {
      return fail("--{}-timeout must be longer than --{}-update-interval", reader, renewer);
    }
    settings.webhook_lease = {ns->empty() ? settings.own_namespace : Name{*ns}, Name{*name}};
    settings.webhook_lease_renewal = renewal_;
    settings.webhook_lease_timeout = timeout_;
    return {};
  }

 private:
  static constexpr std::string_view renewer = "status-lease";
  static constexpr std::string_view reader = "admission-controller-status-lease";

  struct Pair {
    std::string renewed;
    std::string read = renewed;
  };

  std::string_view own_prefix() const { return command_.admits ? renewer : reader; }

  Result<std::string> common_value(const flags::FlagSet& flags, std::string_view part,
                                   const Pair& values) const {
    if (!command_.updates || !flags.was_set(fmt::format("{}-{}", reader, part)))
      return values.renewed;
    if (command_.admits && flags.was_set(fmt::format("{}-{}", renewer, part)) &&
        values.renewed != values.read) {
      return fail("--{1}-{0} and --{2}-{0} differ, so the updater would never see its own webhook",
                  part, renewer, reader);
    }
    return values.read;
  }

  Command command_;
  Pair name_{Settings{}.webhook_lease.name.str()};
  Pair namespace_;
  Duration renewal_ = Settings{}.webhook_lease_renewal;
  Duration timeout_ = Settings{}.webhook_lease_timeout;
};

}  // namespace

FlagGroupPtr declare_status_lease_flags(flags::FlagSet& flags, const Command& command) {
  return std::make_unique<StatusLeaseFlags>(flags, command);
}

}  // namespace plumb

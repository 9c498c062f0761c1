#include "config/flag_groups.hpp"
#include "kube/base/valid_names.hpp"
#include "kube/client/read_file.hpp"

namespace plumb {
namespace {

using flags::FlagValue;

std::vector<Name> namespaces_in(std::string_view list) {
  std::vector<Name> names;
  for (const auto ns : kube::split(list, ",")) {
    if (!kube::trim(ns).empty()) names.emplace_back(kube::trim(ns));
  }
  return names;
}

/// A pattern such as `kube-*`, or a list with spaces for commas, would match no namespace.
void check_namespaces(const sizing::Scope& scope, std::vector<UsageProblem>& usage_problems) {
  for (const auto& [flag, names] :
       {std::pair{"vpa-object-namespace", std::vector{scope.only_namespace}},
        {"vpa-object-namespaces", scope.listed_namespaces},
        {"ignored-vpa-object-namespaces", scope.ignored_namespaces}}) {
    for (const auto& ns : names) {
      if (ns.empty() || kube::is_namespace_name(ns.view())) continue;
      usage_problems.push_back(
          {fmt::format("--{}: {:?} is not a namespace's name", flag, ns.view()),
           "it matches no namespace"});
    }
  }
}

class CommonFlags final : public FlagGroup {
 public:
  CommonFlags(flags::FlagSet& flags, const Command& command)
      : is_all_in_one_(command.is_all_in_one()), address_(command.address) {
    flags.group("Cluster");
    flags.add("kubeconfig", kubeconfig_,
              "Path of a kubeconfig. If empty, the pod's service account is used, unless "
              "KUBECONFIG is set");
    api_.may_rise = is_all_in_one_;
    flags.add_custom("kube-api-qps", "NUMBER", is_all_in_one_ ? "auto" : "50",
                     "Maximum requests per second to the API server, not counting Leases and "
                     "watches. auto starts at 50, and rises while the API server keeps up. A "
                     "negative value means no limit",
                     [this](std::string_view text) { return read_rate(text); });
    flags
        .add("kube-api-burst", api_.burst,
             "Number of requests that may exceed --kube-api-qps in a burst")
        .at_least(1);
    flags.add("vpa-object-namespace", only_namespace_, "The only namespace to work in");
    flags.add("vpa-object-namespaces", listed_namespaces_,
              "The only namespaces to work in, separated by commas. Plumb still needs RBAC "
              "permission to list and watch in all namespaces");
    flags.add("ignored-vpa-object-namespaces", ignored_namespaces_,
              "Namespaces to ignore, separated by commas");
    flags.add_custom("feature-gates", "GATE=BOOL,...", "",
                     "Features to turn on or off, such as InPlace=true. The gates are "
                     "CPUStartupBoost, InPlace, PerVPAConfig, AllAlpha and AllBeta",
                     [this](std::string_view text) { return read_gates(text); });

    flags.add("native-sidecars", native_sidecars_,
              "Size native sidecars even if no container policy names them");

    flags.group("Operation");
    if (is_all_in_one_) {
      flags.add("dry-run", is_dry_run_,
                "Write nothing, hold no Lease and serve no webhook. Log the evictions and resizes "
                "that Plumb would make, and each target that differs from the VPA's status");
    }
    flags.add("address", address_, "The address on which to serve metrics and health probes");
    flags
        .add("v", verbosity_,
             "Log verbosity. Level 2 adds details about each VPA, and level 6 adds every API "
             "request")
        .at_least(0);
    if (command.lease.empty()) return;
    flags.add("allow-fault-injection", allows_faults_,
              "For testing: let the annotation plumb.vpa/inject-fault crash a VPA's actor");
  }

  Result<> apply(const flags::FlagSet& flags, const Host& host, Options& options) override {
    const auto listed = namespaces_in(listed_namespaces_);
    if (listed.empty() && flags.was_set("vpa-object-namespaces"))
      return fail(
          "--vpa-object-namespaces names no namespace; omit the flag to work in all namespaces");
    const std::array unset{only_namespace_.empty(), listed.empty(), ignored_namespaces_.empty()};
    if (std::ranges::count(unset, false) > 1) {
      return fail(
          "--vpa-object-namespace, --vpa-object-namespaces and --ignored-vpa-object-namespaces "
          "exclude each other");
    }
    const auto address = ListenAddress::parse(address_);
    if (!address) return fail("--address: {}", address.error().message);

    options.address = *address;
    options.verbosity = verbosity_;
    options.cluster = {.kubeconfig = kubeconfig_,
                       .search = !host.process.variable("KUBECONFIG").empty()};
    auto& settings = options.settings;
    settings.api = api_;
    settings.scope.only_namespace = Name{only_namespace_};
    settings.scope.listed_namespaces = listed;
    settings.scope.ignored_namespaces = namespaces_in(ignored_namespaces_);
    check_namespaces(settings.scope, options.usage_problems);
    settings.gates = {is_on("CPUStartupBoost"), is_on("InPlace"), is_on("PerVPAConfig"),
                      native_sidecars_};
    settings.is_dry_run = is_dry_run_;
    settings.own_namespace = own_namespace(host);
    settings.host_name = host.name;
    settings.allows_fault_injection = allows_faults_;
    return {};
  }

 private:
  Result<> read_rate(std::string_view text) {
    api_.may_rise = text == "auto";
    const auto rate =
        api_.may_rise ? ApiSettings{}.requests_per_second : FlagValue<double>::parse(text);
    if (!rate) return fail("{:?} is neither a number nor auto", text);
    if (*rate == 0) return fail("it must not be 0; a negative value means no limit");
    api_.requests_per_second = *rate;
    return {};
  }

  Result<> read_gates(std::string_view text) {
    constexpr std::array<std::string_view, 5> known{"CPUStartupBoost", "InPlace", "PerVPAConfig",
                                                    "AllAlpha", "AllBeta"};
    for (const auto item : kube::split(text, ",")) {
      if (kube::trim(item).empty()) continue;
      const auto sides = kube::split(item, "=");
      const auto name = kube::trim(sides.front());
      if (std::ranges::count(known, name) == 0) {
        return fail("{:?} is not one of {}", name, fmt::join(known, ", "));
      }
      const auto value =
          sides.size() == 2 ? FlagValue<bool>::parse(kube::trim(sides[1])) : std::nullopt;
      if (!value) return fail("{} needs =true or =false", name);
      gates_[std::string{name}] = *value;
    }
    return {};
  }

  /// All gates are alpha.
  bool is_on(const std::string& gate) const {
    const auto found = gates_.find(gates_.contains(gate) ? gate : "AllAlpha");
    return found != gates_.end() && found->second;
  }

  /// A single role must use the same namespace as upstream's other containers. Those never read the
  /// service account's namespace file.
  Name own_namespace(const Host& host) const {
    auto ns = host.process.variable("NAMESPACE");
    if (ns.empty() && is_all_in_one_) {
      ns = kube::read_file(host.process.service_account_folder + "/namespace").value_or("");
    }
    return Name{kube::trim(ns).empty() ? "kube-system" : kube::trim(ns)};
  }

  bool is_all_in_one_;
  std::string kubeconfig_;
  ApiSettings api_;
  std::string only_namespace_;
  std::string listed_namespaces_;
  std::string ignored_namespaces_;
  std::map<std::string, bool> gates_;
  std::string address_;
  std::int64_t verbosity_ = 4;
  bool allows_faults_ = false;
  bool native_sidecars_ = false;
  bool is_dry_run_ = false;
};

}  // namespace

FlagGroupPtr declare_common_flags(flags::FlagSet& flags, const Command& command) {
  return std::make_unique<CommonFlags>(flags, command);
}

void declare_ignored_flags(flags::FlagSet& flags) {
  constexpr std::string_view one_log = "Plumb always logs JSON lines to stderr";
  flags.group("Upstream flags that have no effect");
  flags.add_ignored("profiling", "false", true, "there is no Go runtime to profile; use perf");
  for (const auto* name : {"logtostderr", "legacy-stderr-threshold-behavior"}) {
    flags.add_ignored(name, "true", true, one_log);
  }
  for (const auto* name :
       {"alsologtostderr", "add-dir-header", "one-output", "skip-headers", "skip-log-headers"}) {
    flags.add_ignored(name, "false", true, one_log);
  }
  for (const auto& [name, usual] : {std::pair{"stderrthreshold", "info"},
                                    {"alsologtostderrthreshold", "info"},
                                    {"vmodule", ""},
                                    {"log-backtrace-at", ":0"},
                                    {"log-dir", ""},
                                    {"log-file", ""},
                                    {"log-file-max-size", "1800"}}) {
    flags.add_ignored(name, usual, false, one_log);
  }
}

}  // namespace plumb

#include "cli/explain/explain.hpp"

#include <nlohmann/json.hpp>

#include "cli/common/controller_flags.hpp"
#include "cli/common/kubectl_flags.hpp"
#include "cli/explain/gather.hpp"
#include "cli/explain/listing.hpp"
#include "cli/explain/past_usage.hpp"
#include "kube/client/clock.hpp"

namespace plumb::cli {
namespace {

class ExplainTask final : public Task {
 public:
  explicit ExplainTask(flags::FlagSet& flags)
      : cluster_(flags, ClusterFlags::Namespaces::one), controller_(flags) {
    add_output_flag(flags, output_);
    past_.emplace(flags);
  }

  Result<Exit> run(const Invocation& call) override {
    if (const auto checked = cluster_.check(); !checked)
      return call.misused(checked.error().message);
    if (const auto checked = past_->check(call.flags); !checked)
      return call.misused(checked.error().message);
    if (call.arguments.empty()) return list(call);
    const auto arg = ResourceArg::parse(call.arguments);
    if (!arg) return call.misused(arg.error().message);
    const auto settings_with = [&](const sizing::StatedFlags& stated) {
      auto settings = controller_.settings_with_open_gates(call.flags, call.host, stated);
      // Only the controller knows, and its condition says so if the flag is missing.
      if (settings) settings->allows_fault_injection = true;
      return settings;
    };
    auto settings = settings_with({});
    if (!settings) return call.misused(settings.error().message);

    auto cluster = cluster_.connect(call.host.process, call.console);
    if (!cluster) return fail(cluster.error());
    auto inputs = explain::gather(cluster->api, call.console, *arg, cluster->ns,
                                  settings->vpa_flags(), kube::system_clock().now());
    if (!inputs) return fail(inputs.error());
    settings = settings_with(sizing::flags_in(inputs->view->vpa->status));
    inputs->view = with_flags(*inputs->view, settings->vpa_flags());
    if (explain::PastUsageSource::is_asked_for(call.flags)) {
      auto past = past_->read(call, *inputs);
      if (!past) return fail(past.error());
      inputs->past_usage = std::move(*past);
    }
    const auto explanation = explain::explain(std::move(*inputs), *settings);
    const bool is_complete = is_complete_despite(explanation.gaps);
    if (output_ == "json") {
      call.console.json(explain::as_json(explanation));
    } else {
      explain::print_text(explanation, call.console);
      if (!is_complete) print_incompleteness(call.console);
    }
    return is_complete ? Exit::success : Exit::failure;
  }

 private:
  Result<Exit> list(const Invocation& call) {
    for (const auto& flag : call.flags.describe()) {
      constexpr auto for_lists =
          std::to_array<std::string_view>({"namespace", "context", "kubeconfig", "as", "output"});
      if (call.flags.was_set(flag.name) && std::ranges::count(for_lists, flag.name) == 0)
        return call.misused(fmt::format("--{} needs the name of a VPA", flag.name));
    }
    auto cluster = cluster_.connect(call.host.process, call.console);
    if (!cluster) return fail(cluster.error());
    return explain::print_listing(*cluster, call.console, output_ == "json",
                                  kube::system_clock().now())
        .map([] { return Exit::success; });
  }

  ClusterFlags cluster_;
  ControllerFlags controller_;
  std::string output_;
  /// Made last, so that its flags are listed last.
  std::optional<explain::PastUsageSource> past_;
};

}  // namespace

Subcommand explain_command() {
  return {
      .name = "explain",
      .summary = "Show how a recommendation came about, and what happens next to each pod",
      .description =
          "NAME is a VPA, and KIND/NAME a workload or a pod. Without a name, it lists the VPAs. "
          "You need only get and list "
          "permissions in that namespace. The command uses the flags that the controller runs "
          "with. "
          "To try others, give it the flags of plumb run for estimation, safeguards and updates.",
      .arguments = {"[NAME | KIND/NAME]", 0, 2},
      .examples = {{"A VPA in the context's namespace", "explain hamster"},
                   {"Why is this pod not evicted?", "explain pod/web-5d9c7b-x7k2p -n shop"},
                   {"What would other flags change?",
                    "explain deployment/web --recommendation-margin-fraction=0.3 --min-replicas=1"},
                   {"A proportional rule for an add-on, from its past",
                    "explain karpenter -n kube-system --prometheus-address=http://localhost:9090"},
                   {"Only the reasons why updates are held", "explain web -o json | jq .holds"}},
      .make = make_task<ExplainTask>};
}

}  // namespace plumb::cli

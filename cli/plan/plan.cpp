#include "cli/plan/plan.hpp"

#include <nlohmann/json.hpp>

#include "cli/common/component.hpp"
#include "cli/common/controller_flags.hpp"
#include "cli/common/kubectl_flags.hpp"
#include "cli/plan/policy_files.hpp"
#include "cli/plan/preview.hpp"
#include "kube/base/json.hpp"
#include "kube/client/clock.hpp"
#include "kube/client/read_file.hpp"

namespace plumb::cli {
namespace plan {
namespace {

void add_installations(const kube::Json& deployment, std::vector<Settings>& installations) {
  for (const auto& component : components_in(deployment)) {
    if (component.is_plumb && component.settings().applies_policies)
      installations.push_back(component.settings());
  }
}

/// Returns what the user should know.
Result<std::vector<std::string>> read_stored_policies(Api& api, PreviewInputs& inputs) {
  const auto& kind = kube::kinds::sizing_policy;
  const auto listed = api.list({&kind}, [&](const kube::Json& item) {
    inputs.from_cluster.push_back(
        std::make_shared<const kube::SizingPolicy>(kube::decode_sizing_policy(item)));
  });
  if (listed) return {};
  if (listed.error().is_fatal()) return fail("{}", listed.error().message);
  if (listed.error().response.is_not_found()) return std::vector{listed.error().message};
  inputs.snapshot.gaps.push_back(
      Gap::of(kind, listed.error(), "the cluster's policies are left out"));
  return {};
}

Result<Preview> read_preview(Cluster& cluster, Console& console, const Settings& settings,
                             std::vector<kube::SizingPolicyPtr> from_files) {
  namespace kinds = kube::kinds;
  std::vector<Settings> installations;
  SnapshotRequest request{.ns = cluster.ns, .flags = settings.vpa_flags()};
  // The room on nodes depends on the pods of every namespace.
  if (!cluster.ns.empty()) request.skipped = {&kinds::node};
  request.on_object = [&](const kube::Kind& kind, const kube::Object&, const kube::Json& json) {
    if (&kind == &kinds::deployment) add_installations(json, installations);
  };
  auto snapshot = take_snapshot(cluster.api, console, request);
  if (!snapshot) return fail(snapshot.error());
  for (const auto* const needed : {&kinds::name_space, &kinds::vpa}) {
    const auto* const gap = snapshot->gap_in(*needed);
    // Before Plumb is installed, the cluster may lack the CRD of VPAs too.
    if (gap && (gap->missing || needed != &kinds::vpa)) return fail("{}", gap->problem);
  }
  for (auto& gap : snapshot->gaps) gap.is_dispensable &= !gap.is_in_workloads();

  PreviewInputs inputs{std::move(*snapshot),
                       std::move(from_files),
                       {},
                       std::move(installations),
                       kube::system_clock().now()};
  auto notes = read_stored_policies(cluster.api, inputs);
  if (!notes) return fail(notes.error());
  if (inputs.installations.empty()) {
    inputs.installations.emplace_back(settings).own_namespace = Name{"plumb"};
    if (cluster.ns.empty()) {
      notes->emplace_back(
          "no Deployment of Plumb that applies policies was found, so one in the "
          "namespace plumb is assumed");
    }
  }
  auto result = preview(std::move(inputs), settings.recommender->rules);
  if (result) result->notes.insert(result->notes.end(), notes->begin(), notes->end());
  return result;
}

class PlanTask final : public Task {
 public:
  explicit PlanTask(flags::FlagSet& flags)
      : cluster_(flags, ClusterFlags::Namespaces::one, "Only this namespace. If empty, all"),
        controller_(flags) {
    const auto add_file = [this](std::string_view file) {
      files_.emplace_back(file);
      return Result<>{};
    };
    flags
        .add_custom("filename", "FILE", "",
                    "A file with SizingPolicies. Repeat it for more. - means standard input",
                    add_file)
        .letter('f');
    add_output_flag(flags, output_);
  }

  Result<Exit> run(const Invocation& call) override {
    if (const auto checked = cluster_.check(); !checked)
      return call.misused(checked.error().message);
    if (files_.empty()) return call.misused("name a file with -f");
    const auto settings = controller_.settings_with_open_gates(call.flags, call.host);
    if (!settings) return call.misused(settings.error().message);

    auto files = read_files(settings->vpa_flags());
    for (const auto& error : files.errors) call.console.complain(error.message);
    if (!files.errors.empty()) return Exit::failure;

    auto cluster = cluster_.connect(call.host.process, call.console);
    if (!cluster) return fail(cluster.error());
    if (!cluster_.names_namespace()) cluster->ns = {};
    const auto preview = read_preview(*cluster, call.console, *settings, std::move(files.policies));
    if (!preview) return fail(preview.error());
    const bool is_complete = is_complete_despite(preview->gaps);
    if (output_ == "json") {
      call.console.json(as_json(*preview));
    } else {
      print_text(*preview, call.console);
      if (!is_complete) print_incompleteness(call.console);
    }
    for (const auto& sentence : sentences_on(preview->gaps)) call.console.complain(sentence);
    return is_complete ? Exit::success : Exit::failure;
  }

 private:
  PolicyFiles read_files(const sizing::VpaFlags& flags) const {
    constexpr std::size_t largest = std::size_t{8} << 20;
    PolicyFiles files{flags};
    for (const auto& file : files_) {
      const bool is_stdin = file == "-";
      if (const auto text = kube::read_file(is_stdin ? "/dev/stdin" : file, largest)) {
        files.add(is_stdin ? "standard input" : file, *text);
      } else {
        files.errors.push_back(text.error());
      }
    }
    return files;
  }

  ClusterFlags cluster_;
  ControllerFlags controller_;
  std::vector<std::string> files_;
  std::string output_;
};

}  // namespace
}  // namespace plan

Subcommand plan_command() {
  return {
      .name = "plan",
      .summary = "Preview which workloads a SizingPolicy would cover, and how their sizes change",
      .description =
          "It changes nothing. The policies in the files are added to those in the cluster, and "
          "replace those with the same name. Sizes are shown where a VPA has saved history. The "
          "command assumes the defaults of plumb run, and accepts its flags for estimation, "
          "safeguards and updates. The exit status is 1 for a bad policy or an incomplete preview.",
      .examples = {{"Before you apply a policy", "plan -f policy.yaml"},
                   {"Only one namespace", "plan -f policy.yaml -n shop"},
                   {"The workloads that have a hand-written VPA",
                    "plan -f policy.yaml -o json | jq '.workloads[] | select(.coverage == "
                    "\"HandWrittenVpa\")'"}},
      .make = make_task<plan::PlanTask>};
}

}  // namespace plumb::cli

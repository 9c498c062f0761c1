#include "tests/chaos/tenants.hpp"

#include "kube/api/encode.hpp"
#include "kube/api/policy_vpa.hpp"

namespace plumb::chaos {
namespace {

using sandbox::Document;
using sandbox::field;
namespace kinds = kube::kinds;

e2e::Workload workload_named(std::string name) {
  return {.name = std::move(name), .replicas = 4, .usage = e2e::steady_usage, .ready_after = "1s"};
}

const e2e::Workload pinned = workload_named("pinned");
const e2e::Workload covered = workload_named("covered");
const e2e::Workload scaled = workload_named("scaled");

kube::ObjectKey policy_key() { return {.name = Name{"chaos"}}; }

Name policy_vpa_name() {
  return kube::policy_vpa_name({.kind = Name{kinds::deployment.name}, .name = Name{covered.name}});
}

}  // namespace

Tenants::Tenants(const e2e::Scenario& scenario, std::string plumb, std::mt19937_64& random)
    : scenario_(scenario), plumb_(std::move(plumb)), random_(random) {
  for (const auto& [workload, mode] : {std::pair{workload_named("evicted"), "Recreate"},
                                       {workload_named("resized"), "InPlaceOrRecreate"},
                                       {workload_named("observed"), "Off"},
                                       {pinned, "InPlaceOrRecreate"},
                                       {scaled, "InPlaceOrRecreate"}}) {
    scenario.deploy(workload);
    scenario.autoscale(workload, {mode});
    if (workload.name != scaled.name) fixed_.push_back(workload);
  }
  scenario.create(kinds::hpa,
                  {{"metadata", {{"name", scaled.name}}},
                   {"spec",
                    {{"scaleTargetRef", autoscaler_object(scaled, {})["spec"]["targetRef"]},
                     {"minReplicas", 2},
                     {"maxReplicas", 8}}}});
  scenario.deploy(fixed_.emplace_back(covered));
  auto policy = kube::new_object(kinds::sizing_policy, policy_key());
  policy["spec"]["updatePolicy"]["updateMode"] = "InPlaceOrRecreate";
  scenario.admin().create(kinds::sizing_policy.path(), policy);
}

void Tenants::act() {
  for (const auto& workload : fixed_) {
    const auto millicores = 100U << below(6);
    scenario_.set_usage(workload, fmt::format("cpu={}m,memory={}Mi", millicores, 300 + below(900)));
  }
  scenario_.set_usage(scaled, fmt::format("demand={}m,memory=500Mi", 400U << below(4)));
  constexpr std::array deeds{&Tenants::pin_or_unpin, &Tenants::edit_policy,
                             &Tenants::delete_policy_vpa};
  if (const auto choice = below(2 * deeds.size()); choice < deeds.size())
    (this->*deeds.at(choice))();
}

void Tenants::await_effect() {
  if (await_effect_) std::exchange(await_effect_, {})();
}

void Tenants::run_plumb(std::vector<std::string> arguments) const {
  const auto& cluster = scenario_.cluster();
  arguments.push_back("--namespace=" + scenario_.ns().str());
  sandbox::run({.program = plumb_,
                .arguments = std::move(arguments),
                .environment = {{"KUBECONFIG", cluster.control_plane.admin_kubeconfig()}},
                .output = cluster.scratch / "command.log"});
}

void Tenants::pin_or_unpin() {
  is_pinned_ = !is_pinned_;
  if (!is_pinned_) {
    run_plumb({"unpin", pinned.name});
    return;
  }
  const auto cpu = fmt::format("{}m", 200 + 100 * below(8));
  run_plumb({"pin", pinned.name, "--cpu=" + cpu, "--memory=1500Mi"});
  ++tally_["pins"];
  await_effect_ = [this, cpu] { scenario_.await_requests(pinned, cpu + "/1500Mi"); };
}

Document Tenants::policy_vpa() const {
  return scenario_.admin()
      .find(scenario_.path(kinds::vpa, policy_vpa_name().view()))
      .value_or(Document{});
}

void Tenants::edit_policy() {
  const std::string mode = below(2) == 0 ? "Recreate" : "InPlaceOrRecreate";
  scenario_.admin().patch(kinds::sizing_policy.path(policy_key()),
                          {{"spec", {{"updatePolicy", {{"updateMode", mode}}}}}});
  ++tally_["edits of the policy"];
  await_effect_ = [this, mode] {
    sandbox::wait_until("the policy's VPA has the mode " + mode, [&] {
      return field(policy_vpa(), "/spec/updatePolicy/updateMode") == mode;
    });
  };
}

void Tenants::delete_policy_vpa() {
  if (policy_vpa().is_null()) return;
  scenario_.admin().remove(scenario_.path(kinds::vpa, policy_vpa_name().view()));
  ++tally_["deletions of the policy's VPA"];
  await_effect_ = [this] {
    sandbox::wait_until("the policy's VPA is back, with a recommendation",
                        [&] { return !field(policy_vpa(), "/status/recommendation").is_null(); });
  };
}

std::string Tenants::summary(Referee& referee) const {
  auto tally = tally_;
  const auto events = scenario_.admin().get(kinds::event.path(scenario_.ns()));
  for (const std::string reason : {"TrialStarted", "TrialPassed", "SuccessfulRescale"}) {
    const auto count = std::ranges::count(
        events["items"], reason, [](const Document& event) { return event.value("reason", ""); });
    if (count == 0) referee.note("there has been no event " + reason);
    tally["events " + reason] = count;
  }
  std::vector<std::string> parts;
  parts.reserve(tally.size());
  for (const auto& [what, count] : tally) parts.push_back(fmt::format("{} {}", count, what));
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace plumb::chaos

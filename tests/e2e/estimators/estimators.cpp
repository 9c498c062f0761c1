#include "tests/e2e/estimators/estimators.hpp"

#include <csignal>

#include "tests/e2e/harness/surroundings.hpp"
#include "tests/e2e/suites/failover_drill.hpp"

namespace plumb::e2e {
namespace {

/// A recommender of its own, with an election of its own, for a workload with a week's checkpoint
/// as upstream writes it.
class EstimatorTrial {
 public:
  EstimatorTrial(Scenario& it, std::string_view estimator, sandbox::Flags flags = {})
      : it_(it), flags_(std::move(flags)) {
    flags_["recommender-name"] = flags_["vpa-object-namespace"] = it.ns().str();
    flags_["leader-elect"] = "true";
    flags_["leader-elect-resource-namespace"] = it.ns().str();
    allow_election();
    it.deploy(web);
    it.autoscale(web, {.mode = "Off", .recommender = it.ns().str()});
    it.create(kinds::checkpoint, checkpoint_object("web", "first", 7));
    if (!estimator.empty()) choose(estimator);
  }

  const Replica& start() const { return it_.start({Command::recommender, flags_}); }

  void choose(std::string_view estimator) const {
    it_.admin().patch(it_.path(kinds::vpa),
                      {{"metadata", {{"annotations", {{"plumb.vpa/estimator", estimator}}}}}});
  }

  Document checkpoint() const { return it_.admin().get(it_.path(kinds::checkpoint, "web-first")); }

  /// Empty if there is none.
  std::string saved_state() const {
    const auto state = field(checkpoint(), "/metadata/annotations/plumb.vpa~1adaptive");
    return state.is_string() ? state.get<std::string>() : "";
  }

  Amount figure(const std::string& name, Resource resource) const {
    return kube::amount_in(recommended(it_.vpa(), name), resource);
  }

  void await_adaptive_target() const {
    wait_until("the CPU target is above the usage and below the histogram's", [&] {
      const auto cpu = figure("target", Resource::cpu);
      return cpu >= Amount{500} && cpu < Amount{560};
    });
  }

  const Workload web{.replicas = 2, .containers = {{"100m/1Gi", "/1Gi"}}, .usage = steady_usage};

 private:
  void allow_election() const {
    constexpr kube::Kind role{"rbac.authorization.k8s.io", "v1", "roles", "Role"};
    it_.create(role, members(R"("metadata": {"name": "election"}, "rules": [
        {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"],
         "verbs": ["get", "list", "watch", "create", "update"]}])"));
    constexpr kube::Kind binding{"rbac.authorization.k8s.io", "v1", "rolebindings", "RoleBinding"};
    it_.create(binding, members(R"("metadata": {"name": "election"},
        "roleRef": {"kind": "Role", "name": "election"},
        "subjects": [{"kind": "ServiceAccount", "name": "vpa-recommender",
                      "namespace": "kube-system"}])"));
  }

  Scenario& it_;
  sandbox::Flags flags_;
};

void expect_explained(const Scenario& it, std::string_view words) {
  const sandbox::Process plumb{
      {.program = PLUMB_PROGRAM,
       .arguments = {"explain", "web", "-n", it.ns().str()},
       .environment = {{"KUBECONFIG", it.cluster().control_plane.admin_kubeconfig()}},
       .output = it.cluster().scratch / (it.ns().str() + "-explained")}};
  plumb.wait();
  const auto text = fmt::to_string(fmt::join(plumb.output(), "\n"));
  expect(text.find(words) != std::string::npos, "{:?} is not in {}", words, text);
}

void annotation_switches_the_estimator(Scenario& it) {
  const EstimatorTrial trial{it, "adaptive"};
  trial.start();
  trial.await_adaptive_target();
  wait_until("its state is saved", [&] { return !trial.saved_state().empty(); });
  expect(trial.saved_state().size() < 4096, "the state is too long: {}", trial.saved_state());
  expect_equal("the checkpoint's version", trial.checkpoint()["status"]["version"], "v3");
  expect_explained(it, "the adaptive estimator sees");

  trial.choose("clairvoyant");
  it.await_condition("UnknownEstimator", {"clairvoyant", "histogram"});
  it.await_target(steady_target);
  wait_until("the state is removed", [&] { return trial.saved_state().empty(); });

  trial.choose("adaptive");
  trial.await_adaptive_target();
  expect_equal("UnknownEstimator", condition_of(it.vpa(), "UnknownEstimator"), "");
}

void successor_keeps_the_held_target(Scenario& it) {
  const EstimatorTrial trial{it, "", {{"estimator", "adaptive"}}};
  const auto& leader = trial.start();
  trial.await_adaptive_target();
  const auto& standby = trial.start();

  constexpr Amount peak{std::int64_t{900} << 20};
  it.set_usage(trial.web, "cpu=500m,memory=900Mi");
  wait_until("the lower bound covers the overrun",
             [&] { return trial.figure("lowerBound", Resource::memory) >= peak; });
  it.set_usage(trial.web, steady_usage);
  const auto target = trial.figure("target", Resource::memory);
  const auto saved_target = [&] {
    return field(Document::parse(trial.saved_state(), nullptr, false), "/target/1");
  };
  wait_until("the move is saved", [&] { return saved_target() == target.value; });

  leader.process().signal(SIGKILL);
  leader.process().wait();
  await_request(standby, "has saved the history", {}, is_checkpoint_write);
  await_request(standby, "has saved it again", sandbox::now(), is_checkpoint_write);
  expect_equal("the saved target", saved_target(), target.value);
  expect_equal("the target", trial.figure("target", Resource::memory).value, target.value);
  trial.await_adaptive_target();
}

void oom_raises_the_lower_bound(Scenario& it) {
  const EstimatorTrial trial{it, "adaptive"};
  trial.start();
  trial.await_adaptive_target();
  it.set_usage(*it.pods(trial.web).front(), "cpu=500m,memory=2Gi");
  wait_until("the lower bound has the bump", [&] {
    return trial.figure("lowerBound", Resource::memory) >= Amount{std::int64_t{1228} << 20};
  });
}

}  // namespace

/// The adaptive estimator in `plumb recommender`, and `plumb replay` on a real Prometheus.
PLUMB_SUITE(estimators_suite) {
  Suite suite{.name = "Estimators"};
  suite.add("TheAnnotationSwitchesTheEstimatorBackAndForth", annotation_switches_the_estimator);
  suite.add("ASuccessorKeepsTheHeldTarget", successor_keeps_the_held_target);
  suite.add("AnOomRaisesTheLowerBoundAtOnce", oom_raises_the_lower_bound);
  add_replay_cases(suite);
  return suite;
}

}  // namespace plumb::e2e

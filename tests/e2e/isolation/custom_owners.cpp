#include "kube/api/encode.hpp"
#include "tests/e2e/isolation/isolation.hpp"

namespace plumb::e2e {
namespace {

constexpr kube::Kind aviary{"test.plumb.vpa", "v1", "aviaries", "Aviary"};

/// It has no scale subresource.
constexpr std::string_view aviary_definition = R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: aviaries.test.plumb.vpa}
spec:
  group: test.plumb.vpa
  scope: Namespaced
  names: {kind: Aviary, plural: aviaries}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
)";

void let_plumb_get_custom_kinds(const Scenario& it) {
  const auto ns = it.ns().str();
  const auto& control_plane = it.cluster().control_plane;
  control_plane.kubectl({"create", "role", "owners", "-n", ns, "--verb=get",
                         "--resource=flocks.test.plumb.vpa,aviaries.test.plumb.vpa"});
  control_plane.kubectl({"create", "rolebinding", "owners", "-n", ns, "--role=owners",
                         "--serviceaccount=kube-system:plumb"});
}

void chain_is_followed_where_rbac_allows(Scenario& it) {
  const Workload birds{.kind = &aviary, .replicas = 2, .usage = steady_usage};
  const auto top = it.create(aviary, kube::new_object(aviary, {.name = Name{birds.name}}));
  it.autoscale(birds, {.mode = "Initial"});
  it.await_condition("ConfigUnsupported", {"no pods just now", "no scale subresource"});

  auto middle = kube::new_object(flock, {.name = Name{"north"}});
  middle["spec"] = {{"replicas", 2}};
  const auto pod = pod_object(birds, it.create(flock, owned_by(middle, top)));
  it.create(kinds::pod, pod);
  it.await_condition("ConfigUnsupported", {"Flock/north", "get on flocks.test.plumb.vpa"});

  let_plumb_get_custom_kinds(it);
  it.await_target(steady_target);
  expect_equal("ConfigUnsupported", condition_of(it.vpa(), "ConfigUnsupported"), "");
  it.await_webhook_cache();
  expect_equal(
      "a new pod's requests",
      describe(size_in(field(it.create(kinds::pod, pod), "/spec/containers/0/resources/requests"))),
      steady_target);
}

void unreadable_owner_is_known_by_its_pods(Scenario& it) {
  const Workload birds{.kind = &aviary, .usage = steady_usage};
  auto owner = it.create(aviary, kube::new_object(aviary, {.name = Name{birds.name}}));
  it.autoscale(birds, {.mode = "Initial"});
  const auto first = it.create(kinds::pod, pod_object(birds, owner));
  it.await_target(steady_target);
  it.admin().remove(it.path(kinds::pod, first["metadata"]["name"].get<std::string>()));
  wait_until("its only pod is gone", [&] { return it.history().back().empty(); });
  it.await_webhook_cache();
  const auto requests_of_new_pod = [&] {
    const auto pod =
        it.admin().create(kinds::pod.path(it.ns()) + "?dryRun=All", pod_object(birds, owner));
    return describe(size_in(field(pod, "/spec/containers/0/resources/requests")));
  };
  expect_equal("a new pod's requests", requests_of_new_pod(), steady_target);
  owner["metadata"]["uid"] = "made-up";
  expect_equal("those under a made-up UID", requests_of_new_pod(), Sizes{}.requests);
}

void missing_is_told_from_idle(Scenario& it) {
  let_plumb_get_custom_kinds(it);
  const Workload birds{.kind = &aviary};
  it.autoscale(birds, {});
  it.await_condition("ConfigUnsupported", {"does not exist"});
  it.create(aviary, kube::new_object(aviary, {.name = Name{birds.name}}));
  wait_until("the VPA only lacks pods",
             [&] { return condition_of(it.vpa(), "ConfigUnsupported").empty(); });
  it.await_condition("NoPodsMatched");
}

}  // namespace

void add_custom_owner_cases(Suite& suite) {
  suite.prepare = [](Stage& stage) {
    install_flocks(stage);
    auto& cluster = stage.cluster;
    cluster.control_plane.apply({cluster.scratch.write("aviaries.yaml", aviary_definition)});
  };
  suite.add("AChainOfCustomOwnersIsFollowedWhereRbacAllows", chain_is_followed_where_rbac_allows);
  suite.add("AnUnreadableOwnerIsKnownByItsPods", unreadable_owner_is_known_by_its_pods);
  suite.add("AMissingCustomTargetIsToldFromAnIdleOne", missing_is_told_from_idle);
}

}  // namespace plumb::e2e

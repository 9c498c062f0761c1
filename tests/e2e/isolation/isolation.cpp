#include "tests/e2e/isolation/isolation.hpp"

namespace plumb::e2e {
namespace {

void deep_pod_is_read(Scenario& it) {
  const Workload web{.replicas = 1};
  const auto pod = it.deploy(web).front();
  it.autoscale(web, {.mode = "Off"});
  auto fields = Document::object();
  for (int depth = 0; depth < 300; ++depth) fields = {{"f:a", fields}};
  auto entry = members(R"("manager": "deep", "operation": "Apply", "apiVersion": "v1",
                          "fieldsType": "FieldsV1")");
  entry["fieldsV1"] = fields;
  const auto stored = it.admin().patch(it.path(kinds::pod, pod->meta.key.name.view()),
                                       {{"metadata", {{"managedFields", {entry}}}}});
  expect(stored.dump().find(fields.dump()) != std::string::npos, "the fields were not stored");

  it.set_usage(web, steady_usage);
  it.await_target(steady_target);
  const auto lists = it.stage().replicas.front().requests([](const AuditEntry& request) {
    return request.verb == "list" && request.resource == "pods" && request.group.empty();
  });
  expect_equal("lists of pods", lists.size(), 1);
}

void lost_rbac_forgets_nothing(Scenario& it) {
  const auto paused = it.neighbour("paused");
  it.admin().patch(kinds::name_space.path({.name = paused.ns()}, ""),
                   members(R"("metadata": {"annotations": {"plumb.vpa/paused": "true"}})"));
  const Workload web{.replicas = 2, .usage = steady_usage};
  const auto kept = paused.deploy(web);
  paused.autoscale(web, {});
  paused.await_condition("UpdateHeld", {"Paused"});
  const auto before = it.deploy(web);

  auto& control_plane = it.cluster().control_plane;
  control_plane.kubectl({"delete", "clusterrolebinding", "plumb-safeguards"});
  control_plane.stop_api_server();
  control_plane.start_api_server();
  await_complaint(it.stage().replicas.front(), {"watch_failed", "403"});
  wait_until("the API server takes a VPA", [&] {
    return it.admin()
        .send({kube::Method::post, kinds::vpa.path(it.ns()), autoscaler_object(web, {}).dump()})
        .ok();
  });
  it.await_condition("UpdateHeld", {"WatchFailing"});
  it.expect_untouched(web, before);

  control_plane.apply({sandbox::source_path("deploy/rbac")});
  it.await_requests(web, steady_target);
  paused.expect_untouched(web, kept);
}

}  // namespace

/// `plumb run` beside input, objects and tenants that must cost no history and hurt nobody else.
PLUMB_SUITE(isolation_suite) {
  Suite suite{.name = "Isolation", .replicas = {{Command::run, {{"eviction-rate-limit", "0"}}}}};
  add_kept_history_cases(suite);
  add_custom_owner_cases(suite);
  suite.add("APodWithVeryDeepFieldsIsReadLikeAnyOther", deep_pod_is_read);
  suite.add_alone("LostRbacForgetsNothingAndDisruptsNobody", lost_rbac_forgets_nothing);
  return suite;
}

}  // namespace plumb::e2e

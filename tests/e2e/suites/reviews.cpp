#include "kube/api/encode.hpp"
#include "tests/e2e/suites/suites.hpp"

namespace plumb::e2e {
namespace {

struct DenialRow {
  std::string name;
  Autoscaler autoscaler;
  /// Something that the message must name.
  std::string culprit;
};

void webhook_denies(Scenario& it, const DenialRow& row) {
  const auto response = it.admin().send({.method = kube::Method::post,
                                         .path = kinds::vpa.path(it.ns()),
                                         .body = autoscaler_object({}, row.autoscaler).dump()});
  expect_equal("the status", response.status, 422);
  const std::string message = Document::parse(response.body).at("message");
  expect(message.starts_with(R"(admission webhook "vpa.k8s.io" denied)") &&
             message.find(row.culprit) != std::string::npos,
         "the webhook should deny it and name {}, but the message is: {}", row.culprit, message);
}

void valid_autoscaler_is_accepted_and_defaulted(Scenario& it) {
  auto object = autoscaler_object({}, {.policy = R"("minAllowed": {"cpu": "50m"})"});
  object["spec"].erase("updatePolicy");
  const auto stored = it.create(kinds::vpa, object);
  expect_equal("the mode", field(stored, "/spec/updatePolicy/updateMode"), "Recreate");
  expect_equal("the policy", stored["spec"]["resourcePolicy"], object["spec"]["resourcePolicy"]);
}

struct NonReviewRow {
  std::string name;
  std::string body;
  std::string_view content_type = kube::media::json;
  int status = 400;
};

sandbox::Client webhook_client(const Scenario& it) {
  return sandbox::Client{
      {.server = "https://" + it.stage().replicas.front().webhook_port().address(),
       .tls = {.authority = {.text = it.cluster().webhook_authority.certificate()}}}};
}

void made_up_uid_learns_nothing(Scenario& it, const kube::Kind& kind) {
  const Workload web{.kind = &kind, .replicas = 0};
  auto object =
      &kind == &flock ? kube::new_object(flock, {.name = Name{web.name}}) : workload_object(web);
  object["spec"]["replicas"] = 0;
  const auto first = it.create(kind, object);
  it.autoscale(web, {}, {{"250m/200Mi"}});
  it.await_webhook_cache();
  const auto reply_for = [&](const Document& owner, std::string_view ns) {
    auto review = members(R"("request": {"uid": "1", "requestKind": {}, "operation": "CREATE",
                                         "resource": {"version": "v1", "resource": "pods"}})");
    review["request"]["namespace"] = ns;
    review["request"]["object"] = pod_object(web, owner);
    return webhook_client(it).create("/", review)["response"];
  };
  auto made_up = first;
  made_up["metadata"]["uid"] = "made-up";
  expect(reply_for(first, it.ns().view()).contains("patch"), "the real owner's pod is not sized");
  expect_equal("the reply", reply_for(made_up, it.ns().view()), reply_for(made_up, "empty"));

  it.admin().remove(it.path(kind));
  const auto pod = it.create(kinds::pod, pod_object(web, it.create(kind, object)));
  expect_equal("the request under an owner that was made again",
               field(pod, "/spec/containers/0/resources/requests/cpu"), "250m");
}

void webhook_refuses(Scenario& it, const NonReviewRow& row) {
  const auto& replica = it.stage().replicas.front();
  const auto response = webhook_client(it).send({.method = kube::Method::post,
                                                 .path = "/",
                                                 .body = row.body,
                                                 .content_type = row.content_type});
  expect(response.status == row.status, "expected {}, got {}: {}", row.status, response.status,
         response.body);
  await_webhook(it.cluster(), replica);
}

void reviews_are_counted(Scenario& it) {
  const auto& replica = it.stage().replicas.front();
  const auto patched = [&] {
    return replica.metric("vpa_admission_controller_admission_pods_total", R"(applied="true")");
  };
  const auto before = patched();
  it.await_webhook_cache();
  wait_until("the count of patched pods has risen", [&] { return patched() > before; });
  expect_equal("/health-check", replica.get("/health-check").body, "OK");
}

}  // namespace

void add_review_cases(Suite& suite) {
  suite.add("AValidVpaIsAcceptedAndGetsAMode", valid_autoscaler_is_accepted_and_defaulted);
  suite.add_rows<DenialRow>(
      {{"AnObjectInPlaceOfAQuantityIsDenied",
        {.policy = R"("minAllowed": {"requests": {"cpu": "50m"}})"},
        "requests"},
       {"ARatioThatIsNoNumberIsDenied", {.policy = R"("oomBumpUpRatio": "plenty")"}, "plenty"},
       {"AMaximumBelowTheMinimumIsDenied",
        {.policy = R"("minAllowed": {"cpu": "2"}, "maxAllowed": {"cpu": "1"})"},
        "spec.resourcePolicy.containerPolicies[0].maxAllowed"}},
      webhook_denies);
  suite.add_rows<NonReviewRow>(
      {{.name = "TextThatIsNotJsonGets400", .body = "hello"},
       {.name = "AReviewWithoutARequestGets400",
        .body = R"({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"})"},
       {.name = "DeepNestingGets400", .body = std::string(5000, '[') + std::string(5000, ']')},
       {.name = "ABodyOverEightMebibytesGets413",
        .body = std::string((8 << 20) + 1, ' '),
        .status = 413},
       {.name = "AnotherMediaTypeGets415",
        .body = "{}",
        .content_type = "text/plain",
        .status = 415}},
      webhook_refuses);
  suite.prepare = install_flocks;
  for (const auto* kind : {&kinds::deployment, &flock}) {
    suite.add(fmt::format("AMadeUpUidOfA{}LearnsNothing", kind->name),
              [kind](Scenario& it) { made_up_uid_learns_nothing(it, *kind); });
  }
  suite.add("PatchedPodsAreCounted", reviews_are_counted);
}

}  // namespace plumb::e2e

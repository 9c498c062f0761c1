#include <thread>

#include "kube/api/keyring.hpp"
#include "kube/base/base64.hpp"
#include "tests/e2e/harness/surroundings.hpp"
#include "tests/e2e/install/install.hpp"
#include "tests/e2e/install/release.hpp"

namespace plumb::e2e {
namespace {

kube::Keyring keyring_of(const Scenario& it, const Release& release) {
  const auto secret = it.admin().find(release.secret_path());
  return secret ? sandbox::must(kube::parse_keyring(secret->dump())) : kube::Keyring{};
}

/// Calls one pod's webhook directly, trusting what the API server trusts.
sandbox::Client webhook_client(const Release& release, const ChartPod& pod) {
  return sandbox::Client{
      {.server = "https://" + pod.webhook_port().address(),
       .tls = {.authority = {.text = release.bundle()},
               .server_name = fmt::format("{}.{}.svc", release.key().name, release.key().ns)}}};
}

/// The API server keeps its connections, so this is what a new one would find.
void expect_every_pod_trusted(const Release& release) {
  for (const auto& pod : release.pods()) {
    const auto response = webhook_client(release, pod).send({.path = "/"});
    expect(response.status != 0, "the registered bundle does not fit a pod: {}", response.body);
  }
}

/// Creates pods, one after the other, from its construction until `finish`.
class PodStream {
 public:
  PodStream(const Scenario& it, const Release& release) : it_(it), pod_(pod_to_be_sized(it)) {
    for (const auto& replica : release.pods()) {
      wait_until("each replica has seen the recommendation", [&] {
        const auto answer = webhook_client(release, replica).create("/", pod_review(it.ns(), pod_));
        const auto patch = kube::decode_base64(answer.at("response").value("patch", ""));
        return sandbox::must(patch).find("123m") != std::string::npos;
      });
    }
    wait_until("a pod is sized", [&] { return has_its_size(it_.create(kinds::pod, pod_)); });
    thread_ = std::jthread{[this](const std::stop_token& stop) { run(stop); }};
  }

  void finish() {
    const int enough = created_ + 10;
    wait_until("ten more pods are created", [&] { return created_ >= enough; });
    thread_ = {};
    expect(unsized_ == 0, "{} of {} pods did not get their size", unsized_, created_.load());
  }

 private:
  void run(const std::stop_token& stop) {
    const kube::Request request{kube::Method::post, kinds::pod.path(it_.ns()), pod_.dump()};
    for (; !stop.stop_requested(); std::this_thread::sleep_for(100ms)) {
      const auto created = Document::parse(it_.admin().send(request).body, nullptr, false);
      if (!has_its_size(created)) ++unsized_;
      ++created_;
    }
  }

  const Scenario& it_;
  Document pod_;
  std::atomic<int> created_ = 0;
  int unsized_ = 0;
  std::jthread thread_;
};

void pods_are_sized_throughout(Scenario& it) {
  Release release{it, R"("flags": {"certificate-lifetime": "36s", "webhook-drain-time": "2s"})"};
  release.start(3);
  const auto first = keyring_of(it, release);
  expect_every_pod_trusted(release);
  release.await_reached();

  PodStream stream{it, release};
  const auto is_first_gone = [&] {
    expect_every_pod_trusted(release);
    return release.bundle().find(first.current->authority) == std::string::npos;
  };
  const auto replace_a_pod = [&] {
    release.start();
    release.stop_oldest();
    expect_every_pod_trusted(release);
  };
  replace_a_pod();
  replace_a_pod();
  wait_until("the rotation has begun",
             [&] { return release.bundle() != first.current->authority; });
  replace_a_pod();
  wait_until("the first authority is no longer trusted", is_first_gone);
  replace_a_pod();
  stream.finish();
  release.expect_enough_rights();
  for (const auto& pod : release.pods())
    expect_equal("keys in the log", pod.logged("PRIVATE KEY"), Document::array());
}

struct MishapRow {
  std::string name;
  /// A merge patch for the Secret. If empty, it is deleted.
  std::string damage;
};

void lost_secret_costs_no_pod(Scenario& it, const MishapRow& row) {
  Release release{it, ""};
  release.start(2);
  release.await_reached();
  const auto before = keyring_of(it, release);
  expect_equal("the bundle of replicas that started together", release.bundle(),
               before.current.value().authority);
  expect_every_pod_trusted(release);
  PodStream stream{it, release};
  if (row.damage.empty()) {
    it.admin().remove(release.secret_path());
  } else {
    it.admin().patch(release.secret_path(), members(row.damage));
  }
  wait_until("a successor is stored and trusted", [&] {
    const auto keyring = keyring_of(it, release);
    return keyring.next && release.bundle() == keyring.bundle();
  });
  expect(keyring_of(it, release).current == before.current, "the pair in use was not restored");
  expect_every_pod_trusted(release);
  stream.finish();
  release.expect_enough_rights();
}

void registration_is_mended_until_uninstalled(Scenario& it) {
  Release release{it, ""};
  release.start();
  const auto path = release.registration_path();
  const auto right = it.admin().get(path);
  expect_equal("the failure policy", field(right, "/webhooks/0/failurePolicy"), "Ignore");
  expect_equal("the timeout", field(right, "/webhooks/0/timeoutSeconds"), 5);
  const auto await_mended = [&](std::string_view mishap) {
    wait_until(fmt::format("{} is mended", mishap), [&] {
      return field(it.admin().find(path).value_or(Document{}), "/webhooks") == right["webhooks"];
    });
  };
  const auto edit = [&](std::string_view changes) {
    auto webhook = right["webhooks"][0];
    webhook.merge_patch(members(changes));
    it.admin().patch(path, {{"webhooks", Document::array({webhook})}});
    await_mended(changes);
  };
  edit(R"("failurePolicy": "Fail")");
  edit(R"("clientConfig": {"caBundle": null})");
  it.admin().patch(path, members(R"("webhooks": null)"));
  await_mended("a replacement by the chart's empty object");
  it.admin().remove(path);
  await_mended("a deletion");

  const auto keyring = keyring_of(it, release);
  release.upgrade(R"("replicas": 2)");
  expect_equal("the webhooks after an upgrade", it.admin().get(path)["webhooks"],
               right["webhooks"]);
  expect(keyring_of(it, release) == keyring, "an upgrade changed the certificates");

  const Workload web{.replicas = 1, .usage = steady_usage};
  it.deploy(web);
  it.autoscale(web, {"Off"});
  const auto checkpoint = it.path(kinds::checkpoint, "web-first");
  wait_until("there is a checkpoint", [&] { return it.admin().find(checkpoint).has_value(); });
  release.uninstall();
  // Its pod outlives the uninstall here by longer than a kubelet would let it.
  wait_until("Plumb has tried to mend, and been refused",
             [&] { return !release.pods().front().logged("webhook_registration_failed").empty(); });
  expect(!it.admin().find(path), "the webhook configuration is still there");
  expect(!it.admin().find(release.secret_path()), "the Secret is still there");
  expect(it.admin().find(checkpoint).has_value(), "the checkpoint has gone");
  it.await_recommendation();
}

void stopping_replica_mends_nothing(Scenario& it) {
  Release release{it, R"("flags": {"webhook-drain-time": "8s"})"};
  release.start();
  it.admin().remove(release.registration_path());
  release.stop_oldest();
  expect(!it.admin().find(release.registration_path()), "it was made again during the shutdown");
}

}  // namespace

void add_certificate_cases(Suite& suite) {
  suite.add("PodsGetTheirSizeThroughoutARotationAndARollingRestart", pods_are_sized_throughout);
  suite.add_rows<MishapRow>(
      {{"ADeletedSecretIsRestoredAndRotated", ""},
       {"ADamagedSecretIsRestoredAndRotated", R"("stringData": {"tls.key": "nonsense"})"}},
      lost_secret_costs_no_pod);
  suite.add("TheRegistrationIsMendedUntilAnUninstallRemovesIt",
            registration_is_mended_until_uninstalled);
  suite.add("AReplicaThatIsStoppingMendsNothing", stopping_replica_mends_nothing);
}

}  // namespace plumb::e2e

#include "tests/bench/other_clients.hpp"

#include <future>

#include "kube/api/encode.hpp"
#include "kube/client/kubeconfig.hpp"
#include "tests/bench/program.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::bench {
namespace {

/// The administrator would be exempt from API Priority and Fairness.
std::shared_ptr<const sandbox::Client> ordinary_client(Cluster& cluster) {
  grant_every_right(cluster, {"other"});
  auto client = std::make_shared<const sandbox::Client>(
      sandbox::must(kube::find_cluster({.kubeconfig = cluster.admit("other").kubeconfig})));
  sandbox::wait_until("the other client has its rights", [&] {
    return client->send({.path = kinds::webhook_configuration.path()}).ok();
  });
  return client;
}

}  // namespace

Duration quantile(std::vector<Duration> spans, double fraction) {
  std::ranges::sort(spans);
  return spans.at(static_cast<std::size_t>(fraction * static_cast<double>(spans.size())));
}

Bystander::Bystander(Cluster& cluster) {
  const std::string config_maps = "/api/v1/namespaces/default/configmaps";
  const auto created =
      cluster.admin().create(config_maps, {{"metadata", {{"generateName", "other-"}}}});
  thread_ = std::jthread{[this, client = ordinary_client(cluster),
                          path = config_maps + "/" + created["metadata"].value("name", "")](
                             const std::stop_token& stop) {
    do {
      const auto sent = sandbox::now();
      const auto response =
          client->send({.method = kube::Method::patch,
                        .path = path,
                        .body = fmt::format(R"({{"data":{{"count":"{}"}}}})", latencies_.size()),
                        .content_type = kube::media::merge_patch});
      latencies_.push_back(response.ok() ? sandbox::now() - sent : Duration{1min});
      std::this_thread::sleep_for(100ms);
    } while (!stop.stop_requested());
  }};
}

Duration Bystander::tail_latency() {
  thread_ = {};
  return quantile(latencies_, 0.99);
}

Duration time_bare_client(const Fleet& fleet, Cluster& cluster, const Document& model) {
  const auto client = ordinary_client(cluster);
  cluster.admin().remove(kinds::webhook_configuration.path());
  auto status = model.at("status");
  status["conditions"][0]["message"] = "written by the bare client";
  std::atomic<std::int64_t> next = 0;
  const auto write = [&] {
    for (auto index = next++; index < fleet.shape().vpas; index = next++) {
      auto key = fleet.key(kinds::vpa, index);
      if (fleet.shape().has_policy) {
        key.name = Name{"bare-" + key.name.str()};
        auto vpa = kube::new_object(kinds::vpa, key);
        for (const auto* const part : {"labels", "annotations", "ownerReferences"})
          vpa["metadata"][part] = model.at("metadata").at(part);
        vpa["spec"] = model.at("spec");
        client->create(kinds::vpa.path(key.ns), vpa);
      }
      client->patch(kinds::vpa.path(key, "status"), {{"status", status}});
    }
  };
  const auto began = sandbox::now();
  std::array<std::future<void>, 32> writers;
  for (auto& writer : writers) writer = std::async(std::launch::async, write);
  for (auto& writer : writers) writer.get();
  return sandbox::now() - began;
}

}  // namespace plumb::bench

#include "tests/bench/kubelets.hpp"

#include "kube/api/pod.hpp"
#include "tests/sandbox/wait.hpp"
#include "tests/sandbox/watch_events.hpp"

namespace plumb::bench {
namespace {

kube::Request report_of_resize(const kube::Pod& pod, const kube::Json& object) {
  const auto spec = Document::parse(object["spec"]["containers"].dump());
  auto patch = Document::array();
  for (int index = 0; const auto status : object["status"]["containerStatuses"].items()) {
    const auto& resources = std::ranges::find(spec, status["name"].text(), [](const Document& one) {
                              return one.value("name", "");
                            })->at("resources");
    const auto path = fmt::format("/status/containerStatuses/{}/", index++);
    patch.push_back({{"op", "add"}, {"path", path + "resources"}, {"value", resources}});
    patch.push_back({{"op", "add"},
                     {"path", path + "allocatedResources"},
                     {"value", resources.at("requests")}});
  }
  return {.method = kube::Method::patch,
          .path = kinds::pod.path(pod.meta.key, "status"),
          .body = patch.dump(),
          .content_type = kube::media::json_patch};
}

}  // namespace

Kubelets::Kubelets(const sandbox::Client& admin)
    : admin_(admin),
      applier_(std::bind_front(&Kubelets::apply_resizes, this)),
      watcher_(std::bind_front(
          &Kubelets::watch, this,
          admin.get(kinds::pod.path() + "?limit=1")["metadata"].value("resourceVersion", ""))) {}

std::int64_t Kubelets::resized_pods() const {
  const std::scoped_lock lock{mutex_};
  return std::ssize(generations_);
}

std::int64_t Kubelets::most_on_one_node() const {
  const std::scoped_lock lock{mutex_};
  return most_on_one_node_;
}

void Kubelets::watch(const std::string& version, const std::stop_token& stop) {
  const auto fence = std::make_shared<kube::Fence>();
  const std::stop_callback end_watch{stop, [&] {
                                       fence->close();
                                       admin_.transport().check_fences();
                                     }};
  const auto ended = admin_.send(
      {.path = kinds::pod.path() + "?watch=1&timeoutSeconds=86400&resourceVersion=" + version,
       .lane = kube::Lane::watch,
       .timeout = 25h,
       .fence = fence,
       .sink = std::make_shared<sandbox::WatchEvents>(
           [this](const kube::Json& event) { take_pod(event["object"]); })});
  if (!stop.stop_requested()) fmt::print(stderr, "The kubelets' watch has ended: {}\n", ended.body);
}

void Kubelets::take_pod(const kube::Json& object) {
  const auto pod = kube::decode_pod(object);
  const auto is_applied = [](const kube::Container& one) { return one.current() == one.spec; };
  if (std::ranges::all_of(pod.containers, is_applied)) return;
  const std::scoped_lock lock{mutex_};
  if (std::exchange(generations_[pod.meta.key], pod.meta.generation) == pod.meta.generation) return;
  most_on_one_node_ = std::max(most_on_one_node_, ++on_node_[pod.node]);
  resizes_.push_back({sandbox::now() + 1s, pod.node, report_of_resize(pod, object)});
  has_resize_.notify_one();
}

void Kubelets::apply_resizes(const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  while (has_resize_.wait(lock, stop, [this] { return !resizes_.empty(); })) {
    auto resize = std::move(resizes_.front());
    resizes_.pop_front();
    has_resize_.wait_for(lock, stop, resize.due - sandbox::now(), [] { return false; });
    --on_node_[resize.node];
    admin_.transport().send(std::move(resize.report), [](const kube::Response& response) {
      if (!response.ok()) fmt::print(stderr, "A kubelet's report failed: {}\n", response.body);
    });
  }
}

}  // namespace plumb::bench

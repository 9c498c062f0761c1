#include "tests/actors/model/owner.hpp"

namespace plumb::model {

void Owner::publish() {
  auto object = object_for(latest_);
  complete(object);
  if (const auto stored = around_.store.find(address()))
    object["status"] = stored->document.value("status", Document::object());
  around_.store.put(address(), std::move(object));
}

void Owner::release(bool is_bad) {
  previous_ = std::exchange(latest_, {++template_generation_, is_bad});
  publish();
}

void Owner::roll_back() {
  if (latest_ == previous_) return;
  std::swap(latest_, previous_);
  ++template_generation_;
  publish();
}

Document Owner::object_for(const Template& made_from) const {
  auto object = labelled(workload_);
  auto& spec = object["spec"];
  spec["selector"]["matchLabels"]["app"] = workload_.name;
  spec["minReadySeconds"] = workload_.min_ready.count();
  spec["template"]["spec"]["containers"][0] = {
      {"name", "app"},
      {"image", fmt::format("app:{}", made_from.number)},
      {"resources", resources_of(workload_.requests, workload_.limits)}};
  return object;
}

void Owner::write_status(Document status) {
  auto object = around_.store.find(address())->document;
  status["observedGeneration"] = object["metadata"]["generation"];
  object["status"] = std::move(status);
  around_.store.put(address(), std::move(object));
}

const Pod* Owner::pod_of(int replica) const {
  const auto pods = around_.pods.of(workload_);
  const auto found = std::ranges::find(pods, replica, &Pod::replica);
  return found == pods.end() ? nullptr : *found;
}

bool Owner::is_available(const Pod* pod) const {
  return pod && pod->is_ready && !pod->is_deleting && pod->available_from() <= around_.time.now();
}

}  // namespace plumb::model

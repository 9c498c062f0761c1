#include "cli/trace/port_forward.hpp"

#include "kube/client/subprocess.hpp"

namespace plumb::cli {
namespace {

/// From `Forwarding from 127.0.0.1:43210 -> 8945`. Empty until that much has been printed.
std::string forwarded_address_in(std::string_view output) {
  const auto start = output.find("127.0.0.1:");
  const auto end = output.find(" -> ", start);
  return end == std::string_view::npos ? "" : std::string{output.substr(start, end - start)};
}

}  // namespace

PortForward::PortForward(const kube::ObjectKey& pod, std::uint16_t port,
                         std::vector<std::string> kubectl_arguments) {
  kubectl_arguments.insert(kubectl_arguments.begin(),
                           {"port-forward", "--address=127.0.0.1", "--namespace=" + pod.ns.str(),
                            "pod/" + pod.name.str(), fmt::format(":{}", port)});
  std::promise<Result<std::string>> promise;
  address_ = promise.get_future();
  thread_ = std::jthread{[promise = std::move(promise), arguments = std::move(kubectl_arguments)](
                             const std::stop_token& stop) mutable {
    std::string output;
    bool listens = false;
    const auto read = [&](std::string_view more) {
      if (listens) return;
      auto address = forwarded_address_in(output += more);
      listens = !address.empty();
      if (listens) promise.set_value(std::move(address));
    };
    // Being interactive, it may ask for credentials, and it ends on Ctrl-C with this process.
    const auto ended = kube::run_subprocess(
        {.program = "kubectl",
         .arguments = std::move(arguments),
         .interactive = true,
         .timeout = Duration::max(),
         .advice_if_missing = "Install it, or forward the port in another way and give --address",
         .on_output = read},
        stop);
    if (!listens)
      promise.set_value(fail("kubectl port-forward {}", ended ? "ended" : ended.error().message));
  }};
}

Result<std::string> PortForward::address() {
  if (address_.wait_for(30s) != std::future_status::ready)
    return fail("kubectl port-forward did not connect within 30s");
  return address_.get();
}

}  // namespace plumb::cli

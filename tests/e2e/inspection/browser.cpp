#include "tests/e2e/inspection/browser.hpp"

#include <array>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "tests/sandbox/wait.hpp"

namespace plumb::e2e {
namespace {

/// Open at both ends, so that neither side waits for the other.
int open_fifo(const sandbox::Path& path) {
  if (::mkfifo(path.c_str(), 0600) != 0) throw sandbox::Failure("cannot make {}", path.string());
  return ::open(path.c_str(), O_RDWR | O_CLOEXEC);
}

sandbox::Launch chromium_launch(const sandbox::Scratch& scratch) {
  sandbox::Launch launch{
      .program = "/bin/sh",
      .arguments = {"-c", R"(exec "$@" 3<"$0/commands" 4>"$0/replies")", scratch / "",
                    sandbox::find_program("chromium"), "--headless", "--remote-debugging-pipe",
                    "--disable-gpu", "--disable-quic", "--no-first-run",
                    "--disable-background-networking", "--disable-component-update",
                    "--disable-sync", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND",
                    "--window-size=1400,900", "--user-data-dir=" + (scratch / "profile").string()},
      .output = scratch / "chromium.log"};
  // It refuses to run as root otherwise.
  if (::geteuid() == 0) launch.arguments.emplace_back("--no-sandbox");
  launch.arguments.emplace_back("about:blank");
  return launch;
}

}  // namespace

Browser::Browser()
    : commands_(open_fifo(scratch_ / "commands")),
      replies_(open_fifo(scratch_ / "replies")),
      process_(chromium_launch(scratch_)) {
  const auto tab = call("Target.createTarget", {{"url", "about:blank"}});
  session_ = call("Target.attachToTarget", {{"targetId", tab["targetId"]}, {"flatten", true}})
                 .at("sessionId");
  for (const std::string domain : {"Page", "Runtime", "Log", "Network"})
    call(domain + ".enable", sandbox::Document::object());
  call("Emulation.setFocusEmulationEnabled", {{"enabled", true}});
}

void Browser::open(const sandbox::Path& file) {
  const auto url = "file://" + file.string();
  call("Page.navigate", {{"url", url}});
  sandbox::wait_until("the page has loaded", [&] {
    return evaluate("document.readyState === 'complete' && location.href.split('#')[0]") == url;
  });
}

sandbox::Document Browser::evaluate(const std::string& expression) {
  const auto outcome =
      call("Runtime.evaluate",
           {{"expression", expression}, {"returnByValue", true}, {"awaitPromise", true}});
  if (outcome.contains("exceptionDetails"))
    throw sandbox::Failure("{} threw {}", expression, outcome["result"].dump());
  return sandbox::field(outcome, "/result/value");
}

void Browser::press(const std::string& key) {
  const std::map<std::string, int> codes{{"Tab", 9},  {"Enter", 13},      {"Escape", 27},
                                         {"End", 35}, {"ArrowRight", 39}, {"ArrowDown", 40}};
  sandbox::Document event{{"key", key},
                          {"windowsVirtualKeyCode", codes.contains(key) ? codes.at(key) : 0}};
  if (key.size() == 1 || key == "Enter") event["text"] = key == "Enter" ? "\r" : key;
  for (const auto* const phase : {"keyDown", "keyUp"}) {
    event["type"] = phase;
    call("Input.dispatchKeyEvent", event);
  }
}

void Browser::type(const std::string& text) { call("Input.insertText", {{"text", text}}); }

void Browser::click(const std::string& selector) {
  const auto node = fmt::format("document.querySelector({})", sandbox::Document(selector).dump());
  evaluate(node + ".scrollIntoView({block: 'center'})");
  // Chromium aims a click by the frame that it last drew.
  evaluate("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))");
  const auto box = evaluate(node + ".getBoundingClientRect().toJSON()");
  const auto middle = [&](const char* start, const char* size) {
    return box.at(start).get<double>() + box.at(size).get<double>() / 2;
  };
  for (const auto* const phase : {"mousePressed", "mouseReleased"}) {
    call("Input.dispatchMouseEvent", {{"type", phase},
                                      {"button", "left"},
                                      {"clickCount", 1},
                                      {"x", middle("x", "width")},
                                      {"y", middle("y", "height")}});
  }
}

sandbox::Document Browser::call(const std::string& method, const sandbox::Document& parameters) {
  sandbox::Document request{{"id", ++calls_}, {"method", method}, {"params", parameters}};
  if (!session_.empty()) request["sessionId"] = session_;
  const auto text = request.dump() + '\0';
  if (::write(commands_.get(), text.data(), text.size()) != std::ssize(text))
    throw sandbox::Failure("cannot write to Chromium: {}", kube::describe_errno(errno));
  auto message = receive();
  for (; message.value("id", 0) != calls_; message = receive()) note(message);
  if (message.contains("error")) throw sandbox::Failure("{}: {}", method, message["error"].dump());
  return message["result"];
}

sandbox::Document Browser::receive() {
  const auto deadline = sandbox::now() + sandbox::usual_patience;
  while (unread_.find('\0') == std::string::npos) {
    process_.expect_running();
    if (sandbox::now() > deadline) throw sandbox::Failure("Chromium does not answer");
    pollfd readable{replies_.get(), POLLIN, 0};
    if (::poll(&readable, 1, 200) != 1) continue;
    std::array<char, 65536> chunk{};
    const auto size = ::read(replies_.get(), chunk.data(), chunk.size());
    if (size > 0) unread_.append(chunk.data(), static_cast<std::size_t>(size));
  }
  const auto end = unread_.find('\0');
  auto message = sandbox::Document::parse(unread_.substr(0, end));
  unread_.erase(0, end + 1);
  return message;
}

void Browser::note(const sandbox::Document& event) {
  const auto method = event.value("method", "");
  const auto parameters = sandbox::field(event, "/params");
  if (method == "Page.javascriptDialogOpening") throw sandbox::Failure("the page opened a dialog");
  const bool is_request = method == "Network.requestWillBeSent" && parameters["type"] != "Document";
  if (is_request || method == "Runtime.exceptionThrown" || method == "Runtime.consoleAPICalled" ||
      method == "Log.entryAdded") {
    incidents_.push_back(event.dump());
  }
}

}  // namespace plumb::e2e

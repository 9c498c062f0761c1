#include <condition_variable>
#include <list>
#include <unordered_map>

#include <sys/socket.h>

#include "kube/api/access_review.hpp"
#include "kube/base/scanner.hpp"
#include "tests/bench/cluster.hpp"
#include "tests/bench/wire.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::bench {
namespace {

/// A request, taken apart.
struct Call {
  explicit Call(Wire::Message request) : message(std::move(request)) {
    const auto words = kube::split(message.head, " ");
    const auto target = kube::split(words.at(1), "?");
    if (target.size() > 1) query = target[1];

    const auto segments = kube::split(target[0], "/");
    auto rest = std::span{segments}.subspan(1);
    const auto next = [&] {
      return std::string{rest.empty() ? "" : std::exchange(rest, rest.subspan(1)).front()};
    };
    if (next() == "apis") entry.group = next();
    next();  // The version.
    plural = next();
    if (plural == "namespaces") {
      entry.ns = next();
      plural = next();
    }
    entry.name = next();
    entry.resource = rest.empty() ? plural : plural + "/" + next();
    entry.verb = verb_for(words[0]);
    entry.credential = kube::split(message.header("Authorization"), " ").at(1);
  }

  std::string verb_for(std::string_view method) const {
    if (method == "GET" && entry.name.empty()) return parameter("watch").empty() ? "list" : "watch";
    static const std::map<std::string_view, std::string> verbs{{"GET", "get"},
                                                               {"POST", "create"},
                                                               {"PUT", "update"},
                                                               {"PATCH", "patch"},
                                                               {"DELETE", "delete"}};
    return verbs.at(method);
  }

  std::string_view parameter(std::string_view name) const {
    for (const auto pair : kube::split(query, "&")) {
      if (kube::Scanner value{pair}; value.skip(name) && value.skip("=")) return value.rest();
    }
    return {};
  }

  std::int64_t number(std::string_view name, std::int64_t otherwise) const {
    return kube::parse_integer<std::int64_t>(parameter(name)).value_or(otherwise);
  }

  /// Null unless the fleet has objects of its kind.
  const kube::Kind* kind() const {
    const auto* const found = std::ranges::find(Fleet::kinds, plural, &kube::Kind::plural);
    return found == Fleet::kinds.end() ? nullptr : *found;
  }

  Wire::Message message;
  std::string query;
  std::string plural;
  AuditEntry entry{.received = sandbox::now(), .status = 200};
};

class StandIn final : public Cluster {
 public:
  StandIn(const sandbox::Scratch& scratch, const Fleet& fleet, UsageFeed& usage)
      : scratch_(scratch), fleet_(fleet), usage_(usage) {
    ::listen(port_.socket(), SOMAXCONN);
    acceptor_ = std::jthread{[this](const std::stop_token& stop) { accept_clients(stop); }};
  }

  ~StandIn() override { ::shutdown(port_.socket(), SHUT_RDWR); }

  const sandbox::Client& admin() const override { return admin_; }
  Path admin_kubeconfig() override { return admit("admin").kubeconfig; }

  Access admit(const std::string& account) override {
    const auto token = fmt::format("{}-{}", account, ++admitted_);
    return {sandbox::write_kubeconfig(scratch_, token, {{"token", token}}, port_, authority_),
            token};
  }

  std::vector<AuditEntry> requests(const sandbox::AuditLog::Filter& wanted) override {
    const std::scoped_lock lock{mutex_};
    std::vector<AuditEntry> found;
    std::ranges::copy_if(audit_, std::back_inserter(found), wanted);
    return found;
  }

 private:
  struct Watch {
    std::string plural;
    /// Empty for every object.
    std::string name;
    std::string unsent;
  };

  void accept_clients(const std::stop_token& stop) {
    const auto tls = sandbox::must(listeners::TlsIdentity::load(authority_.serving()))->context();
    std::vector<std::jthread> connections;
    for (int socket = 0;
         (socket = ::accept4(port_.socket(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      connections.emplace_back([=, this] {
        Wire wire{socket, *tls};
        const std::stop_callback hang_up{stop, [socket] { ::shutdown(socket, SHUT_RDWR); }};
        while (auto request = wire.read()) serve(wire, Call{std::move(*request)}, stop);
      });
    }
  }

  void serve(Wire& wire, Call call, const std::stop_token& stop) {
    if (call.entry.verb == "watch") {
      record(call);
      watch(wire, call, stop);
      return;
    }
    const auto body = answer(call);
    record(call);
    wire.write(fmt::format(
        "HTTP/1.1 {} -\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n{}",
        call.entry.status, body.size(), body));
  }

  void record(const Call& call) {
    const std::scoped_lock lock{mutex_};
    if (call.entry.credential != "admin") audit_.push_back(call.entry);
  }

  std::string answer(Call& call) {
    auto& entry = call.entry;
    if (entry.group == kinds::pod_metrics.group) return usage_.read();
    const std::scoped_lock lock{mutex_};
    if (entry.verb == "list") return list(call);
    const bool is_dry_run = !call.parameter("dryRun").empty();
    if (is_dry_run || entry.resource == "pods/eviction" || call.plural == "events") return "{}";
    if (call.plural == kinds::own_access_review.plural) return R"({"status":{"allowed":true}})";
    const auto stored = find(call);
    if (!stored && entry.verb != "create") {
      entry.status = 404;
      return R"({"kind":"Status","apiVersion":"v1","reason":"NotFound","code":404})";
    }
    return entry.verb == "get" || entry.verb == "delete" ? *stored : write(call, stored);
  }

  std::optional<std::string> find(const Call& call) {
    const auto& written = written_[call.plural];
    if (const auto found = written.find(call.entry.name); found != written.end()) {
      return found->second;
    }
    const auto index = call.kind() ? fleet_.index_of(*call.kind(), call.entry.name) : std::nullopt;
    if (!index) return std::nullopt;
    return fleet_.object(*call.kind(), *index, Encoding::served);
  }

  std::string list(const Call& call) {
    const auto* const kind = call.kind();
    const auto count = kind ? fleet_.count(*kind) : 0;
    const auto first = call.number("continue", 0);
    const auto end = std::min(count, first + call.number("limit", count));
    auto page = fmt::format(R"({{"metadata":{{"resourceVersion":"{}","continue":"{}"}},"items":[)",
                            version_, end < count ? std::to_string(end) : "");
    const auto& written = written_[call.plural];
    for (auto index = first; index < end; ++index) {
      const auto found = written.find(fleet_.key(*kind, index).name.str());
      if (index > first) page += ',';
      page +=
          found == written.end() ? fleet_.object(*kind, index, Encoding::served) : found->second;
    }
    return std::move(page) + "]}";
  }

  std::string write(Call& call, const std::optional<std::string>& stored) {
    const auto before = stored ? Document::parse(*stored) : Document::object();
    const auto sent = Document::parse(call.message.body);
    auto object = call.entry.verb == "patch" ? before : sent;
    if (sent.is_array()) {
      object = object.patch(sent);
    } else {
      object.merge_patch(sent);
    }
    auto& metadata = object["metadata"];
    if (stored && metadata.contains("resourceVersion") &&
        metadata["resourceVersion"] != before["metadata"]["resourceVersion"]) {
      call.entry.status = 409;
      return R"({"kind":"Status","apiVersion":"v1","reason":"Conflict","code":409})";
    }
    metadata["resourceVersion"] = std::to_string(++version_);
    if (call.entry.resource == call.plural)
      metadata["generation"] = metadata.value("generation", 0) + 1;

    const std::string name = metadata["name"];
    const auto& text = written_[call.plural][name] = object.dump();
    for (auto& watch : watches_) {
      if (watch.plural != call.plural || (!watch.name.empty() && watch.name != name)) continue;
      watch.unsent += fmt::format("{{\"type\":\"MODIFIED\",\"object\":{}}}\n", text);
    }
    changed_.notify_all();
    return text;
  }

  void watch(Wire& wire, const Call& call, const std::stop_token& stop) {
    const auto end = sandbox::now() + call.number("timeoutSeconds", 600) * 1s;
    kube::Scanner selector{call.parameter("fieldSelector")};
    const std::string name{selector.skip("metadata.name%3D") ? selector.rest() : ""};
    std::unique_lock lock{mutex_};
    const auto watch = watches_.insert(watches_.end(), {call.plural, name});
    bool is_open = wire.write("HTTP/1.1 200 -\r\nTransfer-Encoding: chunked\r\n\r\n");
    while (is_open &&
           changed_.wait_until(lock, stop, end, [&] { return !watch->unsent.empty(); })) {
      const auto events = std::exchange(watch->unsent, {});
      lock.unlock();
      is_open = wire.write(fmt::format("{:x}\r\n{}\r\n", events.size(), events));
      lock.lock();
    }
    watches_.erase(watch);
    wire.write("0\r\n\r\n");
  }

  const sandbox::Scratch& scratch_;
  const Fleet& fleet_;
  UsageFeed& usage_;
  sandbox::Authority authority_{scratch_, "stand-in"};
  sandbox::Port port_;
  sandbox::Client admin_{{.server = "https://" + port_.address(),
                          .tls = {.authority = {.text = authority_.certificate()}},
                          .login = {.token = "admin"}}};
  int admitted_ = 0;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  /// By plural and name: no two namespaces have the same name in them.
  std::map<std::string, std::unordered_map<std::string, std::string>> written_;
  std::int64_t version_ = 1'000'000;
  std::list<Watch> watches_;
  std::vector<AuditEntry> audit_;
  std::jthread acceptor_;
};

}  // namespace

std::unique_ptr<Cluster> start_stand_in(const sandbox::Scratch& scratch, const Fleet& fleet,
                                        UsageFeed& usage) {
  return std::make_unique<StandIn>(scratch, fleet, usage);
}

}  // namespace plumb::bench

#include "tests/actors/model/api_server.hpp"

#include "kube/base/base64.hpp"

namespace plumb::model {
namespace {

constexpr Duration webhook_timeout = 2s;

/// Whether the UID and the version that a client has stated, if any, are the object's.
bool meets(const Stored& stored, const Document& stated) {
  return std::ranges::all_of(std::array{"uid", "resourceVersion"}, [&](const char* field) {
    return !stated.contains(field) || stated[field] == stored.document["metadata"][field];
  });
}

Document patched(const Call& call, Document document) {
  auto body = Document::parse(call.body);
  if (call.method == kube::Method::put) return body;
  if (call.content_type == kube::media::json_patch) return document.patch(body);
  document.merge_patch(body);
  return document;
}

/// The only VPAs that go through the webhook are those of dry runs.
std::string review_of(const kube::Kind& kind, const Address& address, const Document& object) {
  return fmt::format(
      R"({{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{{"uid":"1",)"
      R"("requestKind":{{"kind":"{}"}},"resource":{{"group":"{}","version":"{}","resource":"{}"}},)"
      R"("namespace":"{}","operation":"CREATE","dryRun":{},"object":{}}}}})",
      kind.name, kind.group, kind.version, kind.plural, address.ns, &kind == &kube::kinds::vpa,
      object.dump());
}

/// A controller names itself by its UID too.
Document with_owner_uid(const Store& store, const Address& address, Document object) {
  if (!object["metadata"].contains("ownerReferences")) return object;
  auto& reference = object["metadata"]["ownerReferences"][0];
  for (const auto* kind : kube::kinds::workloads) {
    if (reference.value("kind", "") != kind->name) continue;
    if (const auto owner = store.find(address_of(*kind, reference.value("name", ""), address.ns)))
      reference.emplace("uid", owner->document["metadata"]["uid"]);
  }
  return object;
}

Document with_verdict(const Document& object, const std::string& review) {
  if (review.empty()) return object;
  const auto patch = Document::parse(review)["response"].value("patch", "");
  return patch.empty() ? object : object.patch(Document::parse(kube::decode_base64(patch).value()));
}

}  // namespace

ApiServer::ApiServer(Timeline& time, Store& store)
    : collections(time, store), time_(time), store_(store) {}

void ApiServer::go_down(Duration span) {
  down_until_ = std::max(down_until_, time_.now() + span);
  collections.break_watches();
}

void ApiServer::accept(const Call& call, const ConnectionPtr& connection) {
  if (time_.now() < down_until_) {
    answer(call, connection, {.failure = kube::Failure::unsent, .body = "connection refused"});
    return;
  }
  const Duration wait = stall && !call.is_watch() ? stall(call) : 0s;
  const auto timeout = kube::parse_duration(call.parameter("timeout")).value_or(1min);
  if (wait == 0s) {
    serve(call, connection);
  } else if (wait > timeout) {
    time_.after(timeout, [=, this] { answer(call, connection, refusal(504)); });
  } else {
    time_.after(wait, [=, this] { serve(call, connection); });
  }
}

void ApiServer::serve(const Call& call, const ConnectionPtr& connection) {
  if (auto intercepted = intercept ? intercept(call) : std::nullopt) {
    answer(call, connection, std::move(*intercepted));
  } else if (call.is_watch()) {
    record(call, collections.watch(call, connection) ? 200 : 410);
  } else if (call.concerns(kube::kinds::vpa) && call.is_dry_run()) {
    admit(kube::kinds::vpa, call.address, Document::parse(call.body),
          [=, this](const Document& vpa) {
            answer(call, connection, {.status = 201, .body = vpa.dump()});
          });
  } else {
    applying_ = &call;
    auto response = apply(call);
    applying_ = nullptr;
    answer(call, connection, std::move(response));
  }
}

void ApiServer::answer(const Call& call, const ConnectionPtr& connection, kube::Response response) {
  record(call, response.status);
  connection->finish(std::move(response));
}

void ApiServer::record(Call call, int status) {
  call.body = std::string{};
  audit.push_back({std::move(call), time_.now(), status});
  if (on_audit) on_audit(audit.back());
}

kube::Response ApiServer::apply(const Call& call) {
  if (call.reads_usage()) return {.status = 200, .body = usage()};
  if (call.is_discovery())
    return {.status = 200, .body = R"({"minor":"34","resources":[{"name":"pods/resize"}]})"};
  if (call.is_list()) return collections.list(call);
  if (call.address.plural == "selfsubjectaccessreviews")
    return {.status = 201, .body = R"({"status":{"allowed":true}})"};
  if (call.address.name.empty()) return create(call);
  const auto stored = store_.find(call.address);
  if (!stored && call.content_type == "application/apply-patch+yaml") return create(call);
  if (!stored) return refusal(404, call.address.name);
  if (call.method == kube::Method::get) return {.status = 200, .body = stored->text};
  if (call.method == kube::Method::remove) return remove(call, *stored);
  return call.subresource == "eviction" ? evict(call, *stored) : update(call, *stored);
}

kube::Response ApiServer::create(const Call& call) {
  auto document = Document::parse(call.body);
  auto address = call.address;
  address.name = document["metadata"]["name"];
  if (store_.find(address)) return refusal(409, address.name);
  return {.status = 201, .body = store_.put(address, std::move(document))->text};
}

kube::Response ApiServer::update(const Call& call, const Stored& stored) try {
  auto document = patched(call, stored.document);
  if (!meets(stored, document["metadata"])) return refusal(409, call.address.name);
  if (call.subresource == "resize" && document["spec"] != stored.document["spec"]) {
    document["metadata"]["managedFields"][0] = {{"subresource", "resize"},
                                                {"time", kube::format_time(time_.now())}};
  }
  return {.status = 200, .body = store_.put(call.address, std::move(document))->text};
} catch (const Document::exception&) {
  return refusal(422, call.address.name);
}

kube::Response ApiServer::evict(const Call& call, const Stored& pod) {
  if (!meets(pod, Document::parse(call.body)["deleteOptions"]["preconditions"])) {
    return refusal(409, call.address.name);
  }
  if (auto refused = charge_budget(call)) return *refused;
  if (call.is_dry_run()) return {.status = 201, .body = "{}"};
  auto document = pod.document;
  document["metadata"].emplace("deletionTimestamp", kube::format_time(time_.now()));
  store_.put(call.address, std::move(document));
  return {.status = 201, .body = "{}"};
}

kube::Response ApiServer::remove(const Call& call, const Stored& stored) {
  if (!meets(stored, Document::parse(call.body)["preconditions"])) {
    return refusal(409, call.address.name);
  }
  store_.erase(call.address);
  return {.status = 200, .body = "{}"};
}

void ApiServer::admit(const kube::Kind& kind, const Address& address, const Document& object,
                      const std::function<void(Document)>& admitted) {
  if (store_.list(address_of(kube::kinds::webhook_configuration, "", "")).empty()) {
    admitted(object);
    return;
  }
  const auto is_decided = std::make_shared<bool>(false);
  const auto decide = [=](const std::string& review) {
    if (!std::exchange(*is_decided, true)) admitted(with_verdict(object, review));
  };
  webhook(review_of(kind, address, with_owner_uid(store_, address, object)),
          [this, decide](const std::string& review) { time_.after(1ms, [=] { decide(review); }); });
  time_.after(webhook_timeout, [decide] { decide(""); });
}

}  // namespace plumb::model

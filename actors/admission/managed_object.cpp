#include "actors/admission/managed_object.hpp"

#include "kube/base/url.hpp"

namespace plumb::actors {
namespace {

/// The receiver reads the object again, so the watch events need not be parsed.
class ChangeNotifier final : public kube::BodySink {
 public:
  explicit ChangeNotifier(std::function<void()> notify) : notify_(std::move(notify)) {}

  Result<> consume(std::string_view) override {
    notify_();
    return {};
  }

 private:
  std::function<void()> notify_;
};

}  // namespace

kube::Request ManagedObject::read() const {
  return {.path = kind_.path(key_), .lane = kube::Lane::urgent, .timeout = 10s};
}

void ManagedObject::note_found(std::string_view object) {
  metadata_ = kube::parse_partial_object(object).value_or(metadata_);
  create_at_.reset();
}

Uptime ManagedObject::note_missing(Uptime now) {
  if (!create_at_) create_at_ = now + (version().empty() ? 0s : 5s);
  return *create_at_;
}

kube::Request ManagedObject::create() const {
  auto request = patch(encode_partial_object(kind_, key_, metadata_));
  request.content_type = "application/apply-patch+yaml";
  return request;
}

kube::Request ManagedObject::patch(std::string changes) const {
  return {.method = kube::Method::patch,
          .path = kind_.path(key_) + "?fieldManager=plumb",
          .body = std::move(changes),
          .content_type = kube::media::merge_patch,
          .lane = kube::Lane::urgent,
          .timeout = 10s};
}

std::optional<kube::Request> ManagedObject::begin_watch(Uptime now,
                                                        std::function<void()> on_change) {
  constexpr std::chrono::seconds lasts = 10min;
  if (is_watched_ || now < next_watch_) return std::nullopt;
  is_watched_ = true;
  next_watch_ = now + 10s;
  return kube::Request{
      .path = fmt::format("{}?watch=true&resourceVersion=0&timeoutSeconds={}&fieldSelector={}",
                          kind_.path(key_.ns), lasts.count(),
                          kube::url_escape("metadata.name=" + key_.name.str())),
      .lane = kube::Lane::watch,
      .timeout = lasts + 30s,
      .sink = std::make_shared<ChangeNotifier>(std::move(on_change))};
}

}  // namespace plumb::actors

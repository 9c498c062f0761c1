// A server that refuses a stream, with GOAWAY or REFUSED_STREAM, guarantees that it has not
// processed the request (RFC 9113, section 8.7). libcurl reports this like a connection that broke
// after the request was sent. Only nghttp2, below libcurl, can tell the two apart. So this file
// overrides the nghttp2 function with which libcurl registers its stream-close callback, and wraps
// that callback.
#include <atomic>
#include <cstdint>

#include <dlfcn.h>

#include "kube/client/transfer.hpp"

namespace plumb::kube {
namespace {

using OnStreamClose = int (*)(void* session, std::int32_t stream, std::uint32_t error, void* user);

std::atomic<OnStreamClose> libcurls_on_stream_close;

template <class Function>
Function* nghttp2_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

int on_stream_close(void* session, std::int32_t stream, std::uint32_t error, void* user) {
  constexpr std::uint32_t refused_stream = 7;
  if (error == refused_stream) {
    static auto* const handle_of =
        nghttp2_function<CURL*(void*, std::int32_t)>("nghttp2_session_get_stream_user_data");
    if (CURL* const handle = handle_of(session, stream)) Transfer::of(handle).note_refusal();
  }
  return libcurls_on_stream_close.load()(session, stream, error, user);
}

}  // namespace

extern "C" void nghttp2_session_callbacks_set_on_stream_close_callback(void* callbacks,
                                                                       OnStreamClose callback) {
  static auto* const set = nghttp2_function<void(void*, OnStreamClose)>(
      "nghttp2_session_callbacks_set_on_stream_close_callback");
  libcurls_on_stream_close = callback;
  set(callbacks, on_stream_close);
}

}  // namespace plumb::kube

#pragma once

#include <functional>

#include "base/os/descriptor.hpp"
#include "front/web/http.hpp"

namespace jobwarden {

using HttpHandler = std::function<HttpResponse(const HttpRequest&)>;

/// Answers each connection on a thread of its own, until the descriptor `stop` is readable.
/// `handler` must not throw. Calls `on_ready` once it takes requests. Throws Failure.
void serve_http(const Descriptor& listening, const HttpHandler& handler, int stop,
                const std::function<void()>& on_ready);

}  // namespace jobwarden

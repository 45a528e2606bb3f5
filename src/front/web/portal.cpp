#include "front/web/portal.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "analysis/report/json.hpp"
#include "analysis/report/markup.hpp"
#include "base/core/on_exit.hpp"
#include "base/core/text.hpp"
#include "base/os/environment.hpp"
#include "base/os/signal_inbox.hpp"
#include "front/web/frame.hpp"
#include "front/web/gate.hpp"
#include "front/web/http_server.hpp"
#include "front/web/listening.hpp"
#include "front/web/views.hpp"

namespace jobwarden {
namespace {

constexpr std::uint16_t kUsualPort = 8790;

struct PortalRoute {
  std::string_view path;
  HttpResponse (*view)(const Question&);
  bool is_a_prefix = false;
};

// Every page is in the top folder, so that all can use the same relative addresses.
constexpr auto kPortalRoutes = std::to_array<PortalRoute>({{"/", jobs_view},
                                                           {"/job", job_view},
                                                           {"/stretch", stretch_view},
                                                           {"/compare", compare_view},
                                                           {"/usage", usage_view},
                                                           {"/usage.csv", usage_csv_view},
                                                           {"/nodes", nodes_view},
                                                           {"/api/jobs", api_jobs},
                                                           {"/api/jobs/", api_job, true},
                                                           {"/api/usage", api_usage}});

void add_safeguards(HttpResponse& response) {
  const bool may_be_kept = std::ranges::count(response.headers, "Cache-Control",
                                              &decltype(response.headers)::value_type::first) > 0;
  if (!may_be_kept) response.headers.emplace_back("Cache-Control", "no-store");
  response.headers.insert(
      response.headers.end(),
      {{"Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src "
        "data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"},
       {"X-Content-Type-Options", "nosniff"},
       {"Referrer-Policy", "no-referrer"},
       {"Cross-Origin-Resource-Policy", "same-origin"}});
}

class Portal {
 public:
  explicit Portal(const PortalOptions& options)
      : options_(options), visits_(options.store, options.unsaved_runs) {}

  HttpResponse answer(const HttpRequest& request, const Admission& admission) {
    const auto* visitor = std::get_if<Visitor>(&admission);
    HttpResponse response = visitor != nullptr ? answer_or_explain(request, *visitor)
                                               : std::get<HttpResponse>(admission);
    add_safeguards(response);
    return response;
  }

  /// So that a login without the portal's role is told of at once. The store may be away for now.
  void try_the_store(const Visitor& visitor) {
    try {
      visits_.visit(visitor, [](const Visit& /*visit*/) {});
    } catch (const Failure& failure) {
      note_trouble(failure.what());
    }
  }

 private:
  HttpResponse answer_or_explain(const HttpRequest& request, const Visitor& visitor) {
    if (request.method != "GET" && request.method != "HEAD")
      return {"The portal only reads.\n", "text/plain", 405, {{"Allow", "GET, HEAD"}}};
    const std::pair<std::string, std::string> for_a_while{"Cache-Control", "private, max-age=600"};
    if (request.path == "/portal.css")
      return {portal_style(), "text/css; charset=utf-8", 200, {for_a_while}};
    if (request.path == "/portal.js")
      return {portal_script(), "text/javascript; charset=utf-8", 200, {for_a_while}};
    try {
      return route(request, visitor);
    } catch (const std::exception& error) {
      const auto* failure = dynamic_cast<const Failure*>(&error);
      const ErrorKind kind = failure != nullptr ? failure->kind() : ErrorKind::broken;
      // The same words for what is not there and for what is another's.
      if (kind == ErrorKind::not_found)
        return explanation(request, visitor, 404, "Not found", "There is no such job or page.");
      if (kind == ErrorKind::refused)
        return explanation(request, visitor, 400, "That cannot be shown", error.what());
      note_trouble(error.what());
      return explanation(request, visitor, 503, "The database does not answer",
                         fmt::format("This page tries again by itself. The reason{}",
                                     visitor.name ? " is in the portal's log."
                                                  : fmt::format(": {}", error.what())));
    }
  }

  HttpResponse route(const HttpRequest& request, const Visitor& visitor) {
    const auto* found = std::ranges::find_if(kPortalRoutes, [&](const PortalRoute& one) {
      return one.is_a_prefix ? request.path.starts_with(one.path) : request.path == one.path;
    });
    if (found == kPortalRoutes.end()) throw Failure(ErrorKind::not_found, "no such page");
    HttpResponse response;
    visits_.visit(visitor, [&](const Visit& visit) {
      response = found->view({options_, visit, request.query.with("token", ""),
                              request.path.substr(found->path.size())});
    });
    note_trouble("");
    return response;
  }

  static HttpResponse explanation(const HttpRequest& request, const Visitor& visitor,
                                  unsigned status, std::string_view title,
                                  const std::string& text) {
    HttpResponse response =
        request.path.starts_with("/api/")
            ? HttpResponse{error_json(status == 503 ? title : text), kJsonType}
            : framed_page(
                  visitor, "", title,
                  fmt::format(R"(<div class="card empty" role="alert"><h1>{}</h1><p>{}</p></div>)",
                              html_text(title), html_text(text)));
    response.status = status;
    if (status == 503) response.headers = {{"Retry-After", "5"}, {"Refresh", "5"}};
    return response;
  }

  /// Each trouble is logged once, until it changes or ends.
  void note_trouble(const std::string& trouble) {
    const std::lock_guard lock(trouble_mutex_);
    if (std::exchange(trouble_, trouble) != trouble)
      options_.log(trouble.empty() ? "the store answers again" : trouble);
  }

  const PortalOptions& options_;
  Visits visits_;
  std::mutex trouble_mutex_;
  std::string trouble_;
};

void serve_one_person(const PortalOptions& options, Portal& portal, int stop) {
  auto socket = listen_on_loopback(options.port.value_or(kUsualPort));
  const Descriptor listening =
      or_throw(socket || options.port ? std::move(socket) : listen_on_loopback(0));
  const std::uint16_t port = port_of(listening);
  const TokenGate gate(port);
  const auto answer = [&](const HttpRequest& request) {
    const Admission admission = gate.admit(request);
    HttpResponse response = portal.answer(request, admission);
    if (std::holds_alternative<Visitor>(admission) && request.query.last("token"))
      response.headers.emplace_back("Set-Cookie", gate.cookie_for(request));
    return response;
  };
  serve_http(listening, answer, stop, [&] {
    options.announce(fmt::format("http://127.0.0.1:{}/?token={}", port, gate.token()));
    options.log(fmt::format(
        "open that address; from another machine, first run: ssh -L {0}:127.0.0.1:{0} {1}", port,
        short_host_name()));
    portal.try_the_store({});
  });
}

void serve_a_site(const PortalOptions& options, const ProxyOptions& proxy, Portal& portal,
                  int stop) {
  const Descriptor listening = or_throw(listen_on_path(proxy.socket));
  const OnExit remove_socket([&] { ::unlink(proxy.socket.c_str()); });
  const HeaderGate gate{lower_case(proxy.user_header), proxy.auditors};
  serve_http(
      listening,
      [&](const HttpRequest& request) { return portal.answer(request, gate.admit(request)); }, stop,
      [&] {
        options.log("listening on " + proxy.socket.string());
        portal.try_the_store({"", false});
      });
}

}  // namespace

void run_portal(const PortalOptions& options) {
  SignalInbox signals;
  signals.catch_signals({SIGINT, SIGTERM});
  Portal portal(options);
  options.proxy ? serve_a_site(options, *options.proxy, portal, signals.descriptor())
                : serve_one_person(options, portal, signals.descriptor());
}

}  // namespace jobwarden

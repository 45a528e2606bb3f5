#include "front/web/http_server.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <mutex>

#include "base/core/text.hpp"
#include "base/os/clock.hpp"
#include "front/web/microhttpd.hpp"

namespace jobwarden {
namespace {

using namespace std::chrono_literals;

// docs/portal.md states these.
constexpr unsigned kMostConnections = 800;
constexpr std::size_t kLargestRequest = 32 << 10;
constexpr Duration kTimeToAsk = 10s;
constexpr Duration kTimeToTakeAnswer = 60s;

const Microhttpd& mhd() { return Microhttpd::get(); }

/// The library's own time-out starts anew at each byte, so a client could trickle for ever.
class Deadlines {
 public:
  void set(int socket, Duration left) {
    const std::lock_guard lock(mutex_);
    by_socket_[socket] = monotonic_now() + left;
  }

  /// Before the socket is closed, and its number used again.
  void forget(int socket) {
    const std::lock_guard lock(mutex_);
    by_socket_.erase(socket);
  }

  void cut_off_the_late() {
    const std::lock_guard lock(mutex_);
    const Duration now = monotonic_now();
    for (const auto& [socket, deadline] : by_socket_) {
      if (deadline < now) ::shutdown(socket, SHUT_RDWR);
    }
  }

 private:
  std::mutex mutex_;
  std::map<int, Duration> by_socket_;
};

struct Serving {
  const HttpHandler& handler;
  Deadlines deadlines;
};

int socket_of(MHD_Connection* connection) {
  return mhd().MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

Fields fields_of(MHD_Connection* connection, MHD_ValueKind kind) {
  const MHD_KeyValueIteratorN add = [](void* fields, MHD_ValueKind of_kind, const char* name,
                                       std::size_t name_size, const char* value, std::size_t size) {
    const std::string key(name, name_size);
    static_cast<Fields*>(fields)->add(of_kind == MHD_HEADER_KIND ? lower_case(key) : key,
                                      value == nullptr ? "" : std::string(value, size));
    return MHD_YES;
  };
  Fields fields;
  mhd().MHD_get_connection_values_n(connection, kind, add, &fields);
  return fields;
}

/// Answers as soon as the headers are there, so a request's body is never read.
MHD_Result answer_request(void* context, MHD_Connection* connection, const char* path,
                          const char* method, const char* /*version*/, const char* /*body*/,
                          std::size_t* /*body_size*/, void** /*state*/) {
  Serving& serving = *static_cast<Serving*>(context);
  serving.deadlines.forget(socket_of(connection));
  HttpResponse response =
      serving.handler({method, path, fields_of(connection, MHD_GET_ARGUMENT_KIND),
                       fields_of(connection, MHD_HEADER_KIND),
                       fields_of(connection, MHD_COOKIE_KIND), socket_of(connection)});
  serving.deadlines.set(socket_of(connection), kTimeToTakeAnswer);

  MHD_Response* made = mhd().MHD_create_response_from_buffer(
      response.body.size(), response.body.data(), MHD_RESPMEM_MUST_COPY);
  if (made == nullptr) return MHD_NO;
  response.headers.insert(response.headers.end(),
                          {{"Content-Type", response.type}, {"Connection", "close"}});
  for (const auto& [name, value] : response.headers)
    mhd().MHD_add_response_header(made, name.c_str(), value.c_str());
  const MHD_Result queued = mhd().MHD_queue_response(connection, response.status, made);
  mhd().MHD_destroy_response(made);
  return queued;
}

void note_connection(void* context, MHD_Connection* connection, void** /*state*/,
                     MHD_ConnectionNotificationCode what) {
  Deadlines& deadlines = static_cast<Serving*>(context)->deadlines;
  what == MHD_CONNECTION_NOTIFY_STARTED ? deadlines.set(socket_of(connection), kTimeToAsk)
                                        : deadlines.forget(socket_of(connection));
}

}  // namespace

void serve_http(const Descriptor& listening, const HttpHandler& handler, int stop,
                const std::function<void()>& on_ready) {
  Serving serving{handler};
  // The library closes the socket that it is given.
  MHD_Daemon* daemon = mhd().MHD_start_daemon(
      MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, nullptr,
      nullptr, answer_request, &serving, MHD_OPTION_LISTEN_SOCKET,
      ::fcntl(listening.get(), F_DUPFD_CLOEXEC, 0), MHD_OPTION_CONNECTION_LIMIT, kMostConnections,
      MHD_OPTION_CONNECTION_MEMORY_LIMIT, kLargestRequest, MHD_OPTION_NOTIFY_CONNECTION,
      note_connection, &serving, MHD_OPTION_END);
  if (daemon == nullptr) throw Failure("the web server did not start");
  const std::unique_ptr<MHD_Daemon, void (*)(MHD_Daemon*)> running(daemon, mhd().MHD_stop_daemon);
  on_ready();
  while (!wait_readable({stop}, 500ms)) serving.deadlines.cut_off_the_late();
}

}  // namespace jobwarden

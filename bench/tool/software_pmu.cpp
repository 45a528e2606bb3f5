// Preloaded, it has the kernel open a software event on a CPU that exists for each hardware event
// that is asked for. Reading them then takes the same system calls.

#include <dlfcn.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include <array>
#include <cstdarg>

extern "C" long syscall(long number, ...) {
  static const auto real = reinterpret_cast<long (*)(long, ...)>(::dlsym(RTLD_NEXT, "syscall"));
  std::array<long, 6> words{};
  va_list arguments;
  va_start(arguments, number);
  for (long& word : words) word = va_arg(arguments, long);
  va_end(arguments);
  if (number == SYS_perf_event_open) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    auto& event = *reinterpret_cast<perf_event_attr*>(words[0]);
    event.type = PERF_TYPE_SOFTWARE;
    event.config = PERF_COUNT_SW_DUMMY;
    if (static_cast<int>(words[2]) >= 0) words[2] = static_cast<int>(words[2]) % ::get_nprocs();
  }
  return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

#include "base/os/shared_library.hpp"

#include <dlfcn.h>

namespace jobwarden {

Result<SharedLibrary> SharedLibrary::open(const char* name) {
  void* handle = ::dlopen(name, RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) return because("{}", ::dlerror());
  return SharedLibrary(handle);
}

SharedLibrary SharedLibrary::require(const char* name, std::string_view need) {
  const auto library = open(name);
  if (!library) throw Failure("{}: {}", need, library.error().message);
  return *library;
}

void* SharedLibrary::address_of(const char* symbol) const { return ::dlsym(handle_, symbol); }

}  // namespace jobwarden

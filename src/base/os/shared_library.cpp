#include "base/os/shared_library.hpp"

#include <dlfcn.h>

namespace jobwarden {

Result<SharedLibrary> SharedLibrary::open(const char* name) {
  void* handle = ::dlopen(name, RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) return because("{}", ::dlerror());
  return SharedLibrary(handle);
}

void* SharedLibrary::address_of(const char* symbol) const { return ::dlsym(handle_, symbol); }

}  // namespace jobwarden

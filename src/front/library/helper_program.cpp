#include "front/library/helper_program.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include "base/core/result.hpp"
#include "base/os/files.hpp"

namespace jobwarden {
namespace {

Path library_folder() {
  Dl_info library{};
  if (::dladdr(reinterpret_cast<void*>(&library_folder), &library) == 0) return {};
  std::error_code ignored;
  return std::filesystem::canonical(library.dli_fname, ignored).parent_path();
}

// At load time: the library's name may be relative to a directory that the host later leaves.
const Path kLibraryFolder = library_folder();

}  // namespace

std::string find_helper_program() {
  // Never from PATH: a program of another build would not understand our messages.
  for (const char* relative : {"jobwarden", "../bin/jobwarden"}) {
    const Path program = kLibraryFolder / relative;
    std::error_code ignored;
    if (std::filesystem::is_regular_file(program, ignored) &&
        ::access(program.c_str(), X_OK) == 0) {
      return program;
    }
  }
  throw Failure("the jobwarden program is neither in {0} nor in {0}/../bin",
                kLibraryFolder.string());
}

}  // namespace jobwarden

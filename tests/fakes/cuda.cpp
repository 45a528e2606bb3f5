// A stand-in for libcuda.so.1, with the calls of scripts/gpu_check/load.py. A launch adds one to
// the count in device memory, and writes this process's id to the file FAKE_CUDA_BEAT.
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string_view>
#include <thread>

namespace {

constexpr int kInvalidValue = 1;
constexpr int kInvalidContext = 201;
constexpr int kNotFound = 500;
constexpr std::uint64_t kAddress = 0x7f12'0000'0000;

std::uint64_t device_count = 0;
std::array<char, 2> handles;
void* current_context = nullptr;

int checked(bool is_valid) {
  if (current_context == nullptr) return kInvalidContext;
  return is_valid ? 0 : kInvalidValue;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names
extern "C" {

int cuInit(unsigned flags) { return flags == 0 ? 0 : kInvalidValue; }

int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return 0;
}

int cuDeviceGetAttribute(int* value, int /*attribute*/, int /*device*/) {
  *value = 4;
  return 0;
}

int cuDevicePrimaryCtxRetain(void** context, int /*device*/) {
  *context = handles.data();
  return 0;
}

int cuCtxSetCurrent(void* context) {
  current_context = context;
  return checked(context == handles.data());
}

int cuModuleLoadData(void** module, const char* image) {
  *module = &handles[1];
  return checked(std::string_view(image).find(".entry burn(") != std::string_view::npos);
}

int cuModuleGetFunction(void** function, void* module, const char* name) {
  *function = module;
  return std::string_view(name) == "burn" ? checked(module == &handles[1]) : kNotFound;
}

int cuMemAlloc_v2(std::uint64_t* address, std::size_t bytes) {
  *address = kAddress;
  return checked(bytes > 0);
}

int cuMemcpyHtoD_v2(std::uint64_t address, const void* from, std::size_t bytes) {
  std::memcpy(&device_count, from, sizeof device_count);
  return checked(address == kAddress && bytes == sizeof device_count);
}

int cuMemcpyDtoH_v2(void* to, std::uint64_t address, std::size_t bytes) {
  std::memcpy(to, &device_count, sizeof device_count);
  return checked(address == kAddress && bytes == sizeof device_count);
}

int cuLaunchKernel(void* function, unsigned blocks, unsigned /*y*/, unsigned /*z*/,
                   unsigned threads, unsigned /*y*/, unsigned /*z*/, unsigned /*shared_bytes*/,
                   void* stream, void** arguments, void** extra) {
  ++device_count;
  const char* beat = std::getenv("FAKE_CUDA_BEAT");
  std::ofstream(beat == nullptr ? "/dev/null" : beat, std::ios::app) << ::getpid() << '\n';
  return checked(function == &handles[1] && blocks > 0 && threads <= 1024 && stream == nullptr &&
                 *static_cast<std::uint64_t*>(arguments[0]) == kAddress && extra == nullptr);
}

int cuCtxSynchronize() {
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  return checked(true);
}
}
// NOLINTEND(readability-identifier-naming)

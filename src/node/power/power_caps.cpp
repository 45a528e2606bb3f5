#include "node/power/power_caps.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

// Emptied by a reboot, as the limits are.
constexpr const char* kNotesFolder = "run/jobwarden-power";

/// Nothing if another process has it. Notes are emptied but never removed, or two could lock
/// theirs.
Descriptor lock_note(const Path& path, int flags) {
  Descriptor note(::open(path.c_str(), O_RDWR | O_CLOEXEC | flags, 0600));
  return note && ::flock(note.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(note) : Descriptor();
}

void write_note(const Descriptor& note, std::string_view text) {
  if (::ftruncate(note.get(), 0) == 0 && ::lseek(note.get(), 0, SEEK_SET) == 0)
    std::ignore = write_all(note.get(), text);
}

}  // namespace

std::string card_name(const Gpu& gpu) {
  return gpu.uuid.empty() ? fmt::format("card{}", gpu.index) : gpu.uuid;
}

bool has_abandoned_caps(const Path& sysroot) {
  return std::ranges::any_of(entries_of(sysroot / kNotesFolder), [](const Path& note) {
    return !read_value(note).empty() && lock_note(note, 0);
  });
}

PowerCaps::PowerCaps(GpuDriver& driver, const Path& sysroot)
    : driver_(driver), folder_(sysroot / kNotesFolder) {
  for (const Gpu& gpu : gpus_.value_or(std::vector<Gpu>())) {
    if (read_value(note_of(gpu)).empty()) continue;
    if (const Descriptor note = lock_note(note_of(gpu), 0)) restore_abandoned(gpu, note);
  }
}

PowerCaps::~PowerCaps() {
  while (!caps_.empty()) give_back(Gpu(caps_.begin()->second.gpu));
}

Path PowerCaps::note_of(const Gpu& gpu) const { return folder_ / card_name(gpu); }

void PowerCaps::restore_abandoned(const Gpu& gpu, const Descriptor& note) {
  const auto found_w = parse_number<double>(read_value(note_of(gpu)));
  if (!found_w || driver_.set_power_limit(gpu, *found_w)) write_note(note, "");
}

Result<Gpu> PowerCaps::find(std::string_view card) const {
  if (!gpus_) return tl::unexpected(gpus_.error());
  const auto found = std::ranges::find(*gpus_, card, card_name);
  if (found == gpus_->end()) return because("there is no such card");
  return *found;
}

Result<PowerLimit> PowerCaps::take(const Gpu& gpu) {
  if (const auto ours = caps_.find(card_name(gpu)); ours != caps_.end()) return ours->second.found;
  if (!gpu.mig_uuids.empty()) return because("its MIG instances share one limit");
  const bool keeps_notes = make_private_folder(folder_) && ::access(folder_.c_str(), W_OK) == 0;
  Descriptor note = lock_note(note_of(gpu), O_CREAT);
  if (keeps_notes && !note) return because(ErrorKind::not_found, "another run caps it");
  if (note) restore_abandoned(gpu, note);
  auto found = driver_.power_limit(gpu);
  if (!found) return because("its limit cannot be read ({})", found.error().message);
  // AMD's cards give 0 as their lowest, and take that to mean their default.
  found->lowest_w =
      std::min(found->lowest_w > 0 ? found->lowest_w : found->present_w / 4, found->present_w);
  // Changes nothing, but shows whether we may.
  if (auto allowed = driver_.set_power_limit(gpu, found->present_w); !allowed)
    return tl::unexpected(allowed.error());
  write_note(note, fmt::format("{}\n", found->present_w));
  caps_.emplace(card_name(gpu), Cap{gpu, *found, found->present_w, std::move(note)});
  return found;
}

bool PowerCaps::was_overruled(const Cap& cap) {
  const auto now = driver_.power_limit(cap.gpu);
  return now && std::abs(now->present_w - cap.set_w) > 1;
}

Result<void> PowerCaps::set(const Gpu& gpu, double watts) {
  const auto ours = caps_.find(card_name(gpu));
  if (ours == caps_.end()) return because("its limit has not been taken over");
  Cap& cap = ours->second;
  if (was_overruled(cap)) return because("somebody else has set its limit");
  watts = std::clamp(watts, cap.found.lowest_w, cap.found.present_w);
  return driver_.set_power_limit(gpu, watts).map([&] {
    // A card may round it.
    cap.set_w = driver_.power_limit(gpu).value_or(PowerLimit{.present_w = watts}).present_w;
  });
}

void PowerCaps::give_back(const Gpu& gpu) {
  const auto ours = caps_.extract(card_name(gpu));
  if (ours.empty()) return;
  const Cap& cap = ours.mapped();
  if (was_overruled(cap) || driver_.set_power_limit(gpu, cap.found.present_w))
    write_note(cap.note, "");
}

}  // namespace jobwarden

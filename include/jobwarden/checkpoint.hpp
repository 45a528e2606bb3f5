// The trainer's side of a pause, for a C++20 program of one process. There is nothing to link.
//
//   jobwarden::Checkpointer checkpoints([&](const auto& folder) { model.save(folder); });
//   if (const auto folder = checkpoints.resolve()) step = model.load(*folder);
//   while (step < steps) { model.train(); checkpoints.step_done(++step); }
//   checkpoints.close();
//
// The folder's layout and the rules for `auto` are those of Python's jobwarden.checkpoint.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "detail/supervisor_link.hpp"
#include "detail/training.hpp"
#include "progress.hpp"

namespace jobwarden {

struct CheckpointerOptions {
  /// Where checkpoints go. By default, the supervisor's `--checkpoint-dir`.
  std::filesystem::path folder{};
  /// How many of this training's checkpoints stay.
  std::size_t keep = 2;
  /// Also save unasked, at each multiple of this. 0 is never.
  std::uint64_t every_steps = 0;
};

/// Saves when the supervisor asks, and acknowledges. It works without a supervisor too, and does
/// nothing in a fork. Have one at a time, and use it from one thread.
class Checkpointer {
 public:
  using Path = std::filesystem::path;

  /// `save` writes the training state into the empty folder that it is given, or throws.
  explicit Checkpointer(std::function<void(const Path&)> save, CheckpointerOptions options = {})
      : write_(std::move(save)),
        options_(std::move(options)),
        training_(options_.folder.empty() ? usual_folder() : options_.folder) {
    if (options_.keep == 0) throw std::invalid_argument("keep must be at least 1");
    link_ = std::make_unique<checkpoint_detail::SupervisorLink>();
    if (!training_.is_first())
      link_->declare_inexact("a relaunch would go through the run's other trainings again");
  }

  /// The folder to load, for a program that takes no resume option. On a relaunch it is this
  /// training's newest complete checkpoint.
  std::optional<Path> resolve() {
    if (!active()) return std::nullopt;
    link_->tell("resumes as-typed");
    if (!link_->connected())
      link_->declare_inexact("the program takes no resume option and has no control socket");
    return resolve("");
  }

  /// The same, given the value of `--resume-from-checkpoint` or "". On a first launch `auto` is the
  /// checkpoint of the same training in an earlier run, or std::invalid_argument if that is not
  /// clear.
  std::optional<Path> resolve(std::string_view resume) {
    if (!active()) return std::nullopt;
    resolved_ = true;
    return training_.resolve(resume);
  }

  /// Says that `step` steps are done. Saves if that is asked for or due, and returns where. The
  /// step and `loss` are reported as by log().
  std::optional<Path> step_done(std::uint64_t step, std::optional<double> loss = std::nullopt) {
    if (!active()) return std::nullopt;
    log({.step = static_cast<double>(step), .loss = loss});
    unsaved_step_ = step;
    // Requeueing such a job would never end.
    if (step <= 1 && !resolved_ && !checkpoint_detail::variable("SLURM_RESTART_COUNT").empty())
      link_->tell("anew");
    if (!link_->asked()) {
      const bool due = options_.every_steps > 0 && step % options_.every_steps == 0;
      return due ? save(step) : std::nullopt;
    }
    try {
      return save(step);
    } catch (const std::exception& error) {
      // The training must outlive a save that it did not want.
      checkpoint_detail::warn(std::string("the checkpoint could not be saved: ") + error.what());
      link_->refuse(error.what());
      return std::nullopt;
    }
  }

  /// Saves now, which also answers a request. Returns where; nothing in a fork or once closed.
  std::optional<Path> save(std::uint64_t step) {
    if (!active()) return std::nullopt;
    link_->announce_wait();
    Path path = training_.save(step, write_, options_.keep);
    unsaved_step_.reset();
    link_->tell("checkpoint " + path.string());
    acknowledge();
    return path;
  }

  /// Saves the last step and unregisters. The destructor only unregisters, as saving can throw.
  void close() {
    if (!active()) return;
    // Even unasked: a pause can come between here and the exit, and relaunch the job.
    if (unsaved_step_) save(*unsaved_step_);
    acknowledge();
    link_.reset();
    training_.note_left();
  }

 private:
  static Path usual_folder() {
    const Path sentinel = checkpoint_detail::variable("JOBWARDEN_SENTINEL");
    return sentinel.empty() ? "checkpoints" : sentinel.parent_path();
  }

  void acknowledge() {
    if (!resolved_) link_->declare_inexact("the program does not call resolve()");
    link_->acknowledge();
  }

  bool active() const { return link_ && !link_->inherited(); }

  std::function<void(const Path&)> write_;
  CheckpointerOptions options_;
  checkpoint_detail::Training training_;
  std::unique_ptr<checkpoint_detail::SupervisorLink> link_;
  std::optional<std::uint64_t> unsaved_step_;
  bool resolved_ = false;
};

}  // namespace jobwarden

#include "node/process/process_tree.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <functional>
#include <map>

#include "base/core/text.hpp"
#include "base/os/files.hpp"
#include "node/process/launchers.hpp"

namespace jobwarden {
namespace {

using ChildFinder = std::function<std::vector<pid_t>(pid_t)>;

// A job that forks faster than it can be listed must not keep us here for ever.
constexpr int kMostPasses = 100;

std::vector<pid_t> listed_children(pid_t parent) {
  std::vector<pid_t> children;
  for (const Path& thread : entries_of(fmt::format("/proc/{}/task", parent))) {
    const std::string list = read_file(thread / "children").value_or("");
    for (const auto word : words(list)) children.push_back(parse_number<pid_t>(word).value_or(0));
  }
  return children;
}

/// The kernel's own lists cost the same however many other processes there are, but are optional.
ChildFinder child_finder() {
  static const bool kernel_lists_children = ::access("/proc/thread-self/children", R_OK) == 0;
  if (kernel_lists_children) return listed_children;
  std::map<pid_t, std::vector<pid_t>> by_parent;
  for (const pid_t pid : numbered_entries("/proc")) {
    if (const auto process = read_process(pid)) by_parent[process->parent].push_back(pid);
  }
  return [by_parent](pid_t parent) mutable { return by_parent[parent]; };
}

template <class List>
void signal_until_none_is_new(List list, int signal, int passes) {
  std::set<ProcessId> signalled;
  for (bool found = true; found && passes > 0; --passes) {
    found = false;
    for (const ProcessInfo& process : list()) {
      if (!signalled.insert(process.id).second) continue;
      send_signal(process.id, signal);
      found = true;
    }
  }
}

}  // namespace

std::vector<ProcessInfo> descendants(pid_t root) {
  const ChildFinder children_of = child_finder();
  std::vector<ProcessInfo> found;
  std::set<pid_t> family{root};
  const auto add_children = [&](pid_t parent) {
    for (const pid_t pid : children_of(parent)) {
      // The number may have gone to a stranger since it was listed.
      const auto child = read_process(pid);
      if (child && family.contains(child->parent) && family.insert(pid).second) {
        found.push_back(*child);
      }
    }
  };
  add_children(root);
  for (std::size_t next = 0; next < found.size();) add_children(found[next++].id.pid);
  return found;
}

std::vector<ProcessInfo> processes_of(JobRoot root) {
  std::vector<ProcessInfo> found = descendants(root.pid);
  if (const auto first = root.is_part ? read_process(root.pid) : std::nullopt)
    found.insert(found.begin(), *first);
  return found;
}

bool is_to_be_frozen(const ProcessInfo& process) {
  return !process.stopped && !process.ended &&
         (process.forked_without_exec ||
          !keeps_a_rendezvous(process_strings(process.id.pid, "cmdline")));
}

void signal_descendants(pid_t root, int signal) {
  const bool final = signal == SIGSTOP || signal == SIGKILL;
  signal_until_none_is_new([root] { return descendants(root); }, signal, final ? kMostPasses : 1);
}

void freeze_descendants(pid_t root) {
  const auto still_to_stop = [root] {
    auto processes = descendants(root);
    std::erase_if(processes, std::not_fn(is_to_be_frozen));
    return processes;
  };
  signal_until_none_is_new(still_to_stop, SIGSTOP, kMostPasses);
}

void continue_descendants(pid_t root, const std::set<ProcessId>& except) {
  auto processes = descendants(root);
  std::ranges::reverse(processes);
  for (const ProcessInfo& process : processes) {
    if (!except.contains(process.id)) send_signal(process.id, SIGCONT);
  }
}

void kill_marked_processes(const std::string& marker) {
  const auto marked = [&] {
    std::vector<ProcessInfo> found;
    for (const pid_t pid : numbered_entries("/proc")) {
      const auto process = read_process(pid);
      if (process && std::ranges::count(process_strings(pid, "environ"), marker) > 0) {
        found.push_back(*process);
      }
    }
    return found;
  };
  signal_until_none_is_new(marked, SIGKILL, kMostPasses);
}

}  // namespace jobwarden

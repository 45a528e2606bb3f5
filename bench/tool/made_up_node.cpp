#include "made_up_node.hpp"

namespace jobwarden::bench {
namespace {

constexpr unsigned kCpus = 128;
constexpr Duration kStep = std::chrono::minutes(1);

}  // namespace

MadeUpNode::MadeUpNode(unsigned number, Time first_sample)
    : random_(number), taken_{.node = fmt::format("node{:04}", number), .node_cpus = kCpus} {
  Round& round = taken_.round;
  round = {.boot_id = taken_.node, .wall = first_sample - kStep, .step = kStep};
  add_counter("instructions", kCpus, "", 2e11);
  add_counter("cycles", kCpus, "", 1.5e11);
  add_counter("flop_count", kCpus, "", 4e11);
  add_counter("cache_accesses", kCpus, "", 8e10);
  add_counter("cache_refills", kCpus, "", 3e9);
  add_counter("l3_accesses", 32, "l3-", 5e9);
  add_counter("l3_misses", 32, "l3-", 1e9);
  add_counter("dram_lines", 16, "channel-", 6e9);
  add_counter("energy_uj", 2, "die-", 1.2e10);
  add_counter("cpu_ticks_user", 1, "", 4e5);
  add_counter("cpu_ticks_system", 1, "", 2e4);
  add_counter("cpu_ticks_total", 1, "", 9e5);
  add_counter("port_rcv_data", 1, "", 1e10);
  add_counter("port_xmit_data", 1, "", 1e10);
  for (const char* gauge : {"mem_free", "mem_dirty"}) round.add_gauge(gauge, "", 0.0);
}

void MadeUpNode::add_counter(const std::string& name, unsigned parts, const char* part_prefix,
                             double per_minute) {
  for (unsigned part = 0; part < parts; ++part) {
    const std::string id =
        parts == 1 ? "" : fmt::format("{}/{}{}", 2 * part / parts, part_prefix, part);
    taken_.round.add_counter(name, id, random_() >> 24U);
  }
  usual_rises_.push_back(per_minute);
}

const NodeRound& MadeUpNode::next() {
  const auto around = [&](double usual) {
    return static_cast<std::uint64_t>(usual * (0.75 + static_cast<double>(random_()) * 0x1p-65));
  };
  Round& round = taken_.round;
  round.wall += kStep;
  round.monotonic += kStep;
  for (std::size_t at = 0; at < round.counters.size(); ++at) {
    for (auto& [id, count] : round.counters[at].values) count += around(usual_rises_[at]);
  }
  for (auto& gauge : round.gauges) gauge.values[0].second = static_cast<double>(around(1e11));
  return taken_;
}

}  // namespace jobwarden::bench

// What the benchmarks need faster than Python can do it: made-up input, and thousands of agents.

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <future>

#include "made_up_node.hpp"
#include "storage/shipping/segment_writer.hpp"
#include "storage/shipping/shipper.hpp"
#include "storage/sql/postgres_binary.hpp"

namespace jobwarden::bench {
namespace {

constexpr std::string_view kUsage = R"(usage: jobwarden-bench
  csv NODES SAMPLES           three counters of each CPU as a sample CSV, in time order
  readings NODES SAMPLES      each reading as a row of a binary COPY
  spools NODES SAMPLES DIR T  a spool for each node from Unix time T, in DIR/0, DIR/1 and so on
  ship NODES AT_ONCE DIR URL  each of those as its agent would ship it)";
constexpr std::uint64_t kSpoolCap = std::uint64_t{256} << 20U;

void print(std::string_view bytes) { or_throw(write_all(STDOUT_FILENO, bytes)); }

void complain(const std::string& line) { fmt::print(stderr, "{}\n", line); }

void for_each_round(unsigned count, unsigned samples, const auto& visit) {
  std::vector<MadeUpNode> nodes;
  nodes.reserve(count);
  for (unsigned number = 0; number < count; ++number) nodes.emplace_back(number);
  for (unsigned sample = 0; sample < samples; ++sample) {
    for (MadeUpNode& node : nodes) visit(node.next());
  }
}

void print_csv(unsigned nodes, unsigned samples) {
  print("time,node,metric,id,value\n");
  for_each_round(nodes, samples, [](const NodeRound& taken) {
    const auto second = taken.round.wall.time_since_epoch() / std::chrono::seconds(1);
    fmt::memory_buffer text;
    for (const auto& counter : std::span(taken.round.counters).first(3)) {
      const std::string start = fmt::format("{},{},{}", second, taken.node, counter.name);
      for (const auto& [id, count] : counter.values)
        fmt::format_to(fmt::appender(text), "{},{},{}\n", start, *cpu_of_id(id), count);
    }
    print({text.data(), text.size()});
  });
}

void print_readings(unsigned nodes, unsigned samples) {
  const std::string no_rows = postgres::copy_data({});
  const std::size_t header = no_rows.size() - 2;
  print(no_rows.substr(0, header));
  for_each_round(nodes, samples, [&](const NodeRound& taken) {
    std::vector<SqlRow> rows;
    const auto add = [&](const auto& columns) {
      for (const auto& column : columns) {
        for (const auto& [id, value] : column.values) {
          rows.push_back(sql_row(Timestamp{taken.round.wall}, taken.node, column.name, id,
                                 static_cast<double>(value)));
        }
      }
    };
    add(taken.round.counters);
    add(taken.round.gauges);
    const std::string bytes = postgres::copy_data(rows);
    print(std::string_view(bytes).substr(header, bytes.size() - no_rows.size()));
  });
  print(no_rows.substr(header));
}

HostSpool spool_of(const Path& folder, unsigned node) {
  return HostSpool((folder / std::to_string(node)).string());
}

void write_spools(unsigned nodes, unsigned samples, const Path& folder, unsigned first) {
  for (unsigned number = 0; number < nodes; ++number) {
    MadeUpNode node(number, Time(std::chrono::seconds(first)));
    SegmentWriter segments(spool_of(folder, number).samples(), kSpoolCap, complain);
    for (unsigned sample = 0; sample < samples; ++sample) segments.append(node.next());
    segments.seal();
  }
}

void ship(unsigned nodes, unsigned at_once, const Path& folder, const DatabaseAddress& store) {
  std::atomic<unsigned> next = 0;
  std::vector<std::future<void>> agents(at_once);
  for (auto& agent : agents) {
    agent = std::async(std::launch::async, [&] {
      for (unsigned node = next++; node < nodes; node = next++)
        ship_spool(store, spool_of(folder, node), kSpoolCap, complain);
    });
  }
  for (auto& agent : agents) agent.get();
}

void run(const std::vector<std::string>& words) {
  const auto is = [&](std::string_view name, std::size_t operands) {
    return words.size() == operands + 1 && words[0] == name;
  };
  const auto number = [&](std::size_t at) { return static_cast<unsigned>(std::stoul(words[at])); };
  if (is("csv", 2)) return print_csv(number(1), number(2));
  if (is("readings", 2)) return print_readings(number(1), number(2));
  if (is("spools", 4)) return write_spools(number(1), number(2), words[3], number(4));
  if (is("ship", 4))
    return ship(number(1), number(2), words[3], or_throw(DatabaseAddress::parse(words[4])));
  throw Failure("{}", kUsage);
}

}  // namespace
}  // namespace jobwarden::bench

int main(int argc, char** argv) {
  try {
    jobwarden::bench::run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    std::fputc('\n', stderr);
    return 1;
  }
}

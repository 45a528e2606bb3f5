#pragma once

#include "cluster/worker/job_nodes.hpp"
#include "model/samples/sample_set.hpp"
#include "storage/cluster_store/sample_rows.hpp"

namespace jobwarden {

/// A job also uses the sample before its start and that after its end, if they are this near.
constexpr Duration kSampleMargin = std::chrono::minutes(10);

/// Adds what an agent's rows say of the node's CPUs and GPUs, and of the job's CPUs.
void add_evidence(const std::vector<SampleRow>& rows, NodeEvidence& evidence);

/// Unless the row's list says that the job is not confined.
void add_cpuset(std::string_view list, Tenant& tenant);

/// The tracks of the job's share of the node. The reasons for what is missing go to `facts`.
NodeSamples to_node_samples(const std::vector<SampleRow>& rows, Span job, const JobShare& share,
                            InputFacts& facts);
NodeSamples to_node_samples(const JobNode& found, Span job, const JobShare& share,
                            InputFacts& facts);

}  // namespace jobwarden
